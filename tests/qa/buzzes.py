"""Conversations of buzzes, whose pitch and level are known, and a checker in plain code."""

import re
from random import Random

import numpy as np

from manyvoices.core.clock import SAMPLE_RATE, to_samples
from manyvoices.core.types import Recording, Segment
from manyvoices.media.timeline import Media
from manyvoices.qa.generator import Subject
from manyvoices.simulation.demo.script import TOPICS, draw_sentence, text_of

HERTZ = {"O1": 110, "O2": 220}


class Held(Media):
    def __init__(self, samples):
        super().__init__(0)
        self.samples = samples

    def _samples(self, recording, start, stop):
        return self.samples[start:stop]


def buzz(seconds, hertz, decibels=-20):
    wave = np.arange(to_samples(seconds)) * hertz / SAMPLE_RATE % 1 - 0.5
    return (wave / wave.std() * 10 ** (decibels / 20)).astype(np.float32)


def voiced(name, segments, levels=None, language="en", unlabelled=()):
    duration = max(segment.end for segment in segments) + 1
    samples = np.random.default_rng(0).normal(0, 1e-3, to_samples(duration)).astype(np.float32)
    for number, one in enumerate([*segments, *unlabelled]):
        sound = buzz(one.end - one.start, HERTZ[one.speaker], levels[number] if levels else -20)
        samples[to_samples(one.start) :][: len(sound)] += sound
    return Subject(Recording(name, duration, (), (), tuple(segments)), Held(samples), language)


def conversation(number, prefix="English_British", language="en"):
    rng, now, segments = Random(number), 1.0, []
    words = np.random.default_rng(number)
    for _ in range(8):
        end = round(now + rng.uniform(1.0, 2.0), 2)
        text = text_of(draw_sentence(TOPICS[number % len(TOPICS)], "train", words))
        segments.append(Segment(rng.choice(list(HERTZ)), now, end, text))
        now = round(end + rng.uniform(0.2, 1.5), 2)
    levels = [rng.uniform(-28, -16) for _ in segments]
    return voiced(f"{prefix}_{number}", segments, levels, language)


def right_options(question, subject, hertz_of):
    """Which options are right, from the English text, the labels and the samples alone."""
    segments, samples = subject.recording.transcript, subject.samples()
    speakers = sorted({segment.speaker for segment in segments})

    def times(text):
        return [float(time) for time in re.findall(r"\d+\.\d+", re.sub("“.*?”", "", text))]

    def quote(text):
        return re.search("“(.*?)”", text)[1]

    def at(text):
        [segment] = [one for one in segments if one.start <= times(text)[0] <= one.end]
        return segment

    def saying(text):
        return next((one for one in segments if one.text == quote(text)), None)

    def voice(text):
        if "heard at" in text:
            return at(text).speaker
        pitches = {
            name: np.nanmedian([hertz_of(s) for s in segments if s.speaker == name])
            for name in speakers
        }
        return (max if "higher" in text else min)(pitches, key=pitches.get)

    def power(segment):
        return np.mean(samples[to_samples(segment.start) : to_samples(segment.end)] ** 2)

    def pause(text):
        [time] = times(text)
        assert not any(one.start < time < one.end for one in segments)
        starts = min(one.start for one in segments if one.start >= time)
        return starts - max(one.end for one in segments if one.end <= time)

    def pace(segment):
        return len(re.findall(r"\w", segment.text)) / (segment.end - segment.start)

    def same():
        return len({at(f"{time:.2f}").speaker for time in times(stem)}) == 1

    stem, everything = question.stem, " ".join(segment.text for segment in segments).lower()
    worth = {
        "first": lambda o: -min(one.start for one in segments if one.speaker == voice(o)),
        "most": lambda o: sum(one.end - one.start for one in segments if one.speaker == voice(o)),
        "same_voice": lambda o: ("same" in o) == same(),
        "pitch": lambda o: hertz_of(at(o)),
        "loudness": lambda o: power(at(o)),
        "pace": lambda o: pace(at(o)),
        "pause": pause,
        "word": lambda o: quote(o) in everything,
        "planted": lambda o: quote(o) in everything and quote(o) in stem.lower(),
        "sentence": lambda o: quote(o).lower() in everything,
        "said_at": lambda o: [saying(o).start, saying(o).end] == times(stem),
        "says": lambda o: bool(saying(o)) and saying(o).speaker == voice(stem),
        "who_says": lambda o: voice(o) == saying(stem).speaker,
        "loudest_line": lambda o: power(saying(o)),
    }[question.subtype]
    worths = [worth(option) for option in question.options]
    return [place for place, value in enumerate(worths) if value == max(worths)]
