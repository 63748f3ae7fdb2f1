"""AVYT: WebDataset tar shards of mouth clips, which are read where they lie."""

import logging
import re
import tarfile
from collections import defaultdict
from pathlib import Path

from manyvoices.core.clock import FRAME_RATE
from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import visible
from manyvoices.core.progress import in_threads
from manyvoices.core.types import AudioPiece, Recording, Segment, Span, Speaker, Track
from manyvoices.media.address import Address
from manyvoices.media.decode import duration_of, stream_starts

log = logging.getLogger(__name__)

HELD_OUT = {"valid", "validation", "test"}  # not "dev", which is VoxCeleb2's training part
SILENT = "silent"
NO_WORD = "<unk>"
FIELDS = ("video", "label", "sample_id")
REMEDY = "Download the shard again."

Sample = dict[str, tarfile.TarInfo]  # by field


def read(path: Path) -> list[Recording]:
    """The training shards of a folder, or the one shard that `path` is, whatever its split."""
    shards = [path] if path.is_file() else _training_shards(path)
    return [clip for clips in in_threads(_read_shard, shards, f"Reading {path}") for clip in clips]


def _training_shards(folder: Path) -> list[Path]:
    shards = [entry for entry in visible(folder) if entry.suffix.lower() == ".tar"]
    training = [shard for shard in shards if not HELD_OUT & _name_parts(shard)]
    if not training:
        raise InputError(
            f"{folder} holds no training shard. Give a subset's folder, the one that has files "
            "like lrs2-train-000000.tar, or the path of one shard."
        )
    if left := [shard.name for shard in shards if HELD_OUT & _name_parts(shard)]:
        log.warning("%s: left out %d held-out shards: %s", folder, len(left), some_of(left))
    return training


def _name_parts(shard: Path) -> set[str]:
    return set(re.findall(r"[a-z]+", shard.stem.lower()))


def _read_shard(shard: Path) -> list[Recording]:
    try:
        with tarfile.open(shard, "r:") as archive:
            return [_read_clip(shard, archive, *item) for item in _samples(shard, archive).items()]
    except tarfile.TarError as error:
        raise InputError(f"{shard} is no whole, uncompressed tar ({error}). {REMEDY}") from None


def _samples(shard: Path, archive: tarfile.TarFile) -> dict[str, Sample]:
    samples: dict[str, Sample] = defaultdict(dict)
    for member in archive:
        name = Path(member.name)
        if member.isreg() and not name.name.startswith("."):
            samples[name.with_suffix("").as_posix()][name.suffix[1:]] = member

    # tarfile takes a cut or damage at a header for the end, which is really a block of zeros.
    with shard.open("rb") as file:
        file.seek(archive.offset)
        if file.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise InputError(f"{shard} is cut off or damaged at byte {archive.offset}. {REMEDY}")
    return samples


def _read_clip(shard: Path, archive: tarfile.TarFile, key: str, sample: Sample) -> Recording:
    def text_of(field: str) -> str:
        file = archive.extractfile(sample[field])
        assert file is not None
        try:
            return file.read().decode("utf-8-sig").strip()
        except UnicodeDecodeError:
            raise InputError(f"{shard}: {key}.{field} is not UTF-8 text. {REMEDY}") from None

    silent = SILENT in _name_parts(shard)
    needed = [field for field in FIELDS if not (silent and field == "label")]
    if absent := [f"{key}.{field}" for field in needed if field not in sample]:
        raise InputError(f"{shard} lacks {some_of(absent)}. {REMEDY}")
    video = sample["video"]
    if not video.size:
        raise InputError(f"{shard}: {video.name} is empty. {REMEDY}")

    path = str(Address(shard, range(video.offset_data, video.offset_data + video.size)))
    frames = round(duration_of(path, "video") * FRAME_RATE)  # the unit of `.length` is unknown
    duration = frames / FRAME_RATE
    talker = _talker(text_of("sample_id"))
    text = "" if silent else " ".join(text_of("label").split())
    spoken = text.lower() not in ("", NO_WORD)
    return Recording(
        id=f"{shard.stem}/{key}",
        duration=duration,
        audio=(AudioPiece(path),) if spoken or "audio" in stream_starts(path) else (),
        speakers=(Speaker(talker, Span(0, duration), (Track(path, 0, frames),)),),
        transcript=(Segment(talker, 0, duration, text),) if spoken else (),
    )


def _talker(sample_id: str) -> str:
    """BUT's rule, by which a mixture is kept from having one person twice."""
    fields = sample_id.split("/")
    return fields[1] if len(fields) > 1 else sample_id.partition("_portrait_face_")[0]
