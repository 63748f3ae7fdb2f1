"""AVYT: WebDataset tar shards of mouth clips, which are read where they lie."""

import logging
import re
import tarfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import reading, visible
from manyvoices.core.limits import MAX_LABEL_BYTES
from manyvoices.core.progress import in_threads
from manyvoices.core.types import Recording
from manyvoices.corpora.clips import read_clip
from manyvoices.corpora.reading import Fault, attempt, gathered
from manyvoices.formats.names import composed
from manyvoices.media.address import Address
from manyvoices.media.decode import stream_starts

log = logging.getLogger(__name__)

HELD_OUT = {"valid", "validation", "test"}  # not "dev", which is VoxCeleb2's training part
SILENT = "silent"
NO_WORD = "<unk>"
FIELDS = ("video", "label", "sample_id")
REMEDY = "Download the shard again."

Sample = dict[str, list[tarfile.TarInfo]]  # by field; a sound shard has one of each


def read(path: Path) -> list[Recording]:
    """The training shards of a folder, or the one shard that `path` is, whatever its split."""
    shards = [path] if path.is_file() else _training_shards(path)
    tried = in_threads(
        lambda shard: attempt(composed(shard.stem), _read_shard, shard), shards, f"Reading {path}"
    )
    return gathered(clip for one in tried for clip in ([one] if isinstance(one, Fault) else one))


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


def _read_shard(shard: Path) -> list[Recording | Fault]:
    try:
        with reading(shard), tarfile.open(shard, "r:") as archive:
            return [
                attempt(_id(shard, key), _read_clip, shard, archive, key, sample)
                for key, sample in _samples(shard, archive).items()
            ]
    except tarfile.TarError as error:
        raise InputError(f"{shard} is no whole, uncompressed tar ({error}). {REMEDY}") from None


def _id(shard: Path, key: str) -> str:
    return composed(f"{shard.stem}/{key}")


def _samples(shard: Path, archive: tarfile.TarFile) -> dict[str, Sample]:
    samples: dict[str, Sample] = defaultdict(dict)
    for member in archive:
        name = Path(member.name)
        if member.isreg() and name.name and not name.name.startswith("."):
            sample = samples[name.with_suffix("").as_posix()]
            sample.setdefault(name.suffix[1:].lower(), []).append(member)

    # tarfile takes a cut or damage at a header for the end, which is really a block of zeros.
    with shard.open("rb") as file:
        file.seek(archive.offset)
        if file.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise InputError(f"{shard} is cut off or damaged at byte {archive.offset}. {REMEDY}")
    return samples


def _read_clip(shard: Path, archive: tarfile.TarFile, key: str, sample: Sample) -> Recording:
    def text_of(field: str) -> str:
        if sample[field][0].size > MAX_LABEL_BYTES:
            raise InputError(
                f"{shard}: {key}.{field} is over the limit, {MAX_LABEL_BYTES >> 20} MiB. {REMEDY}"
            )
        file = archive.extractfile(sample[field][0])
        assert file is not None
        try:
            return file.read().decode("utf-8-sig").strip()
        except UnicodeDecodeError:
            raise InputError(f"{shard}: {key}.{field} is not UTF-8 text. {REMEDY}") from None

    silent = SILENT in _name_parts(shard)
    needed = [field for field in FIELDS if not (silent and field == "label")]
    if absent := [f"{key}.{field}" for field in needed if field not in sample]:
        raise InputError(f"{shard} lacks {some_of(absent)}. {REMEDY}")
    if twice := [f"{key}.{field}" for field in needed if len(sample[field]) > 1]:
        raise InputError(f"{shard} has {some_of(twice)} twice. Give each clip its own key.")
    (video,) = sample["video"]
    if not video.size:
        raise InputError(f"{shard}: {video.name} is empty. {REMEDY}")

    path = str(Address(shard, range(video.offset_data, video.offset_data + video.size)))
    text = "" if silent else " ".join(text_of("label").split())
    spoken = text.lower() not in ("", NO_WORD)
    # The unit of `.length` is unknown, so the video gives it.
    clip = read_clip(_id(shard, key), path, _talker(text_of("sample_id")), text if spoken else "")
    return clip if spoken or "audio" in stream_starts(path) else replace(clip, audio=())


def _talker(sample_id: str) -> str:
    """BUT's rule, by which a mixture is kept from having one person twice."""
    fields = sample_id.split("/")
    return fields[1] if len(fields) > 1 else sample_id.partition("_portrait_face_")[0]
