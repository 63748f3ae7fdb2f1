"""LRS3's layout: `<split>/<talker>/<clip>.mp4`, with the words in `<clip>.txt` beside it."""

import math
import re
from pathlib import Path

from manyvoices.core.clock import FRAME_RATE
from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import read_text, visible
from manyvoices.core.progress import in_threads
from manyvoices.core.types import AudioPiece, Recording, Segment, Span, Speaker, Track, Transcript
from manyvoices.media.decode import duration_of

TEXT_LINE = re.compile(r"^\s*text\s*:(.*)$", re.IGNORECASE | re.MULTILINE)
NOISE_TAG = re.compile(r"\{\w+\}")  # such as {LG} for laughter
WORD_HEADER = re.compile(r"^\s*word\s+start\s+end\b.*$", re.IGNORECASE | re.MULTILINE)


def read(folder: Path) -> list[Recording]:
    pairs = [pair for talker in visible(folder) if talker.is_dir() for pair in _pairs(talker)]
    if not pairs:
        raise InputError(
            f"{folder} holds no clip. Give a split's folder, the one that has "
            "<talker>/<clip>.mp4 and <clip>.txt."
        )
    return list(in_threads(lambda pair: _read_clip(*pair), pairs, f"Reading {folder}"))


def read_label(path: Path, talker: str) -> tuple[str, Transcript]:
    """The clip's text, and its word times if the file has them."""
    content = read_text(path)
    text = TEXT_LINE.search(content)
    if text is None:
        raise InputError(f"{path} has no `Text:` line. Add one; leave it empty for a silent clip.")
    words = []
    if header := WORD_HEADER.search(content):
        header_line = content.count("\n", 0, header.end()) + 1
        for number, line in enumerate(content[header.end() :].split("\n"), header_line):
            if line.strip():
                words.append(_word(line, talker, f"{path}, line {number}"))
    spoken = (word for word in words if not NOISE_TAG.fullmatch(word.text))
    return " ".join(NOISE_TAG.sub(" ", text[1]).split()), tuple(spoken)


def _word(line: str, talker: str, source: str) -> Segment:
    try:
        word, *times = line.split()[:3]
        start, end = (float(time.replace(",", ".")) for time in times)
    except ValueError:
        start = end = math.nan
    if not (math.isfinite(start) and math.isfinite(end)):
        raise InputError(f"{source}: write `WORD START END` in seconds, not {line!r}.")
    return Segment(talker, start, end, word)


def _pairs(talker: Path) -> list[tuple[Path, Path]]:
    files = visible(talker)
    videos, labels = (
        {file.stem: file for file in files if file.suffix.lower() == suffix}
        for suffix in (".mp4", ".txt")
    )
    if alone := sorted(videos.keys() ^ labels.keys()):
        raise InputError(
            f"In {talker}, {some_of(alone)} has only one of its .mp4 and .txt files. "
            "Restore the other, or remove the clip."
        )
    return [(video, labels[stem]) for stem, video in videos.items()]


def _read_clip(video: Path, label: Path) -> Recording:
    talker = video.parent.name
    text, words = read_label(label, talker)
    frames = round(duration_of(video, "video") * FRAME_RATE)
    duration = frames / FRAME_RATE
    return Recording(
        id=f"{talker}/{video.stem}",
        duration=duration,
        audio=(AudioPiece(str(video)),),
        speakers=(Speaker(talker, Span(0, duration), (Track(str(video), 0, frames),)),),
        transcript=(Segment(talker, 0, duration, text),) if text else (),
        words=words,
    )
