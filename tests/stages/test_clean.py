import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import yaml

from manyvoices.core.errors import InputError
from manyvoices.core.files import write_text
from manyvoices.core.params import ParamsFile
from manyvoices.core.types import Segment, Span
from manyvoices.corpora import mcorec
from manyvoices.corpora.dataset import MANIFEST, SUMMARY, Dataset
from manyvoices.formats.manifest import write_manifest
from manyvoices.quality.cleaning import FINDINGS
from manyvoices.quality.lineage import Lineage
from manyvoices.simulation.faults import FaultParams, plant_faults
from manyvoices.simulation.sets import SetParams, TrainingSet, write_set
from manyvoices.stages import clean
from tests.support import prepared, write_split


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """The true recordings, the faults then planted in them, and the prepared faulty dataset."""
    folder = tmp_path_factory.mktemp("world")
    split = write_split(folder / "raw", [0, 1], seconds=30)
    truth = mcorec.read(split)
    faults = plant_faults(split, FaultParams(swaps_within=1, swaps_across=1, foreign=1), seed=0)
    return truth, faults, prepared(folder / "train", split)


@pytest.fixture
def source(world, tmp_path):
    return Dataset(shutil.copytree(world[2].folder, tmp_path / "mcorec/data/train"))


def cleaned(source, name="clean", **settings):
    out = source.folder.parents[2]
    section = {"cleaned": {name: {"dataset": source.name} | settings}}
    (out / "params.yaml").write_text(yaml.safe_dump({"out": str(out), "mcorec": section}))
    write_text(out / "code/clean", "")
    clean.run(ParamsFile(out / "params.yaml"), "mcorec", name)
    return Dataset(source.folder.parent / name)


def findings_of(dataset):
    return json.loads((dataset.folder / FINDINGS).read_text())["findings"]


def test_swaps_are_undone_and_a_foreign_transcript_is_no_longer_a_target(world, source):
    truth, faults, _ = world
    dataset = cleaned(source)
    dropped = [(f.recording, f.speaker) for f in faults if f.kind == "foreign"]
    for found, true in zip(dataset.recordings, truth, strict=True):
        kept = [s for s in true.speakers if (true.id, s.name) not in dropped]
        assert [(s.name, s.conversation) for s in found.speakers] == [
            (s.name, s.conversation) for s in kept
        ]
        assert found.transcript == tuple(cue for s in kept for cue in true.said_by(s.name))
    assert [(f["recording"], f["speaker"], f["action"]) for f in findings_of(dataset)] == [
        (f.recording, f.speaker, "drop" if f.kind == "foreign" else "repair") for f in faults
    ]


def test_the_sound_is_the_source_s_and_no_media_is_copied(source, tmp_path):
    cleaned(source)
    data = source.folder.parent.rename(tmp_path / "moved")
    dataset, original = Dataset(data / "clean"), Dataset(data / "train")
    assert {path.name for path in dataset.folder.iterdir()} == {MANIFEST, SUMMARY, FINDINGS}
    for ours, theirs in zip(dataset.recordings, original.recordings, strict=True):
        sound = dataset.media.audio(ours, 0, ours.frames)
        assert sound.any()
        assert np.array_equal(sound, original.media.audio(theirs, 0, theirs.frames))


def test_a_set_trains_on_it_under_its_own_digest(source, tmp_path):
    dataset = cleaned(source)
    data = source.folder.parent
    write_set(tmp_path, SetParams(parts={"all": {"datasets": ["clean"]}}), data, seed=0)
    assert [r for r, _ in TrainingSet(tmp_path, data).recordings("all")] == dataset.recordings
    assert Lineage.read(tmp_path).datasets == {"clean": dataset.summary.digest}
    assert dataset.summary.digest != source.summary.digest


def test_a_threshold_that_changes_no_label_keeps_the_digest(source):
    other = cleaned(source, "other", mismatch_evidence=2.1)
    assert other.summary == cleaned(source).summary


def test_a_recording_whose_speakers_are_all_dropped_goes(source):
    everybody = [["session_0", f"spk_{k}"] for k in range(4)]
    dataset = cleaned(source, known_bad=everybody, repair_evidence=1000)
    assert [r.id for r in dataset.recordings] == ["session_1"]
    assert (dataset.summary.recordings, dataset.summary.content) == (1, source.summary.content[1:])
    assert all("known to be bad" in finding["reason"] for finding in findings_of(dataset)[:4])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"known_bad": [["session_0", "spk_9"]]}, "known_bad names session_0 spk_9"),
        ({"mismatch_evidnce": 3}, "mismatch_evidnce: unknown key"),
        ({"name": "train"}, "would replace the dataset"),
        (
            {
                "known_bad": [[f"session_{n}", f"spk_{k}"] for n in (0, 1) for k in range(4)],
                "repair_evidence": 1000,
            },
            "would drop every speaker",
        ),
    ],
)
def test_bad_parameters_leave_no_output(source, settings, message):
    with pytest.raises(InputError, match=message):
        cleaned(source, **settings)
    assert [path.name for path in source.folder.parent.iterdir()] == ["train"]


def with_speaker(recording, **changes):
    first, *others = recording.speakers
    return replace(recording, speakers=(replace(first, **changes), *others))


def with_track(recording, **changes):
    return with_speaker(recording, tracks=(replace(recording.speakers[0].tracks[0], **changes),))


def with_cues(recording, *times):
    cues = tuple(Segment("spk_0", start, end, "odd") for start, end in times)
    return replace(recording, transcript=recording.transcript + cues)


DAMAGE = {
    "odd cues": lambda r: with_cues(r, (-3, 1), (5, 2), (4, 4), (29, 1e9)),
    "no labels": lambda r: replace(r, transcript=None),
    "no words": lambda r: replace(r, transcript=()),
    "no length": lambda r: replace(r, duration=0),
    "no speakers": lambda r: replace(r, speakers=()),
    "same id twice": lambda r: replace(r, id="session_1"),
    "long span": lambda r: with_speaker(r, scored=Span(0, 1e9)),
    "early track": lambda r: with_track(r, first=-50),
    "empty track": lambda r: with_track(r, first=50, stop=10),
    "short video": lambda r: with_track(r, stop=10**9),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_data_that_validation_will_reject_gets_through_to_it(source, damage):
    first, second = source.recordings
    write_manifest(source.folder / MANIFEST, [damage(first), second])
    assert cleaned(source).recordings[-1].id == "session_1"


def test_a_dataset_prepared_without_the_media_key_opens(source):
    summary = json.loads((source.folder / SUMMARY).read_text())
    del summary["media_of"]
    (source.folder / SUMMARY).write_text(json.dumps(summary))
    assert source.media.audio(source.recordings[0], 0, 10).any()


def test_clips_and_unpacked_datasets_pass_through(clips, tmp_path):
    source = prepared(tmp_path / "mcorec/data/clips", clips, "lrs3", packed=False)
    dataset = cleaned(source)
    assert dataset.recordings == source.recordings
    assert dataset.media.audio(dataset.recordings[0], 0, 10).any()
