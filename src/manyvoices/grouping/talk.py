"""What grouping sees of a recording: each speaker's cues, and the words in them."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from manyvoices.core.spans import in_order
from manyvoices.core.types import Recording, Segment, Transcript

Groups = dict[str, int]  # each speaker's conversation

# Scripts without spaces give one token a character.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff"
# Accents and the vowel signs of Indic scripts, which `re` does not count as parts of a word.
_SIGNS = "".join(c for c in map(chr, range(0x2000)) if unicodedata.category(c).startswith("M"))
_LETTERS = rf"[^\W{_UNSPACED}](?:[^\W{_UNSPACED}]|[{_SIGNS}])*"
_WORD = re.compile(rf"[{_UNSPACED}]|{_LETTERS}(?:['-]{_LETTERS})*")
_MARK = re.compile(r"\[[^\[\]]*\]|<[^<>]*>")  # [laughs], <unk>
_BACK_CHANNEL = re.compile(
    r"[mh][mh-]*|(?:u++[hm]++|[aoe]++h++|e++r++m*+|huh)(?:-?(?:h*+u++h++|oh))?|"  # fillers
    r"a?(?:ha|hehe)(?:h[ae])*+h?|"  # laughter
    r"yeah|yea|yep|yup|yes|no|nope|ok|okay|kay|right|alright|sure|wow|cool|nice|exactly|true"
)
# Common in spoken English, and rare or absent in other languages.
_ENGLISH = re.compile(r"the|and|you|that|that's|it|it's|this|what|have|with|but|they|think|know")
LEAST_ENGLISH_SHARE = 0.02  # of the content words; meetings have about ten times that


def cues_by_speaker(recording: Recording) -> dict[str, list[Segment]]:
    """Every speaker, even a silent one, with their cues in time order."""
    cues: dict[str, list[Segment]] = {speaker.name: [] for speaker in recording.speakers}
    for cue in in_order(recording.transcript or ()):
        cues[cue.speaker].append(cue)
    return cues


def numbered(recording: Recording, labels: Iterable[object]) -> Groups:
    """Conversations numbered by their first member."""
    numbers: dict[object, int] = {}
    pairs = zip(recording.speakers, labels, strict=True)
    return {speaker.name: numbers.setdefault(label, len(numbers)) for speaker, label in pairs}


def tokens(text: str) -> list[str]:
    """Words without case or punctuation, so that labels and a recogniser's output look alike."""
    plain = unicodedata.normalize("NFKC", text).lower().replace("\u2019", "'")
    return _WORD.findall(_MARK.sub(" ", plain))


@lru_cache(maxsize=2**16)
def is_back_channel(word: str) -> bool:
    return bool(_BACK_CHANNEL.fullmatch(word))


def content_words(text: str) -> list[str]:
    """Without fillers and back-channels, whose spelling tells transcribers apart, not topics."""
    return [word for word in tokens(text) if not is_back_channel(word)]


def looks_foreign(text: str) -> bool:
    """Whether it has too few of the commonest English words to be English."""
    words = content_words(text)
    return sum(bool(_ENGLISH.fullmatch(word)) for word in words) < LEAST_ENGLISH_SHARE * len(words)


def timed_words(cue: Segment) -> list[Segment]:
    """The cue's time is shared among its words by their length."""
    words = tokens(cue.text)
    pace = (cue.end - cue.start) / max(sum(len(word) + 1 for word in words), 1)
    timed, start = [], cue.start
    for word in words:
        timed.append(Segment(cue.speaker, start, start := start + pace * (len(word) + 1), word))
    return timed


def joined(cues: Iterable[Segment], pause: float) -> Transcript:
    """One speaker's cues, run together wherever at most `pause` seconds lie between them."""
    runs: list[list[Segment]] = []
    ends: list[float] = []
    for cue in in_order(cues):
        if runs and round(cue.start - ends[-1], 3) <= pause:
            runs[-1].append(cue)
            ends[-1] = max(ends[-1], cue.end)
        else:
            runs.append([cue])
            ends.append(cue.end)
    return tuple(
        Segment(run[0].speaker, run[0].start, end, " ".join(cue.text for cue in run))
        for run, end in zip(runs, ends, strict=True)
    )
