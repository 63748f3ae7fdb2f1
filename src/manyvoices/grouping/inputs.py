"""Users' transcripts as recordings to group: SegLST, STM, RTTM, or a VTT for each speaker."""

import logging
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import natural_order, read_text, visible
from manyvoices.core.limits import MAX_LABEL_BYTES
from manyvoices.core.types import Recording, Span, Speaker, Transcript
from manyvoices.corpora.mcorec import LABELS, recording_id
from manyvoices.corpora.reading import require_within_limits
from manyvoices.formats.json_files import read_foreign_json
from manyvoices.formats.mcorec import CONVERSATIONS
from manyvoices.formats.names import as_stored, by_stem, composed, subfolders
from manyvoices.formats.transcripts import read_transcripts
from manyvoices.formats.vtt import read_vtt

log = logging.getLogger(__name__)

VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]+)>")  # WebVTT's tag for who speaks a cue

Truth = dict[str, int | str]  # each speaker's conversation


def read_recordings(path: Path) -> list[Recording]:
    if path.is_dir():
        recordings = [_read_folder(name, folder) for name, folder in _folders(path).items()]
    elif path.suffix.lower() == ".vtt":
        raise InputError(
            f"{path} is one VTT. Give the folder that has one for each speaker, or STM or SegLST."
        )
    else:
        recordings = [
            recording_of(name, sorted({cue.speaker for cue in cues}, key=natural_order), cues, path)
            for name, cues in read_transcripts(path).items()
        ]
    if not recordings:
        raise InputError(
            f"{path} holds no transcript. Give SegLST, STM, a folder with a VTT for each speaker, "
            "or a folder of such folders."
        )
    return recordings


def read_labelled(path: Path, truth: Path | None) -> list[Recording]:
    """`truth` maps recordings to speakers to conversations, or is one recording's own
    speaker_to_cluster.json. Folders of VTTs may hold theirs."""
    recordings = read_recordings(path)
    if not any(len({cue.speaker for cue in one.transcript or ()}) > 1 for one in recordings):
        raise InputError(f"In {path}, no recording has two people who speak. Give some that do.")
    if truth and truth.name.lower() == CONVERSATIONS and len(recordings) == 1:
        known = {recordings[0].id: read_foreign_json(truth, Truth)}
    elif truth:
        known = read_foreign_json(truth, dict[str, Truth])
    elif path.is_dir():
        known = {
            name: read_foreign_json(as_stored(folder / CONVERSATIONS), Truth)
            for name, folder in _folders(path).items()
        }
    else:
        raise InputError(f"{path} does not say who talks with whom. Give that in --truth.")
    return [labelled(one, known.get(one.id, {}), truth or path) for one in recordings]


def labelled(recording: Recording, truth: Mapping[str, int | str], source: object) -> Recording:
    if absent := [speaker.name for speaker in recording.speakers if speaker.name not in truth]:
        raise InputError(
            f"{source} has no conversation for {some_of(absent)} of {recording.id}. "
            "Give every speaker one."
        )
    numbers = list(dict.fromkeys(map(str, truth.values())))
    speakers = (
        replace(one, conversation=numbers.index(str(truth[one.name]))) for one in recording.speakers
    )
    return replace(recording, speakers=tuple(speakers))


def _folders(path: Path) -> dict[str, Path]:
    """Each recording's folder of VTTs. In an MCoRec recording, that is its labels."""

    def own(folder: Path) -> Path | None:
        return next((f for f in (folder, folder / LABELS) if f.is_dir() and _vtts(f)), None)

    if found := own(path):
        return {recording_id(path.resolve().parent if path.name == LABELS else path): found}
    inner = {composed(folder.name): own(folder) for folder in subfolders(path)}
    if any(inner.values()) and (empty := [name for name, found in inner.items() if not found]):
        raise InputError(f"In {path}, {some_of(empty)} has no VTT. Restore or move it.")
    return {name: found for name, found in inner.items() if found}


def _vtts(folder: Path) -> dict[str, Path]:
    return by_stem(visible(folder), ".vtt")


def _read_folder(name: str, folder: Path) -> Recording:
    files = _vtts(folder)
    for file in files.values():
        if len(voices := dict.fromkeys(VOICE.findall(read_text(file, MAX_LABEL_BYTES)))) > 1:
            raise InputError(
                f"{file} holds several speakers ({some_of(voices)}), but each VTT is read as one. "
                "Give the recording as STM or SegLST, or split the file by speaker."
            )
    cues = tuple(cue for speaker, file in files.items() for cue in read_vtt(file, speaker))
    return recording_of(name, files, cues, folder)


def recording_of(name: str, speakers: Iterable[str], cues: Transcript, source: object) -> Recording:
    names = list(dict.fromkeys(speakers))
    if backwards := [f"{cue.speaker} at {cue.start} s" for cue in cues if cue.end < cue.start]:
        raise InputError(f"{source}: a cue ends before it starts ({some_of(backwards)}). Mend it.")
    if worded := tuple(cue for cue in cues if cue.text.strip()):
        cues = worded  # an entry without words is how STM and SegLST list a silent speaker
    elif cues:
        log.warning("%s: %s has times but no words, which suits only `overlap`", source, name)
    span = Span(min((c.start for c in cues), default=0), max((c.end for c in cues), default=0))
    require_within_limits(name, span.end - span.start, len(names), source)
    return Recording(name, span.end, (), tuple(Speaker(one, span) for one in names), cues)
