import pytest

from manyvoices.core.errors import InputError
from manyvoices.core.types import Segment
from manyvoices.corpora import lrs3
from tests.media.videos import counting, film, tone

LABEL = (
    "Text:  RED  CAT\nConf:  5\n\nWORD\tSTART\tEND\tASDSCORE\nRED 0.1 0.4 1.0\nCAT 0.4 0.9 1.0\n"
)


@pytest.fixture
def label(tmp_path):
    """The place for the label of a one-second clip at 30 fps."""
    return film(tmp_path / "anna/00001.mp4", counting(30), tone(1), fps=30).with_suffix(".txt")


@pytest.mark.parametrize("text", [LABEL, "\ufeff" + LABEL.replace("\n", "\r\n")])
def test_a_clip_has_its_text_words_and_track(tmp_path, label, text):
    label.write_bytes(text.encode())
    (label.parent / "._00002.mp4").touch()
    (clip,) = lrs3.read(tmp_path)
    assert (clip.id, clip.speakers[0].tracks[0].stop) == ("anna/00001", 25)
    assert clip.transcript == (Segment("anna", 0, 1, "RED CAT"),)
    assert clip.words == (Segment("anna", 0.1, 0.4, "RED"), Segment("anna", 0.4, 0.9, "CAT"))


def test_an_empty_text_is_a_silent_clip(tmp_path, label):
    label.write_text("Text:\nConf:  5\n")
    assert lrs3.read(tmp_path)[0].transcript == ()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Conf: 5\n", "no `Text:` line"),
        (LABEL + "DOG 1.0\n", "line 7: write"),
        (LABEL + "DOG nan 1.0\n", "line 7: write"),
    ],
)
def test_a_bad_label_is_named(tmp_path, label, text, cause):
    label.write_text(text)
    with pytest.raises(InputError, match=rf"00001\.txt.*{cause}"):
        lrs3.read(tmp_path)


def test_missing_and_truncated_files_are_named(tmp_path, label):
    with pytest.raises(InputError, match=r"00001\.mp4 has no \.txt"):
        lrs3.read(tmp_path)
    with pytest.raises(InputError, match="holds no clip"):
        lrs3.read(label.parent)
    label.write_text(LABEL)
    video = label.with_suffix(".mp4")
    video.write_bytes(video.read_bytes()[:2000])
    with pytest.raises(InputError, match=r"Cannot decode .*00001\.mp4"):
        lrs3.read(tmp_path)


def test_real_clips(grid):
    clips = lrs3.read(grid / "test")
    assert len(clips) == 103
    for clip in clips:
        assert clip.frames == 75
        assert [word.text for word in clip.words] == clip.transcript[0].text.split()
