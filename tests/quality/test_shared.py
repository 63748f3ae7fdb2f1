"""The leak guard's two fast searches against plain ones."""

import re
from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from manyvoices.core.tokens import UNSPACED, character_tokens
from manyvoices.core.types import Recording, Segment, Span, Speaker
from manyvoices.quality import shared_sound
from manyvoices.quality.fingerprint import PRINT, TICK_SECONDS
from manyvoices.quality.shared_sound import COMMON_CODE, MIN_HITS, MIN_SECONDS, SoundIndex
from manyvoices.quality.shared_words import WordIndex


def prints_of(codes):
    rows = [(code, n, tick) for n, own in enumerate(codes) for tick, code in enumerate(own)]
    return np.array(rows, PRINT)


def plain_sound(ours, theirs):
    places = defaultdict(list)
    for code, recording, tick in theirs.tolist():
        places[code].append((recording, tick))
    ticks = defaultdict(list)
    for code, recording, tick in ours.tolist():
        for other, there in places[code] if len(places[code]) <= COMMON_CODE else ():
            for phase in (0, 1):
                ticks[recording, other, phase, (tick - there + phase) // 2].append(tick)
    found = Counter()
    for key, own in ticks.items():
        seconds = (max(own) - min(own)) * TICK_SECONDS
        if len(own) >= MIN_HITS and seconds >= MIN_SECONDS:
            found[key[:2]] = max(found[key[:2]], seconds)
    return [(*pair, seconds) for pair, seconds in sorted(found.items())]


@pytest.mark.parametrize("codes", [24, 30, 60, 120, 2**32])
def test_shared_sound_is_that_of_a_plain_search_wherever_chunks_end(codes, tmp_path, monkeypatch):
    rng = np.random.default_rng(codes)
    ours, theirs = rng.integers(codes, size=(5, 150)), rng.integers(codes, size=(3, 150))
    ours[1, 10:70], ours[4, 90:150] = theirs[2, 80:140], theirs[0, :60]
    ours, theirs = prints_of(ours), prints_of(theirs)
    expected = plain_sound(ours, theirs)
    assert expected
    ours.tofile(tmp_path / "prints")
    for chunk in (40, 190, 10_000):
        monkeypatch.setattr(shared_sound, "CHUNK", chunk)
        assert SoundIndex(theirs).shared(shared_sound.chunks_of(tmp_path / "prints")) == expected


def test_silence_shares_nothing():
    some, none = prints_of([range(99)]), prints_of([])
    assert SoundIndex(none).shared([some]) == SoundIndex(some).shared([none]) == []


def saying(text):
    return Recording("r", 1, (), (Speaker("a", Span(0, 1)),), (Segment("a", 0, 1, text),))


def plain_runs(text):
    tokens = character_tokens(" ".join(re.findall(r"\w+", text.lower())))
    length = 60 if 2 * len(re.findall(f"[{UNSPACED}]", text)) > len(tokens) else 20
    runs = (tokens[start : start + length] for start in range(len(tokens) - length + 1))
    return {" ".join(run) for run in runs if len(set(run)) > 10}


@given(
    st.integers(0, 999), st.booleans(), st.integers(0, 70), st.integers(-2, 2), st.integers(0, 9)
)
def test_shared_words_are_those_of_a_plain_search(seed, unspaced, before, surplus, after):
    rng = np.random.default_rng(seed)
    alphabet = [chr(0x3041 + n) if unspaced else f"Word{n}, " for n in range(rng.integers(9, 30))]
    theirs = [rng.choice(alphabet, 100).tolist() for _ in range(2)]
    copied = theirs[seed % 2][seed % 30 :][: (60 if unspaced else 20) + surplus]
    ours = "".join([*rng.choice(alphabet, before), *copied, *rng.choice(alphabet, after)])
    index, said = WordIndex(), {}
    for number, text in enumerate(map("".join, theirs)):
        index.add(number, saying(text))
        said |= dict.fromkeys(plain_runs(text), number)
    assert index.shared(saying(ours)) == sorted({said[run] for run in plain_runs(ours) & set(said)})
