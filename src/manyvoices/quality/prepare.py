"""Turns a corpus into a prepared dataset, decoding every file once."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from manyvoices.core.files import digest_of, digest_of_files, write_json
from manyvoices.core.progress import in_threads
from manyvoices.core.types import Recording
from manyvoices.corpora.dataset import FORMAT, MANIFEST, SUMMARY, DatasetParams, Summary
from manyvoices.formats.manifest import write_manifest
from manyvoices.media.decode import Frames, Samples, read_frames
from manyvoices.media.pack import PackWriter
from manyvoices.media.timeline import recording_audio
from manyvoices.quality.fingerprint import Prints, fingerprint
from manyvoices.quality.leaks import FINGERPRINTS


@dataclass(frozen=True)
class Decoded:
    samples: Samples
    videos: dict[str, Frames]
    prints: Prints
    content: str  # a digest of the sound; empty for silence, which is nobody's
    files: str  # a digest of the other files that the recording names


def prepare(folder: Path, params: DatasetParams, frame_size: int) -> None:
    # A relative path keeps the output the same wherever the project lies.
    source = params.model_copy(update={"path": Path(os.path.relpath(params.path))})
    recordings = source.read()
    write_manifest(folder / MANIFEST, recordings)

    pack = PackWriter(folder, frame_size)
    content, files, decoded_frames = [], [], {}
    work = in_threads(
        lambda item: _decode(*item, frame_size),
        list(enumerate(recordings)),
        f"Decoding {source.path}",
    )
    with (folder / FINGERPRINTS).open("wb") as prints:
        for recording, decoded in zip(recordings, work, strict=True):
            prints.write(decoded.prints.tobytes())
            content.append(decoded.content)
            files.append(decoded.files)
            decoded_frames |= {path: len(frames) for path, frames in decoded.videos.items()}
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


def _decode(index: int, recording: Recording, frame_size: int) -> Decoded:
    samples = recording_audio(recording)
    tracks = [track for speaker in recording.speakers for track in speaker.tracks]
    named = [path for track in tracks for path in (track.path, track.activity_path) if path]
    return Decoded(
        samples,
        {track.path: read_frames(track.path, frame_size) for track in tracks},
        fingerprint(samples, index),
        hashlib.sha256(samples.data).hexdigest()[:16] if samples.any() else "",
        digest_of_files(*map(Path, named)),
    )
