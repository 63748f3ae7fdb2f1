"""A folder of one split's Lhotse manifests: recordings with supervisions, or cuts.

A cut is a recording of its own. Its channels, or all of a recording's, are heard as their mean.
"""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import visible
from manyvoices.core.limits import SLACK_SECONDS
from manyvoices.core.spans import in_order
from manyvoices.core.types import AudioPiece, Recording, Segment, Transcript
from manyvoices.corpora.own import conversation, finished, own_id
from manyvoices.corpora.reading import attempt
from manyvoices.corpora.watched import Watched
from manyvoices.formats.lhotse import Audio, Cut, Row, Supervision, kind_of, read_rows

log = logging.getLogger(__name__)

PLAIN_CUTS = ("MonoCut", "MultiCut", "Cut")
SAVE = "Write its sound to a file, as Lhotse's `save_audios` does."
DIGITS = 6  # of seconds; finer than a sample, and coarser than the error of adding two times

Manifests = dict[type[Row], list[Path]]


def read(folder: Path) -> list[Recording]:
    from manyvoices.core.progress import progress
    from manyvoices.media.header import audio_seconds

    if folder.is_file():
        raise InputError(f"{folder} is a file. Give its folder, so that DVC watches the audio too.")
    manifests = manifests_in(folder)
    if not manifests.keys() & {Audio, Cut}:
        raise InputError(
            f"{folder} has no Lhotse manifest of recordings or of cuts (.jsonl.gz, .jsonl or "
            ".json). Put one split's there; see docs/own-corpus.md."
        )
    cuts = _cuts(manifests, folder)
    is_labelled = any(cut.supervisions for cut in cuts)
    find, seconds = cache(Watched(folder).find), cache(audio_seconds)

    def recording(cut: Cut) -> Recording:
        length = _length(cut)
        transcript = _transcript(cut.supervisions, length) if is_labelled else None
        spoken = Counter(one.language for one in cut.supervisions if one.language)
        language = max(spoken, key=spoken.__getitem__, default=None)
        return conversation(cut.id, length, _pieces(cut, find, seconds), transcript, language)

    _note_unnamed((one for cut in cuts for one in cut.supervisions), folder)
    attempts = (attempt(cut.id, recording, cut) for cut in progress(cuts, f"Reading {folder}"))
    return finished(attempts, folder)


def read_labels(path: Path) -> dict[str, Transcript]:
    """Of a folder or of one manifest. The audio need not be there."""
    manifests = manifests_in(path)
    if not manifests.keys() & {Supervision, Cut}:
        raise InputError(f"{path} holds no words. Give the supervisions, or cuts.")
    if manifests.keys() == {Supervision}:
        said = {name: (own, float("inf")) for name, own in _by_recording(manifests).items()}
    else:
        said = {cut.id: (cut.supervisions, _length(cut)) for cut in _cuts(manifests, path)}
    _note_unnamed((one for own, _ in said.values() for one in own), path)
    try:
        return {name: _transcript(own, length) for name, (own, length) in said.items()}
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def manifests_in(path: Path) -> Manifests:
    """By what they list. Several of a kind must be numbered shards, or splits would be merged."""
    manifests: Manifests = {}
    for file in visible(path) if path.is_dir() else [path]:
        if kind := kind_of(file):
            manifests.setdefault(kind, []).append(file)
    for files in manifests.values():
        if len({re.sub(r"(?<=[._-])\d+(?=\.json)", "", file.name) for file in files}) > 1:
            raise InputError(
                f"{path} has {some_of(file.name for file in files)}. Give each split a folder of "
                "its own. Shards of one differ only in a number, as cuts.000.jsonl.gz does."
            )
    if Cut in manifests and len(manifests) > 1:
        raise InputError(f"{path} has both cuts and recordings or supervisions. Keep one form.")
    return manifests


def _rows(manifests: Manifests, kind: type[Row]) -> list[Any]:
    written = (row for file in manifests.get(kind, ()) for row in read_rows(file, kind))
    rows = [replace(row, id=own_id(row.id)) for row in written]
    if twice := [name for name, uses in Counter(row.id for row in rows).items() if uses > 1]:
        raise InputError(f"{some_of(manifests[kind])} has {some_of(twice)} twice. Keep one.")
    return rows


