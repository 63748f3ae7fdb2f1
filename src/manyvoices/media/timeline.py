"""A recording's sound and a speaker's mouth over any range of frames."""

import numpy as np

from manyvoices.core.clock import SAMPLES_PER_FRAME, to_samples
from manyvoices.core.types import AudioPiece, Recording, Speaker
from manyvoices.media.channels import is_mix, mixed
from manyvoices.media.decode import Frames, Samples, read_audio, read_audio_window, read_frames


def recording_audio(recording: Recording) -> Samples:
    """The pieces laid on the timeline: silence where there is none, the earlier where two meet."""
    if is_mix(recording):
        return mixed(recording, 0, recording.frames * SAMPLES_PER_FRAME)
    samples = np.zeros(recording.frames * SAMPLES_PER_FRAME, np.float32)
    filled = 0
    for piece in sorted(recording.audio, key=lambda piece: piece.start):
        start = to_samples(piece.start)
        skip = max(filled - start, 0)
        new = read_audio(piece.path)[skip : max(len(samples) - start, 0)]
        if len(new):
            filled = start + skip + len(new)
            samples[start + skip : filled] = new
    return samples


class Media:
    """Decodes files when asked. `first` and `stop` count video frames, for audio too."""

    def __init__(self, frame_size: int) -> None:
        self.frame_size = frame_size

    def audio(self, recording: Recording, first: int, stop: int) -> Samples:
        held = self._samples(recording, first * SAMPLES_PER_FRAME, stop * SAMPLES_PER_FRAME)
        samples = np.zeros((stop - first) * SAMPLES_PER_FRAME, np.float32)
        samples[: len(held)] = held
        return samples

    def mouth(self, speaker: Speaker, first: int, stop: int) -> Frames:
        """Black where tracking lost the face. Where tracks overlap, the earlier one wins."""
        frames = np.zeros((stop - first, self.frame_size, self.frame_size), np.uint8)
        for track in sorted(speaker.tracks, key=lambda track: track.first)[::-1]:
            begin, end = max(first, track.first), min(stop, track.stop)
            if begin < end:
                held = self._frames(track.path, begin - track.first, end - track.first)
                frames[begin - first : begin - first + len(held)] = held
        return frames

    def _samples(self, recording: Recording, start: int, stop: int) -> Samples:
        if is_mix(recording):
            return mixed(recording, start, stop)
        match recording.audio:
            case (AudioPiece(path, 0),) if (
                window := read_audio_window(path, start, stop)
            ) is not None:
                return window
        return recording_audio(recording)[start:stop]

    def _frames(self, path: str, first: int, stop: int) -> Frames:
        return read_frames(path, self.frame_size, first, stop)


class RecordingMedia(Media):
    """One recording's media, with its sound decoded once for all speakers."""

    def __init__(self, recording: Recording, frame_size: int) -> None:
        super().__init__(frame_size)
        self.samples = recording_audio(recording)

    def _samples(self, recording: Recording, start: int, stop: int) -> Samples:
        return self.samples[start:stop]
