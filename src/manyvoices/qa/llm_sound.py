"""Recordings as MP3, the one compressed format that every audio endpoint takes."""

import hashlib
import io
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import av
import numpy as np

from manyvoices.core.clock import SAMPLE_RATE
from manyvoices.core.errors import InputError, some_of
from manyvoices.core.progress import cores, in_threads
from manyvoices.media.decode import Samples
from manyvoices.media.encode import BLOCK_SAMPLES
from manyvoices.qa.generator import Subject

FAST_SEARCH = {"compression_level": "7"}  # half the time of LAME's default


def request_megabytes(seconds: float, kbps: int) -> float:
    return seconds * kbps / 8000 * 4 / 3  # base64 adds a third


def to_mp3(samples: Samples, kbps: int) -> bytes:
    buffer = io.BytesIO()
    with av.open(buffer, "w", "mp3") as file:
        audio = file.add_stream("libmp3lame", SAMPLE_RATE, FAST_SEARCH, layout="mono")
        assert isinstance(audio, av.AudioStream)
        audio.bit_rate = kbps * 1000
        for block in np.array_split(samples, len(samples) // BLOCK_SAMPLES + 1):
            frame = av.AudioFrame.from_ndarray(np.clip(block, -1, 1)[None], "fltp", "mono")
            frame.sample_rate = SAMPLE_RATE
            file.mux(audio.encode(frame))
        file.mux(audio.encode(None))
    return buffer.getvalue()


class Encoder:
    """Holds raw audio for one recording a core, and the MP3s of the last `keep` recordings.

    A recording's calls start one after another, so they share one encoding.
    """

    def __init__(self, kbps: int, keep: int) -> None:
        self.kbps, self.keep = kbps, keep
        self._pool = ThreadPoolExecutor(cores())
        self._recent: dict[str, Future[bytes]] = {}
        self._lock = threading.Lock()

    def sounds(self, subjects: Sequence[Subject]) -> list["RecordingSound"]:
        """Reads every recording, so a damaged one is found before anything is paid for."""

        def sound(subject: Subject) -> RecordingSound:
            samples = subject.samples()
            if not samples.any():  # a model would make up what it is asked to hear
                files = some_of(piece.path for piece in subject.recording.audio)
                raise InputError(f"{subject.recording.id} has no sound. Restore or remove {files}.")
            identity = f"{hashlib.sha256(samples.data).hexdigest()} {self.kbps}"
            return RecordingSound(subject, self, identity, subject.recording.duration)

        return list(in_threads(sound, subjects, "Reading recordings"))

    def mp3(self, sound: "RecordingSound") -> bytes:
        with self._lock:
            encoded = self._recent.get(sound.identity) or self._pool.submit(
                lambda: to_mp3(sound.subject.samples(), self.kbps)
            )
            self._recent[sound.identity] = encoded
            if len(self._recent) > self.keep:
                del self._recent[next(iter(self._recent))]
        return encoded.result()


@dataclass(frozen=True)
class RecordingSound:
    subject: Subject
    encoder: Encoder
    identity: str
    seconds: float

    def mp3(self) -> bytes:
        return self.encoder.mp3(self)
