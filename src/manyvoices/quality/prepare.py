"""Turns a corpus into a prepared dataset, decoding every file once."""

import hashlib
import os
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from manyvoices.core.clock import FRAME_RATE
from manyvoices.core.files import digest_of, digest_of_files, write_json
from manyvoices.core.progress import in_processes, in_threads
from manyvoices.core.types import Recording, Track
from manyvoices.corpora.dataset import FORMAT, MANIFEST, SUMMARY, DatasetParams, Summary
from manyvoices.corpora.subset import write_left_out
from manyvoices.formats.manifest import write_manifest
from manyvoices.media.address import digest_of_media
from manyvoices.media.decode import Frames, Samples, grey_frames, pictures, read_frames
from manyvoices.media.pack import PackWriter
from manyvoices.media.timeline import recording_audio
from manyvoices.quality.fingerprint import Prints, fingerprint
from manyvoices.quality.leaks import FINGERPRINTS

WORTH_PROCESSES = 600 * FRAME_RATE  # less is decoded before they have started
HELD_FRAMES = 60 * FRAME_RATE  # a longer track waits for the pack on disk, not in memory


@dataclass(frozen=True)
class Decoded:
    samples: Samples  # these two are empty unless they are to be packed
    videos: dict[str, Frames]
    lengths: dict[str, int]
    prints: Prints
    content: str  # a digest of the sound; empty for silence, which is nobody's
    files: str  # a digest of the other files that the recording names


def prepare(folder: Path, params: DatasetParams, frame_size: int) -> None:
    # A relative path keeps the output the same wherever the project lies.
    source = params.model_copy(update={"path": Path(os.path.relpath(params.path))})
    selection = source.select()
    recordings = selection.recordings
    write_left_out(folder, selection.left_out)
    write_manifest(folder / MANIFEST, recordings)

    pack = PackWriter(folder, frame_size)
    content, files = [], []
    decoded_frames: dict[str, int] = {}
    # Small frames are many short calls that hold the GIL; long packed tracks are costly to copy.
    is_long = params.packed and any(recording.frames > HELD_FRAMES for recording in recordings)
    is_brief = sum(recording.frames for recording in recordings) < WORTH_PROCESSES
    work = (in_threads if is_long or is_brief else in_processes)(
        partial(_decode, frame_size, folder if params.packed else None),
        list(enumerate(recordings)),
        f"Decoding {source.path}",
    )
    with (folder / FINGERPRINTS).open("wb") as prints:
        for recording, decoded in zip(recordings, work, strict=True):
            prints.write(decoded.prints.tobytes())
            content.append(decoded.content)
            files.append(decoded.files)
            decoded_frames |= decoded.lengths
            if params.packed:
                pack.add_audio(recording.id, decoded.samples)
                for path, frames in decoded.videos.items():
                    pack.add_video(path, frames)
    if params.packed:
        pack.finish()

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


def _decode(frame_size: int, pack: Path | None, numbered: tuple[int, Recording]) -> Decoded:
    index, recording = numbered
    samples = recording_audio(recording)
    tracks = recording.tracks
    named = [path for track in tracks for path in (track.path, track.activity_path) if path]
    videos = {track.path: _frames(track, frame_size, pack) for track in tracks} if pack else {}
    lengths = {
        track.path: len(videos[track.path]) if pack else sum(1 for _ in pictures(track.path))
        for track in tracks
    }
    return Decoded(
        samples if pack else np.zeros(0, np.float32),
        videos,
        lengths,
        fingerprint(samples, index),
        hashlib.sha256(samples.data).hexdigest()[:16] if samples.any() else "",
        digest_of_media(*named),
    )


def _frames(track: Track, size: int, scratch: Path) -> Frames:
    if track.stop - track.first <= HELD_FRAMES:
        return read_frames(track.path, size)
    with tempfile.TemporaryFile(dir=scratch) as file:
        file.writelines(frame.tobytes() for frame in grey_frames(track.path, size))
        if not file.tell():
            return np.zeros((0, size, size), np.uint8)
        file.flush()
        return np.asarray(np.memmap(file, np.uint8, "r")).reshape(-1, size, size)
