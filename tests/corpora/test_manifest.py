import json

import numpy as np
import pytest
import yaml

from manyvoices.core.errors import InputError
from manyvoices.core.files import write_text
from manyvoices.core.params import ParamsFile
from manyvoices.core.types import AudioPiece, Recording
from manyvoices.corpora import cropping, lrs3, manifest
from manyvoices.formats.manifest import write_manifest
from manyvoices.media.timeline import recording_audio
from manyvoices.stages import crop_mouths
from tests import support
from tests.media.videos import film, portrait, tone

FACE = portrait()
WALL = np.full_like(FACE, 120)


def cropped(tmp_path, videos):
    for name, pictures in videos.items():
        video = film(tmp_path / "faces" / f"{name}.mp4", pictures, tone(len(pictures) / 25))
        video.with_suffix(".txt").write_text("Text: RED CAT\n")
    crops = {"lrs3": {"reader": "lrs3", "path": str(tmp_path / "faces")}}
    params = tmp_path / "params.yaml"
    params.write_text(yaml.dump({"out": str(tmp_path / "out"), "mcorec": {"crops": crops}}))
    write_text(tmp_path / "out/code/crop_mouths", "")
    crop_mouths.run(ParamsFile(params), "mcorec", "lrs3")
    return tmp_path / "out/mcorec/mouths/lrs3"


@pytest.mark.parametrize("worth", [5, pytest.param(0, marks=pytest.mark.slow)])
def test_a_cropped_corpus_is_a_dataset_wherever_it_lies(tmp_path, caplog, monkeypatch, worth):
    monkeypatch.setattr(cropping, "WORTH_PROCESSES", worth)
    folder = cropped(tmp_path, {"anna/1": [FACE] * 10, "ben/1": [FACE] * 7 + [WALL] * 3})
    assert json.loads((folder / "faceless.json").read_text()) == {
        "frames": 20,
        "faceless": 3,
        "tracks": {"ben/1/ben_00.mp4": {"frames": 10, "faceless": 3}},
    }
    assert "3 of 20 frames show no face" in caplog.text

    dataset = support.prepared(tmp_path / "data", folder.rename(tmp_path / "moved"), "manifest")
    for new, old in zip(dataset.recordings, lrs3.read(tmp_path / "faces"), strict=True):
        assert (new.id, new.duration, new.transcript) == (old.id, old.duration, old.transcript)
        assert np.allclose(dataset.media.audio(new, 0, 10), recording_audio(old), atol=1e-4)
    mouth = dataset.media.mouth(dataset.recordings[1].speakers[0], 0, 10)
    assert (mouth.mean(axis=(1, 2)) > 20).tolist() == [True] * 7 + [False] * 3


def test_a_corpus_without_faces_is_refused_and_leaves_nothing(tmp_path):
    with pytest.raises(InputError, match="need no cropping"):
        cropped(tmp_path, {"anna/1": [WALL] * 3})
    assert not list((tmp_path / "out/mcorec/mouths").iterdir())


def test_a_missing_manifest_and_paths_that_leave_the_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"has no manifest\.jsonl"):
        manifest.read(tmp_path)
    write_manifest(tmp_path / "manifest.jsonl", [Recording("a", 1, (AudioPiece("../a.wav"),), ())])
    with pytest.raises(InputError, match="outside"):
        manifest.read(tmp_path)
