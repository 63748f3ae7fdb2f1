"""AMI: each meeting's distant microphone and close-up videos, with the manual annotations."""

import logging
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree import ElementTree

from manyvoices.core.clock import FRAME_RATE
from manyvoices.core.errors import InputError, some_of
from manyvoices.core.limits import MAX_LABEL_BYTES
from manyvoices.core.progress import progress
from manyvoices.core.types import AudioPiece, Recording, Segment, Span, Speaker, Track, Transcript
from manyvoices.corpora.reading import Fault, attempt, gathered
from manyvoices.formats.names import as_stored, subfolders
from manyvoices.formats.times import parse_seconds
from manyvoices.media.decode import duration_of

log = logging.getLogger(__name__)

INDEX = "corpusResources/meetings.xml"
WORDS = "words/{meeting}.{agent}.words.xml"
AUDIO = "{meeting}/audio/{meeting}.Array1-01.wav"
VIDEO = "{meeting}/video/{meeting}.{camera}.avi"

PAUSE_SECONDS = 1.0  # a longer one ends a cue
LONGEST_CUE_SECONDS = 15.0
SLACK_SECONDS = 1.0  # by which a close-up may end before the sound without remark
SENTENCE_ENDS = (".", "?", "!")

Lacks = dict[str, list[str]]  # what is missing and what follows from it: the items concerned


@dataclass(frozen=True)
class Seat:
    agent: str  # the person's letter within one meeting
    name: str  # the same in every meeting
    camera: str


def read(folder: Path) -> list[Recording]:
    annotations = _find_annotations(folder)
    media = folder / "amicorpus" if (folder / "amicorpus").is_dir() else folder
    seating = _read_index(as_stored(annotations / INDEX))
    present = {entry.name for entry in subfolders(media) if (entry / "audio").is_dir()}

    lacks: Lacks = defaultdict(list)
    recordings: list[Recording | Fault] = []
    for meeting in progress(sorted(present | seating.keys()), f"Reading {folder}"):
        if not seating.get(meeting):
            lacks["meetings left out, as meetings.xml names nobody in them"].append(meeting)
        elif not os.path.lexists(as_stored(media / AUDIO.format(meeting=meeting))):
            lacks["meetings left out for want of Array1-01.wav"].append(meeting)
        elif recording := attempt(
            meeting, _read_meeting, meeting, seating[meeting], media, annotations, lacks
        ):
            recordings.append(recording)
        else:
            lacks["meetings left out for want of timed words"].append(meeting)
    for lack, items in lacks.items():
        log.warning("%s: %s (%d): %s", folder, lack, len(items), ", ".join(items))
    if not recordings:
        raise InputError(
            f"{folder} holds no AMI meeting with both {AUDIO.format(meeting='<meeting>')} and "
            f"words in {annotations / 'words'}. Download them; see docs/ami.md."
        )
    return gathered(recordings)


def cues_of(words: Transcript) -> Transcript:
    """One person's words, joined up to a sentence's end, a pause or the length limit.

    Times are rounded to frames: words often follow without a gap, and a training window cannot
    end between two cues that share a frame.
    """
    runs: list[list[Segment]] = []
    for word in words:
        if (
            not runs
            or runs[-1][-1].text.endswith(SENTENCE_ENDS)
            or word.start - runs[-1][-1].end > PAUSE_SECONDS
            or word.end - runs[-1][0].start > LONGEST_CUE_SECONDS
        ):
            runs.append([])
        runs[-1].append(word)

    cues, stop = [], 0
    for run in runs:
        first = max(round(run[0].start * FRAME_RATE), stop)
        stop = max(round(run[-1].end * FRAME_RATE), first + 1)
        text = " ".join(word.text for word in run)
        cues.append(Segment(run[0].speaker, first / FRAME_RATE, stop / FRAME_RATE, text))
    return tuple(cues)


def _find_annotations(folder: Path) -> Path:
    found = [place for place in (folder, *subfolders(folder)) if as_stored(place / INDEX).is_file()]
    if not found:
        raise InputError(
            f"{folder} has no {INDEX}. Unzip AMI's manual annotations into "
            f"{folder / 'ami_public_manual_1.6.2'}."
        )
    if len(found) > 1:
        raise InputError(f"{folder} has annotations in each of {some_of(found)}. Keep one.")
    return found[0]


def _parse(path: Path) -> ElementTree.Element:
    try:
        if path.stat().st_size > MAX_LABEL_BYTES:
            raise InputError(f"{path} is over the limit, {MAX_LABEL_BYTES >> 20} MiB. Restore it.")
        return ElementTree.parse(path).getroot()  # from bytes, as the files declare ISO-8859-1
    except (ElementTree.ParseError, OSError, LookupError, ValueError) as error:
        raise InputError(f"Cannot read {path} as XML: {error}. Restore the file.") from None