def _by_recording(manifests: Manifests) -> dict[str, list[Supervision]]:
    said = defaultdict(list)
    for supervision in _rows(manifests, Supervision):
        said[own_id(supervision.recording_id)].append(supervision)
    return said


def _cuts(manifests: Manifests, source: Path) -> list[Cut]:
    if Cut in manifests:
        return _rows(manifests, Cut)
    said = _by_recording(manifests)
    cuts = [
        Cut(
            audio.id,
            duration=audio.duration,
            channel=[channel for source in audio.sources for channel in source.channels],
            supervisions=said.pop(audio.id, []),
            recording=audio,
        )
        for audio in _rows(manifests, Audio)
    ]
    if said:
        raise InputError(
            f"{source} has supervisions of {some_of(said)}, which its recordings lack. Add those, "
            "or run `lhotse fix`."
        )
    return cuts


def _length(cut: Cut) -> float:
    if cut.type not in PLAIN_CUTS:
        raise InputError(f"{cut.id} is a {cut.type}, which is no stretch of a recording. {SAVE}")
    return cut.duration


def _transcript(supervisions: list[Supervision], length: float) -> Transcript:
    segments = []
    for one in supervisions:
        end = round(one.start + one.duration, DIGITS)
        if one.text is None:
            raise InputError(f"the supervision {one.id} has no text. Add it, or remove this one.")
        if one.start < -SLACK_SECONDS or end > length + SLACK_SECONDS:
            raise InputError(
                f"the supervision {one.id} runs from {one.start:g} to {end:g} s, beyond the sound, "
                "so not all its words are heard. Mend its times, or cut between supervisions."
            )
        speaker = one.speaker or "channel_" + "_".join(map(str, _listed(one.channel)))
        start, text = round(one.start, DIGITS), " ".join(one.text.split())
        segments.append(Segment(speaker, max(start, 0.0), max(end, 0.0), text))
    return tuple(in_order(segments))


def _note_unnamed(supervisions: Iterable[Supervision], source: Path) -> None:
    if unnamed := sum(not one.speaker for one in supervisions):
        log.warning("%s: %d supervisions name no speaker; each channel is one", source, unnamed)


def _pieces(
    cut: Cut, find: Callable[[str], Path], seconds: Callable[[Path], float]
) -> list[AudioPiece]:
    from manyvoices.media.address import Address
    from manyvoices.media.channels import seekable

    if cut.recording is None:
        raise InputError("it names no audio. Give cuts that keep their recording.")
    sources, wanted = cut.recording.sources, set(_listed(cut.channel))
    # All sound is resampled anyway.
    if changes := {str(one.get("name")) for one in cut.recording.transforms or ()} - {"Resample"}:
        raise InputError(f"its sound is changed by {some_of(sorted(changes))}. {SAVE}")
    held = {channel for source in sources for channel in source.channels}
    if not wanted or wanted - held:
        raise InputError(
            f"it takes channels {sorted(wanted)} of {sorted(held)}. Mend the manifest."
        )

    pieces, end = [], cut.start + cut.duration
    for source in (source for source in sources if wanted & {*source.channels}):
        if source.type != "file":
            raise InputError(
                f"its source is of the type {source.type}, and only files are read: no command is "
                f"run and no address fetched. {SAVE}"
            )
        file = find(source.source)
        if seconds(file) < end - SLACK_SECONDS:
            raise InputError(
                f"{file} has {seconds(file):.1f} s, and the manifest needs {end:.1f} s. Restore "
                "the file, or write the manifest again."
            )
        is_whole = not cut.start and cut.duration >= cut.recording.duration
        if is_whole and wanted == {*source.channels} and seconds(file) < end + SLACK_SECONDS:
            return [AudioPiece(str(file))]
        with seekable(file) as opened:
            if opened.channels != len(source.channels):
                raise InputError(
                    f"{file} has {opened.channels} channels, and the manifest says "
                    f"{len(source.channels)}. Write the manifest again."
                )
        chosen = tuple(place for place, one in enumerate(source.channels) if one in wanted)
        pieces.append(AudioPiece(str(Address(file, channels=chosen)), 0.0 - cut.start))
    return pieces


def _listed(channel: int | list[int]) -> list[int]:
    return [channel] if isinstance(channel, int) else channel
