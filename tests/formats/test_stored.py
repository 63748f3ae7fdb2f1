import pytest

from manyvoices.core.errors import InputError
from manyvoices.core.files import whole_folder
from manyvoices.core.types import AudioPiece, Recording, Segment, Span, Speaker, Track
from manyvoices.formats.manifest import read_manifest, write_manifest
from manyvoices.formats.seglst import read_seglst, write_seglst

SAID = (Segment("ann", 0.5, 1.0, "héllo\u2028there"),)
RECORDING = Recording(
    "r",
    2.0,
    (AudioPiece("a.mp4"),),
    (Speaker("ann", Span(0, 2), (Track("a.mp4", 0, 50),), 3),),
    SAID,
)
FORMAT_1 = """{"format": 1}
{"id":"r","duration":2.0,"audio":[{"path":"a.mp4","start":0.0}],"speakers":[{"name":"ann",\
"scored":{"start":0.0,"end":2.0},"tracks":[{"path":"a.mp4","first":0,"stop":50,\
"activity_path":null}],"conversation":3}],"transcript":[{"speaker":"ann","start":0.5,"end":1.0,\
"text":"héllo\u2028there"}],"words":[]}
"""


def test_manifests_of_format_1_are_written_and_read(tmp_path):
    path = tmp_path / "manifest.jsonl"
    write_manifest(path, [RECORDING])
    assert path.read_text(encoding="utf-8") == FORMAT_1
    assert read_manifest(path) == [RECORDING]


@pytest.mark.parametrize(
    ("old", "new", "cause"), [(": 1}", ": 2}", "has format 2"), ('"r"', "5", "line 2: id")]
)
def test_a_manifest_that_cannot_be_read_says_why(tmp_path, old, new, cause):
    (tmp_path / "m").write_text(FORMAT_1.replace(old, new), encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        read_manifest(tmp_path / "m")


def test_seglst_round_trip(tmp_path):
    write_seglst(tmp_path / "words.json", {"r": SAID})
    assert read_seglst(tmp_path / "words.json") == {"r": SAID}


def test_a_failed_write_leaves_the_old_output_and_no_litter(tmp_path):
    def write(text, fail):
        with whole_folder(tmp_path / "out") as folder:
            (folder / text).touch()
            if fail:
                raise OSError("disk full")

    write("first", fail=False)
    with pytest.raises(OSError, match="disk full"):
        write("second", fail=True)
    assert [path.name for path in tmp_path.rglob("*")] == ["out", "first"]
    write("third", fail=False)
    assert [path.name for path in tmp_path.rglob("*")] == ["out", "third"]
