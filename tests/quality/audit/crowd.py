"""Recordings that are cheap to make and hard to audit.

They are in MCoRec's layout, but their mouths go straight into a pack, which saves the codecs.
Listeners laugh and nod, scores drift and follow other people's voices, cues are loose and hold
pauses, back-channels may not show, faces are lost for seconds, and some people say next to nothing.
"""

import json
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from manyvoices.core.clock import FRAME_RATE
from manyvoices.core.files import write_json
from manyvoices.core.types import Hypothesis, Segment, Span
from manyvoices.formats.mcorec import write_answers
from manyvoices.media.pack import PackedMedia, PackWriter
from manyvoices.simulation.conversations import Utterance, converse

SIZE = 16
GROUPS = [(2, 2), (2, 3), (2,), (2, 2, 2), (4,), (3, 3)]


class Timing:
    """A talker with turns only. `mouth` is 1 in the frames in which speech shows."""

    def sentence(self, rng):
        shows = np.ones(int(np.clip(rng.lognormal(4.1, 0.6), 25, 300)))
        for _ in range(rng.poisson(len(shows) / 100)):
            pause = rng.integers(len(shows))
            shows[pause : pause + rng.integers(5, 25)] = 0
        return self._said(shows, max(round(shows.sum() / FRAME_RATE * rng.uniform(2, 4)), 1))

    def back_channel(self, rng):
        return self._said(np.full(rng.integers(8, 16), rng.choice([0.0, 1.0])), 1)

    def _said(self, shows, words):
        return Utterance(" ".join(["word"] * words), None, shows, Span(0, len(shows) / FRAME_RATE))


@dataclass
class Crowd:
    split: object
    media: PackedMedia


def write_crowd(folder, count, seed, seconds=60, quiet_share=0.25):
    folder.mkdir(exist_ok=True)
    pack = PackWriter(folder, SIZE)
    for number in range(count):
        rng = np.random.default_rng([seed, number])
        sizes = GROUPS[number % len(GROUPS)]
        _write_recording(folder / f"split/session_{number}", sizes, seconds, quiet_share, pack, rng)
    pack.finish()
    return Crowd(folder / "split", PackedMedia(folder))


def _write_recording(folder, sizes, seconds, quiet_share, pack, rng):
    frames, uem = seconds * FRAME_RATE, Span(rng.uniform(0.3, 2), seconds - 0.3)
    people = [
        (group, turns)
        for group, size in enumerate(sizes)
        for turns in converse([Timing()] * size, uem, rng)
    ]
    if rng.random() < quiet_share:
        asides = [turn for turn in converse([Timing()] * 2, uem, rng)[0] if rng.random() < 0.5]
        people.append((0, [turn for turn in asides if len(turn.utterance.mouth) < 40]))
    talk = np.zeros((len(people), frames))
    for row, (_, turns) in zip(talk, people, strict=True):
        for turn in turns:
            row[turn.first : turn.stop] = turn.utterance.mouth

    metadata, cues, groups = {}, [], {}
    folder.mkdir(parents=True)
    for k, (group, turns) in enumerate(people):
        name = f"spk_{k}"
        laughs = _spells(frames, 3, (15, 60), rng)
        scores = _scores(talk[k], laughs, talk[k - 1], rng)
        mouth = _mouth(talk[k], laughs, rng)
        seen = 1 - _spells(frames, 1.5, (5, 150), rng)
        crops = []
        for first, stop in (
            np.flatnonzero(np.diff(seen, prepend=0, append=0)).reshape(-1, 2).tolist()
        ):
            stem = f"{name}_{first}"
            crop = {
                "crop_metadata": f"{stem}.json",
                "lip": f"{stem}.mp4",
                "asd": f"{stem}_asd.json",
            }
            extent = {"frame_start": first, "frame_end": stop}
            (folder / crop["crop_metadata"]).write_text(json.dumps(extent))
            (folder / crop["asd"]).write_text(
                json.dumps(dict(enumerate(scores[first:stop], first)))
            )
            pack.add_video(str(folder / crop["lip"]), mouth[first:stop])
            crops.append(crop)
        metadata[name] = {"central": {"video": "central_video.mp4", "uem": uem, "crops": crops}}
        groups[name] = group
        for turn in turns:
            early, late = rng.uniform(-0.1, 0.3, 2)
            span = turn.speech
            cues.append(Segment(name, span.start - early, span.end + late, turn.utterance.text))
    write_json(folder / "metadata.json", metadata)
    write_answers(folder / "labels", Hypothesis(tuple(cues), groups))


def _spells(frames, per_minute, lengths, rng):
    on = np.zeros(frames)
    for first in rng.integers(frames, size=rng.poisson(per_minute * frames / FRAME_RATE / 60)):
        on[first : first + rng.integers(*lengths)] = 1
    return on


def _drift(frames, deviation, rng):
    """Smooth noise of unit variance."""
    noise = gaussian_filter1d(rng.standard_normal(frames), deviation)
    return noise / noise.std()


def _scores(talk, laughs, neighbour, rng):
    heard = np.maximum(talk, np.maximum(0.6 * laughs, rng.uniform(0, 0.3) * neighbour))
    level = rng.normal(-2, 0.4) + rng.uniform(2.5, 4.5) * gaussian_filter1d(heard, 4)
    noise = 0.7 * _drift(len(talk), 8, rng) + rng.normal(0, 0.4, len(talk))
    return np.round(level + noise, 1).tolist()


def _mouth(talk, laughs, rng):
    frames = len(talk)
    effort = rng.uniform(0.4, 1) * np.maximum(talk, 0.7 * laughs)
    opening = effort * np.abs(_drift(frames, 1.2, rng)) + 0.15 * np.abs(_drift(frames, 5, rng))
    nods = _spells(frames, 4, (20, 60), rng)
    x, y = (
        (0.5 * _drift(frames, 15, rng) + 0.4 * nods * _drift(frames, 3, rng))[:, None]
        for _ in range(2)
    )
    axis = np.arange(SIZE) - SIZE / 2
    across = np.exp(-(((axis - x) / 4) ** 2)).astype(np.float32)
    down = np.exp(-(((axis - y) / (1 + 1.2 * opening[:, None])) ** 2)).astype(np.float32)
    light = rng.uniform(80, 190) * (1 + 0.03 * _drift(frames, 10, rng)).astype(np.float32)
    picture = light[:, None, None] * (1 - 0.7 * down[:, :, None] * across[:, None, :])
    picture += rng.integers(-1, 2, picture.shape, np.int8)
    return picture.astype(np.uint8)
