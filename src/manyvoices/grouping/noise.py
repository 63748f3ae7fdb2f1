"""Transcripts spoilt on purpose, to train and to test grouping."""

import zlib
from bisect import bisect_left
from dataclasses import replace

from numpy.random import Generator, default_rng

from manyvoices.core.spans import in_order
from manyvoices.core.types import Recording, Segment
from manyvoices.grouping.talk import cues_by_speaker, is_back_channel, joined, timed_words

SUBSTITUTED, DELETED, INSERTED = 0.5, 0.25, 0.25  # shares of the errors
LEAKED = 0.5  # share of the substitutions that are what someone else is saying just then
LONGEST_LEAK = 4  # words
JITTER_SECONDS = 0.5  # deviation of a cue's start and of its end, at a rate of 1


def spoilt(recording: Recording, rate: float, seed: int, *, passive: bool = False) -> Recording:
    """A copy under a new id, which depends only on the arguments. With `passive`, one speaker of
    each conversation is first reduced to their fillers and back-channels."""
    entropy = [seed, zlib.crc32(recording.id.encode())]
    if passive:
        recording = _with_passive_speakers(recording, default_rng(entropy))
    if rate:
        recording = _with_word_errors(recording, rate, default_rng([*entropy, round(1000 * rate)]))
    return replace(recording, id=f"{recording.id} at {rate:g}{', passive' if passive else ''}")


def _with_word_errors(recording: Recording, rate: float, rng: Generator) -> Recording:
    """Errors as a recogniser of one voice in a mixture makes them, `rate` for each word.

    Insertions are runs of other people's words, from any conversation, at the time they were said.
    """
    talk = cues_by_speaker(recording)
    words = {speaker: [timed_words(cue) for cue in cues] for speaker, cues in talk.items()}
    spoken = [cue for cues in words.values() for cue in cues if cue]
    everything = in_order(word for cue in spoken for word in cue)
    heard: list[Segment] = []
    for speaker, cues in words.items():
        others = [word for word in everything if word.speaker != speaker]
        pieces = [_misheard(cue, rate, others, everything, rng) for cue in cues]
        foreign = [cue for cue in spoken if cue[0].speaker != speaker]
        due = rng.binomial(sum(map(len, cues)), rate * INSERTED) if foreign else 0
        while due:
            cue = foreign[rng.integers(len(foreign))]
            first = rng.integers(len(cue))
            pieces.append(cue[first : first + min(due, int(rng.integers(1, LONGEST_LEAK + 1)))])
            due -= len(pieces[-1])
        heard += (_jittered(speaker, piece, rate, rng) for piece in pieces if piece)
    return replace(recording, transcript=tuple(heard))


def _with_passive_speakers(recording: Recording, rng: Generator) -> Recording:
    talk = cues_by_speaker(recording)
    for conversation in dict.fromkeys(speaker.conversation for speaker in recording.speakers):
        members = [one.name for one in recording.speakers if one.conversation == conversation]
        speaker = members[rng.integers(len(members))]
        words = (word for cue in talk[speaker] for word in timed_words(cue))
        talk[speaker] = list(joined((word for word in words if is_back_channel(word.text)), 0))
    return replace(recording, transcript=tuple(cue for cues in talk.values() for cue in cues))


def _misheard(
    cue: list[Segment],
    rate: float,
    others: list[Segment],
    everything: list[Segment],
    rng: Generator,
) -> list[Segment]:
    heard = []
    for word, lot in zip(cue, rng.random(len(cue)) / rate, strict=True):
        if lot < SUBSTITUTED * LEAKED and others:
            near = bisect_left(others, word.start, hi=len(others) - 1, key=lambda w: w.start)
            heard.append(replace(word, text=others[near].text))
        elif lot < SUBSTITUTED:
            heard.append(replace(word, text=everything[rng.integers(len(everything))].text))
        elif lot >= SUBSTITUTED + DELETED:
            heard.append(word)
    return heard


def _jittered(speaker: str, words: list[Segment], rate: float, rng: Generator) -> Segment:
    early, late = rng.normal(0, rate * JITTER_SECONDS, 2).tolist()
    start = max(words[0].start + early, 0)
    end = max(words[-1].end + late, start + 0.05)
    return Segment(speaker, round(start, 3), round(end, 3), " ".join(w.text for w in words))