def _read_index(path: Path) -> dict[str, list[Seat]]:
    def name_in(element: ElementTree.Element, key: str) -> str:
        value = element.get(key, "")
        if not re.fullmatch(r"[\w-]+", value):
            raise InputError(f"{path}: a <{element.tag}> has the {key} {value!r}. Give it a name.")
        return value

    seating: dict[str, list[Seat]] = {}
    for element in _parse(path).iter("meeting"):
        meeting = name_in(element, "observation")
        if meeting in seating:
            raise InputError(f"{path} has the meeting {meeting} twice. Keep one.")
        seats = [
            Seat(name_in(who, "nxt_agent"), name_in(who, "global_name"), who.get("camera", ""))
            for who in element.iter("speaker")
        ]
        if len({seat.name for seat in seats}) < len(seats):
            raise InputError(f"{path}: two people in {meeting} share a global_name. Mend one.")
        seating[meeting] = sorted(seats, key=lambda seat: seat.agent)
    return seating


def _read_meeting(
    meeting: str, seats: list[Seat], media: Path, annotations: Path, lacks: Lacks
) -> Recording | None:
    """People without words or a face stay in it, since they are heard, but have no track."""
    audio = as_stored(media / AUDIO.format(meeting=meeting))
    heard = duration = duration_of(audio, "audio")
    filmed = Counter(seat.camera for seat in seats)
    speakers: list[Speaker] = []
    words: list[Segment] = []
    cues: list[Segment] = []
    for seat in seats:
        who = f"{meeting}.{seat.agent}"
        labels = as_stored(annotations / WORDS.format(meeting=meeting, agent=seat.agent))
        video = as_stored(media / VIDEO.format(meeting=meeting, camera=seat.camera))
        own_camera = re.fullmatch(r"Closeup\d+", seat.camera) and filmed[seat.camera] == 1
        said = _read_words(labels, seat.name, who, lacks) if labels.is_file() else None
        speaker = Speaker(seat.name, Span(0, heard), conversation=0)
        if said is None:
            lacks["people who are no target for want of timed words"].append(who)
        elif not own_camera or not video.is_file():
            lacks["people who are no target for want of their own close-up"].append(who)
        else:
            frames = round(duration_of(video, "video") * FRAME_RATE)
            seen = frames / FRAME_RATE
            if seen < heard - SLACK_SECONDS:
                lacks["people who are a target only until their close-up ends"].append(
                    f"{who} ({heard - seen:.0f} s early)"
                )
            tracks = (Track(str(video), 0, frames),)
            speaker = replace(speaker, scored=Span(0, min(heard, seen)), tracks=tracks)
            duration = max(duration, seen)
        speakers.append(speaker)

        kept = _fitted(said or (), heard, who, lacks)
        words += kept
        cues += cues_of(kept)
    if not cues:
        return None
    pieces = (AudioPiece(str(audio)),)
    return Recording(meeting, duration, pieces, tuple(speakers), tuple(cues), tuple(words))


def _fitted(words: Transcript, heard: float, who: str, lacks: Lacks) -> Transcript:
    """No word outlasts the sound, the start of the next word or the longest cue."""
    kept = [word for word in words if word.start < heard]
    if late := len(words) - len(kept):
        lacks["people whose words after the sound's end are left out"].append(f"{who} ({late})")
    if endless := sum(word.end - word.start > LONGEST_CUE_SECONDS for word in kept):
        lacks["people with words too long to be true, now shortened"].append(f"{who} ({endless})")
    limits = [*(word.start for word in kept[1:]), heard]
    return tuple(
        replace(word, end=min(word.end, limit, word.start + LONGEST_CUE_SECONDS))
        for word, limit in zip(kept, limits, strict=False)
    )


def _read_words(path: Path, name: str, who: str, lacks: Lacks) -> Transcript | None:
    """None if there are words but no times. Punctuation and untimed words join a timed neighbour:
    the one before, unless a sentence ends there."""
    words: list[Segment] = []
    waiting, untimed = "", 0
    for text, span, is_mark in _tokens(path):
        if span and not is_mark:
            words.append(Segment(name, span.start, span.end, f"{waiting} {text}".lstrip()))
            waiting = ""
            continue
        untimed += not is_mark
        addition = text if is_mark else f" {text}"
        if words and not waiting and (is_mark or not words[-1].text.endswith(SENTENCE_ENDS)):
            words[-1] = replace(words[-1], text=words[-1].text + addition)
        elif waiting or not is_mark:
            waiting += addition
    if waiting and not words:
        return None
    if waiting:
        words[-1] = replace(words[-1], text=words[-1].text + waiting)
    if untimed:
        lacks["people whose untimed words are joined to a neighbour"].append(f"{who} ({untimed})")
    return tuple(sorted(words, key=lambda word: word.start))


def _tokens(path: Path) -> Iterator[tuple[str, Span | None, bool]]:
    """Each word or punctuation mark, its time, and whether it is a mark. Laughs, gaps and other
    events have elements of their own, without text."""
    for element in _parse(path).iter("w"):
        text = (element.text or "").strip().replace("_", "")  # letters are spelt T_V_
        if text:
            yield text, _span(element, path), element.get("punc") == "true"


def _span(word: ElementTree.Element, path: Path) -> Span | None:
    times = word.get("starttime"), word.get("endtime")
    if not times[0] or not times[1]:
        return None
    start, end = parse_seconds(times[0]), parse_seconds(times[1])
    if start is None or end is None or start < 0:
        raise InputError(
            f"{path}: {word.text!r} runs from {times[0]} to {times[1]}. Give both in seconds."
        )
    return Span(start, max(start, end))
