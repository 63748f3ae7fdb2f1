"""Turns a corpus into a prepared dataset, decoding every file once."""

import os
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from manyvoices.core.files import digest_of, digest_of_files, write_json
from manyvoices.core.kept import Kept
from manyvoices.core.types import Recording
from manyvoices.corpora.dataset import FORMAT, MANIFEST, SUMMARY, DatasetParams, Summary
from manyvoices.corpora.subset import write_left_out
from manyvoices.corpora.tasks import Task, kept_or_scratch, run_tasks, track_files
from manyvoices.formats.manifest import write_manifest
from manyvoices.media.pack import PackWriter
from manyvoices.quality.decoded import Decoded, decode
from manyvoices.quality.fingerprint import PRINT
from manyvoices.quality.leaks import FINGERPRINTS


def prepare(
    folder: Path, params: DatasetParams, frame_size: int, kept: Kept[Decoded] | None = None
) -> None:
    # A relative path keeps the output the same wherever the project lies.
    source = params.model_copy(update={"path": Path(os.path.relpath(params.path))})
    selection = source.select()
    recordings = selection.recordings
    write_left_out(folder, selection.left_out)
    write_manifest(folder / MANIFEST, recordings)

    tasks = [_task(recording, frame_size, params.packed) for recording in recordings]
    content, files = [], []
    decoded_frames: dict[str, int] = {}
    with kept_or_scratch(kept, Decoded) as kept:
        work = partial(decode, kept.folder / uuid.uuid4().hex, frame_size, params.packed)
        run_tasks(kept, tasks, work, f"Decoding {source.path}")
        pack = PackWriter(folder, frame_size) if params.packed else None
        for decoded in _stored(folder, pack, kept, tasks):
            content.append(decoded.content)
            files.append(decoded.files)
            decoded_frames |= decoded.lengths

    summary = Summary(
        format=FORMAT,
        role=params.role,
        source=str(source.path),
        digest=digest_of([digest_of_files(folder / MANIFEST), content, files, frame_size]),
        frame_size=frame_size,
        packed=params.packed,
        recordings=len(recordings),
        hours=sum(recording.duration for recording in recordings) / 3600,
        content=content,
        decoded_frames=decoded_frames,
    )
    write_json(folder / SUMMARY, summary)


def _task(recording: Recording, frame_size: int, packed: bool) -> Task[Recording]:
    """Without the words, so that mending a label costs no decoding."""
    files = [piece.path for piece in recording.audio] + track_files(recording)
    media = replace(recording, transcript=None, words=())
    return Task.of(recording, media, files, (frame_size, packed))


def _stored(
    folder: Path, pack: PackWriter | None, kept: Kept[Decoded], tasks: Sequence[Task[Recording]]
) -> Iterator[Decoded]:
    """Each result, once its prints and media are in `folder`, in the manifest's order."""
    with (folder / FINGERPRINTS).open("wb") as file:
        for index, task in enumerate(tasks):
            decoded = kept[task.key]
            mapped = partial(decoded.mapped, kept.folder)
            prints = mapped(decoded.prints, PRINT).copy()
            prints["recording"] = index
            file.write(prints.tobytes())
            if pack:
                pack.add_audio(task.id, mapped(decoded.samples, np.float32))
                for path, extent in decoded.videos.items():
                    pack.add_video(path, mapped(extent, (np.uint8, pack.index.frame_size**2)))
            yield decoded
    if pack:
        pack.finish()
