"""A user's own conversations, described by the real Lhotse."""

import numpy as np
import soundfile
from lhotse import Recording, RecordingSet, SupervisionSegment, SupervisionSet
from lhotse.audio import AudioSource

SENTENCES = {
    "German": "Wir treffen uns morgen früh am Bahnhof und fahren dann zusammen in die Berge",
    "fr": "Nous nous retrouvons demain matin à la gare pour partir ensemble à la montagne",
}


def buzz(seconds, rate, channels, seed):
    """(samples, channels), each a voice of its own with nothing above 4 kHz."""
    rng, times = np.random.default_rng(seed), np.arange(round(seconds * rate)) / rate
    knots = np.linspace(0, seconds, round(8 * seconds))
    pitches = (np.interp(times, knots, rng.uniform(100, 300, len(knots))) for _ in range(channels))
    phases = np.stack([2 * np.pi * np.cumsum(pitch) / rate for pitch in pitches], axis=1)
    return 0.1 * sum(np.sin(harmonic * phases) / harmonic for harmonic in range(1, 9))


def sound(path, seconds=6, rate=16_000, channels=1, seed=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, buzz(seconds, rate, channels, seed), rate)
    return path


def turns(name, speakers=3, language="German", channel=0):
    words = SENTENCES[language].split()
    return [
        SupervisionSegment(
            f"{name}-{number}",
            name,
            start=0.5 + 1.5 * number,
            duration=1.2,
            channel=channel,
            text=" ".join(words[4 * number :][:4]),
            speaker=f"person {number}",
            language=language,
        )
        for number in range(speakers)
    ]


def write_split(folder, seed=0, suffix=".jsonl.gz"):
    """A mono file, a stereo one at 44.1 kHz, and a meeting with a file for each headset."""
    names = [f"{kind} {seed}" for kind in ("call", "French_stereo", "meeting")]
    mono = sound(folder / "audio/mono.wav", seed=[seed, 0])
    stereo = sound(folder / "audio/stereo.flac", 6, 44_100, 2, [seed, 1])
    headsets = [
        AudioSource("file", [n], str(sound(folder / f"audio/h{n}.wav", seed=[seed, 2 + n])))
        for n in range(3)
    ]
    recordings = RecordingSet.from_recordings(
        [
            Recording.from_file(mono, names[0]),
            Recording.from_file(stereo, names[1]),
            Recording(names[2], headsets, 16_000, 96_000, 6.0),
        ]
    )
    supervisions = SupervisionSet.from_segments(
        turns(names[0], 1) + turns(names[1], 2, "fr", [0, 1]) + turns(names[2], channel=[0, 1, 2])
    )
    recordings.to_file(folder / f"recordings{suffix}")
    supervisions.to_file(folder / f"supervisions{suffix}")
    return recordings, supervisions
