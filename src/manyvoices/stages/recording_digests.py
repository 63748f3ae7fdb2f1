"""What a model's result for one recording is made from, so that mending or excluding one recording
leaves the kept results of the others good."""

import hashlib
from collections.abc import Callable

from manyvoices.core.files import digest_of
from manyvoices.core.types import Recording
from manyvoices.corpora.dataset import Dataset
from manyvoices.media.address import digest_of_media

BLOCK_FRAMES = 1500


def recording_digests(dataset: Dataset) -> Callable[[str], str]:
    """For an id, a digest of that recording's entry, sound, video and activity."""
    pairs = zip(dataset.recordings, dataset.summary.content, strict=True)
    entries = {recording.id: (recording, sound) for recording, sound in pairs}

    def digest(name: str) -> str:
        recording, sound = entries[name]
        activity = [_of_file(one.activity_path) for one in recording.tracks if one.activity_path]
        video = _of_video(dataset, recording)
        return digest_of([recording, sound, video, activity, dataset.summary.frame_size])

    return digest


def _of_video(dataset: Dataset, recording: Recording) -> str:
    if not dataset.summary.packed:
        return digest_of([_of_file(path) for path in recording.video_paths])
    pixels = hashlib.sha256()
    for speaker in (one for one in recording.speakers if one.tracks):
        for first in range(0, recording.frames, BLOCK_FRAMES):
            stop = min(first + BLOCK_FRAMES, recording.frames)
            pixels.update(dataset.media.mouth(speaker, first, stop).data)
    return pixels.hexdigest()


def _of_file(path: str) -> str | None:
    try:
        return digest_of_media(path)
    except OSError:
        return None  # the work will name it, if it needs it
