"""Any corpus or prepared dataset as Lhotse manifests."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import soundfile

from manyvoices.api.common import PathArgument
from manyvoices.core.clock import SAMPLE_RATE, to_samples
from manyvoices.core.errors import InputError
from manyvoices.core.files import whole_folder
from manyvoices.core.params import checked
from manyvoices.core.progress import progress
from manyvoices.core.types import AudioPiece, Recording
from manyvoices.core.varieties import spoken_in
from manyvoices.corpora.dataset import SUMMARY, Dataset, SourceParams
from manyvoices.corpora.references import layout_of
from manyvoices.formats.lhotse import Audio, Source, Supervision, write_rows
from manyvoices.media.encode import write_flac
from manyvoices.media.timeline import recording_audio

log = logging.getLogger(__name__)

RECORDINGS, SUPERVISIONS, AUDIO = "recordings.jsonl.gz", "supervisions.jsonl.gz", "audio"
LINKED = (".wav", ".flac")  # of which every backend of Lhotse counts the same samples


@dataclass(frozen=True)
class Export:
    folder: Path
    recordings: int
    supervisions: int


def export(source: PathArgument, out: PathArgument, reader: str | None = None) -> Export:
    """Write `source`, a prepared dataset or a corpus for `reader`, to the new folder `out`.

    Without `reader`, a corpus is taken to be MLC-SLM's, Lhotse's or audio with SegLST."""
    source, out = Path(source), Path(out)
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise InputError(f"{out} exists. Give --out a new folder.")
    recordings = _recordings(source, reader)
    audios: list[Audio] = []
    supervisions: list[Supervision] = []
    with whole_folder(out) as draft:
        for number, recording in enumerate(progress(recordings, "Exporting")):
            # An id may hold anything, so it names no file.
            audios.append(audio := _audio(recording, f"{AUDIO}/{number:06}", draft, out.resolve()))
            supervisions += _supervisions(recording, audio)
        write_rows(draft / RECORDINGS, audios)
        if supervisions:
            write_rows(draft / SUPERVISIONS, supervisions)
    if lost := sum(len(one.transcript or ()) for one in recordings) - len(supervisions):
        log.warning("Left out %d segments that span no sound, which Lhotse refuses", lost)
    return Export(out, len(audios), len(supervisions))


def _recordings(source: Path, reader: str | None) -> list[Recording]:
    if reader is None and (source / SUMMARY).is_file():
        return Dataset(source).recordings
    given = {"reader": reader or layout_of(source), "path": source}
    params = checked(given, SourceParams, "the options")
    try:
        return params.read()
    except InputError as error:
        if reader:
            raise
        raise InputError(
            f"{error}\nIt was read as {params.reader}; --reader names another."
        ) from None


def _audio(recording: Recording, stem: str, draft: Path, out: Path) -> Audio:
    """A whole WAV or FLAC is linked. Any other sound is written as manyvoices hears it."""
    (draft / AUDIO).mkdir(exist_ok=True)
    match recording.audio:
        case (AudioPiece(path, 0),) if _is_linkable(Path(path)):
            name = stem + Path(path).suffix.lower()
            (draft / name).symlink_to(Path(path).resolve())
            info = soundfile.info(path)
            rate, samples, channels = info.samplerate, info.frames, info.channels
        case _:
            name = f"{stem}.flac"
            rate, samples, channels = SAMPLE_RATE, to_samples(recording.duration), 1
            write_flac(draft / name, recording_audio(recording)[:samples])
    source = Source("file", list(range(channels)), str(out / name))
    return Audio(recording.id, [source], rate, samples, samples / rate)


def _is_linkable(path: Path) -> bool:
    return path.suffix.lower() in LINKED and path.is_file()


def _supervisions(recording: Recording, audio: Audio) -> Iterator[Supervision]:
    channels = audio.sources[0].channels
    groups = {speaker.name: speaker.conversation for speaker in recording.speakers}
    for number, segment in enumerate(recording.transcript or ()):
        group = groups.get(segment.speaker)
        if (seconds := round(min(segment.end, audio.duration) - segment.start, 6)) > 0:
            yield Supervision(
                f"{recording.id}-{number:05}",
                recording.id,
                segment.start,
                seconds,
                channels if len(channels) > 1 else 0,
                segment.text,
                segment.speaker,
                spoken_in(recording),
                None if group is None else {"conversation": group},
            )
