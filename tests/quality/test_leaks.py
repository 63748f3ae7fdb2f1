import shutil

import pytest

from manyvoices.core.errors import InputError
from manyvoices.core.types import Segment
from manyvoices.formats.vtt import write_vtt
from manyvoices.media.decode import read_audio, read_frames
from manyvoices.media.encode import write_video
from manyvoices.quality.leaks import LeakParams, find_leaks, guard
from manyvoices.quality.lineage import Lineage
from tests.support import prepared, write_split


@pytest.fixture(scope="module")
def dev(split, tmp_path_factory):
    return prepared(tmp_path_factory.mktemp("prepared") / "dev", split, role="dev")


@pytest.fixture
def train_folder(tmp_path):
    return write_split(tmp_path / "raw", [5], sizes=(2,))


def plant_excerpt(source, clips, start, seconds=2):
    """A clip of `source`: cut at any sample, made quieter, encoded again, with other words."""
    samples = read_audio(source)[start : start + 16000 * seconds]
    write_video(clips / "someone/99999.mp4", read_frames(source, 16)[: 25 * seconds], 0.5 * samples)
    (clips / "someone/99999.txt").write_text("Text: SOMETHING ELSE\n")


def test_separate_data_passes(dev, train_folder, clips, tmp_path):
    for trained in (
        prepared(tmp_path / "a", train_folder),
        prepared(tmp_path / "b", clips, "lrs3"),
    ):
        assert not list(find_leaks(trained, dev))


def test_a_renamed_copy_is_caught_and_can_be_allowed(dev, split, train_folder, tmp_path):
    shutil.copytree(split / "session_1", train_folder / "session_77")
    datasets = [prepared(tmp_path / "train", train_folder), dev]
    with pytest.raises(InputError, match="train/session_77 has the very sound of dev/session_1"):
        guard(datasets, LeakParams())
    guard(datasets, LeakParams(allow=("train/session_77",)))


@pytest.mark.parametrize("start", [32_000, 50_123, 77_700])
@pytest.mark.parametrize("role", ["dev", "eval"])
def test_a_re_encoded_excerpt_is_caught(split, clips, tmp_path, start, role):
    raw = shutil.copytree(clips, tmp_path / "raw")
    plant_excerpt(split / "session_0/central_video.mp4", raw, start)
    datasets = [
        prepared(tmp_path / "c", raw, "lrs3"),
        prepared(tmp_path / "held", split, role=role),
    ]
    with pytest.raises(
        InputError, match=r"\(1 found\):\n  c/someone/99999 has .* of held/session_0"
    ):
        guard(datasets, LeakParams())


def test_real_speech_gives_no_false_alarm_and_its_excerpts_are_caught(grid, tmp_path):
    halves = [
        prepared(tmp_path / name, grid / "test", "lrs3", share=share)
        for name, share in (("a", (0, 0.5)), ("b", (0.5, 1)))
    ]
    assert not list(find_leaks(*halves))  # one voice and 51 words, on both sides
    plant_excerpt(grid / "dev/session_200/central_video.mp4", tmp_path / "raw", 100_111)
    dev = prepared(tmp_path / "dev", grid / "dev/session_200", role="dev")
    assert list(find_leaks(prepared(tmp_path / "cut", tmp_path / "raw", "lrs3"), dev))


def test_the_same_words_or_name_over_other_sound_are_caught(own_split, train_folder, tmp_path):
    speech = " ".join(f"word{n}" for n in range(25))
    write_vtt(own_split / "session_0/labels/spk_0.vtt", (Segment("", 1, 9, speech),))
    write_vtt(train_folder / "session_5/labels/spk_1.vtt", (Segment("", 2, 8, speech.upper()),))
    (train_folder / "session_5").rename(train_folder / "session_1")
    leaks = find_leaks(prepared(tmp_path / "t", train_folder), prepared(tmp_path / "d", own_split))
    assert [(leak.held_out, leak.evidence) for leak in leaks] == [
        ("d/session_0", "a run of 20 words from"),
        ("d/session_1", "the name of"),
    ]


def test_a_lineage_remembers_what_any_ancestor_saw(dev, split, train_folder, tmp_path):
    innocent = Lineage.of(prepared(tmp_path / "train", train_folder))
    innocent.require_unseen(dev, "model")
    ancestor = Lineage.of(prepared(tmp_path / "once-train", split / "session_1"))
    Lineage.joined([ancestor, innocent]).write(tmp_path)
    with pytest.raises(InputError, match="was trained on session_1 of dev"):
        Lineage.read(tmp_path).require_unseen(dev, "model")
