"""LRS3's layout: `<split>/<talker>/<clip>.mp4`, with the words in `<clip>.txt` beside it."""

import re
from dataclasses import replace
from pathlib import Path

from manyvoices.core.errors import InputError
from manyvoices.core.files import read_text, visible
from manyvoices.core.limits import MAX_LABEL_BYTES, SLACK_SECONDS
from manyvoices.core.progress import in_threads
from manyvoices.core.types import Recording, Segment, Transcript
from manyvoices.corpora.clips import read_clip
from manyvoices.corpora.reading import attempt, gathered
from manyvoices.formats.names import by_stem, composed, subfolders
from manyvoices.formats.times import fault_of, parse_seconds

Clip = tuple[str, Path | None, Path | None]  # its id, video and label

TEXT_LINE = re.compile(r"^\s*text\s*:(.*)$", re.IGNORECASE | re.MULTILINE)
NOISE_TAG = re.compile(r"\{\w+\}")  # such as {LG} for laughter
WORD_HEADER = re.compile(r"^\s*word\s+start\s+end\b.*$", re.IGNORECASE | re.MULTILINE)


def read(folder: Path) -> list[Recording]:
    clips = [clip for talker in subfolders(folder) for clip in _clips(talker)]
    if not clips:
        raise InputError(
            f"{folder} holds no clip. Give a split's folder, the one that has "
            "<talker>/<clip>.mp4 and <clip>.txt."
        )
    return gathered(
        in_threads(lambda clip: attempt(clip[0], _read_clip, *clip), clips, f"Reading {folder}")
    )


def read_label(path: Path, talker: str) -> tuple[str, Transcript]:
    """The clip's text, and its word times if the file has them."""
    content = read_text(path, MAX_LABEL_BYTES)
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
    word, *times = line.split()[:3]
    start, end = map(parse_seconds, times) if len(times) == 2 else (None, None)
    if start is None or end is None:
        raise InputError(f"{source}: write `WORD START END` in seconds, not {line!r}.")
    if fault := fault_of(start, end):
        raise InputError(f"{source}: it {fault}")
    return Segment(talker, start, end, word)


def _clips(talker: Path) -> list[Clip]:
    files = visible(talker)
    videos, labels = by_stem(files, ".mp4"), by_stem(files, ".txt")
    return [
        (f"{composed(talker.name)}/{stem}", videos.get(stem), labels.get(stem))
        for stem in videos | labels
    ]


def _read_clip(name: str, video: Path | None, label: Path | None) -> Recording:
    if not (video and label):
        raise InputError(
            f"{video or label} has no {'.txt' if video else '.mp4'} beside it. "
            "Restore that, or remove the clip."
        )
    talker = name.partition("/")[0]
    text, words = read_label(label, talker)
    clip = read_clip(name, video, talker, text)
    if (end := max((word.end for word in words), default=0)) > clip.duration + SLACK_SECONDS:
        raise InputError(
            f"{label} has words until {end:g} s, but the video ends at {clip.duration:g} s. "
            "Give times in seconds, or restore the video."
        )
    return replace(clip, words=words)
