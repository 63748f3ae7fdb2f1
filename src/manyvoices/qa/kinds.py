"""The kinds of measured question. Each draws one at random, or none where the margin is unclear.

Every kind draws its options alike and only then finds out, or picks, which is right, so that their
text gives nothing away. Moments are points, since the length of a span would hint at pace.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import log
from random import Random
from typing import TypeVar

from manyvoices.core.questions import Meaning, Term
from manyvoices.qa.generator import ACOUSTIC, JOINT, SEMANTIC
from manyvoices.qa.pool_params import MarginParams
from manyvoices.qa.talk import Heard, Line, Script, Talk, plain

T = TypeVar("T")

OPTIONS = 4  # the most that the challenge has
KEYWORDS, KEYWORD_CHARS = 12, range(4, 25)
COMMON_SHARE = 0.4  # a word that more of the recordings use tells none apart
TRIES = 12  # at finding other recordings that share no keyword with this one

Drawn = tuple[Sequence[Term], Sequence[Term]] | None  # the slots, and the options, right one first


class Corpus:
    """The scripts in one language, which lend each other wrong options."""

    def __init__(self, scripts: Sequence[Script]) -> None:
        users = Counter(word for script in scripts for word in script.words)
        most = max(1, COMMON_SHARE * len(scripts))
        self.keywords: dict[Script, list[str]] = {}
        self.remarks: dict[Script, list[tuple[str, Line]]] = {}  # quotable, each with a keyword
        for script in scripts:
            telling = [
                word
                for word, _ in script.words.most_common()
                if users[word] <= most and len(word) in KEYWORD_CHARS and not word.isdigit()
            ]
            self.keywords[script] = telling[:KEYWORDS]
            rank = {word: place for place, word in enumerate(telling)}
            self.remarks[script] = [
                (min(found, key=rank.__getitem__), line)
                for line in script.lines
                if line.quote and (found := [w for w in plain(line.quote).split() if w in rank])
            ]
        self.scripts = list(scripts)


class Asker:
    def __init__(self, talk: Talk, corpus: Corpus, margins: MarginParams, rng: Random) -> None:
        self.talk, self.corpus, self.margins, self.rng = talk, corpus, margins, rng
        self.pitched = talk.by_pitch(margins.semitones)
        self.quotable = [heard for heard in talk.lines if heard.line.quote]
        self.by_speaker = {
            speaker: lines
            for speaker in talk.seconds
            if (lines := [heard for heard in talk.lines if heard.speaker == speaker])
        }

    def ask(self, kind: "Kind") -> Meaning | None:
        """The right option comes first."""
        drawn = kind.draw(self)
        if not drawn or not 2 <= len(drawn[1]) == len(set(drawn[1])):
            return None
        return Meaning(kind.name, tuple(drawn[0]), tuple(drawn[1]))

    def first(self) -> Drawn:
        opening, *rest = self.talk.script.segments
        reply = next((segment for segment in rest if segment.speaker != opening.speaker), None)
        if not reply or reply.start - opening.start < self.margins.seconds:
            return None
        # Whoever is named by a moment before the reply is the likelier to have begun.
        voices = self._voices(opening.speaker, lambda heard: heard.moment > reply.end)
        return ((), voices) if self.talk.starts_quietly else None

    def most(self) -> Drawn:
        ranked = sorted(self.talk.seconds.items(), key=lambda item: -item[1])
        if len(ranked) < 2 or ranked[0][1] < self.margins.ratio * ranked[1][1]:
            return None
        return (), self._voices(ranked[0][0], lambda _: True)

    def same_voice(self) -> Drawn:
        lines = self.talk.lines
        if not lines:
            return None
        place = self.rng.randrange(len(lines))
        apart = lines[: max(place - 1, 0)] + lines[place + 2 :]  # neighbours mostly differ
        partners = {
            ("same",): [heard for heard in apart if heard.speaker == lines[place].speaker],
            ("different",): [heard for heard in apart if heard.speaker != lines[place].speaker],
        }
        if not all(partners.values()):
            return None
        verdicts = self.rng.sample(list(partners), 2)
        moments = sorted((lines[place].moment, self.rng.choice(partners[verdicts[0]]).moment))
        return [_moment(one) for one in moments], verdicts

    def pitch(self) -> Drawn:
        scored = [(one.pitch, _moment(one.moment)) for one in self.talk.lines if one.pitch]
        return self._greatest(scored, self.margins.semitones)

    def loudness(self) -> Drawn:
        scored = [(one.level, _moment(one.moment)) for one in self.talk.lines]
        return self._greatest(scored, self.margins.decibels)

    def pace(self) -> Drawn:
        scored = [(log(one.pace), _moment(one.moment)) for one in self.talk.lines if one.pace]
        return self._greatest(scored, log(self.margins.ratio))

    def pause(self) -> Drawn:
        scored = [(g.end - g.start, _moment((g.start + g.end) / 2)) for g in self.talk.pauses]
        return self._greatest(scored, self.margins.seconds)

    def word(self) -> Drawn:
        def offer(script: Script) -> list[tuple[str, Term]]:
            return [(word, ("word", word)) for word in self._some(self.corpus.keywords[script], 1)]

        return (), self._from_recordings(offer)

    def sentence(self) -> Drawn:
        def offer(script: Script) -> list[tuple[str, Term]]:
            return [(key, _quote(line)) for key, line in self._some(self.corpus.remarks[script], 1)]

        return (), self._from_recordings(offer)

    def said_at(self) -> Drawn:
        """Among lines of about one duration, which the span would otherwise tell apart."""
        lines = sorted(
            (heard.line for heard in self.quotable), key=lambda line: len(line.segment.text)
        )
        start = self.rng.randrange(max(len(lines) - OPTIONS, 0) + 1)
        drawn = self._some(lines[start : start + OPTIONS], OPTIONS)
        if not drawn:
            return None
        span = ("span", f"{drawn[0].segment.start:.2f}", f"{drawn[0].segment.end:.2f}")
        return [span], [_quote(line) for line in drawn]

    def says(self) -> Drawn:
        """A line from each of two speakers here, and the same from another recording."""
        chosen: list[Line] = []

        def offer(script: Script) -> list[tuple[str, Term]]:
            remarks = self._some(self.corpus.remarks[script], 2 * OPTIONS)
            pair = list({line.segment.speaker: (key, line) for key, line in remarks}.values())[:2]
            if script is self.talk.script:
                chosen.extend(line for _, line in pair)
            return [(key, _quote(line)) for key, line in pair] if len(pair) == 2 else []

        options = self._from_recordings(offer)
        if not options:
            return None
        voice = self._voice(chosen[0].segment.speaker, lambda heard: heard.line not in chosen)
        return ([voice], options) if voice else None

    def who_says(self) -> Drawn:
        if not self.quotable:
            return None
        said = self.rng.choice(self.quotable)
        return [_quote(said.line)], self._voices(said.speaker, lambda heard: heard is not said)

    def loudest_line(self) -> Drawn:
        scored = [(heard.level, _quote(heard.line)) for heard in self.quotable]
        return self._greatest(scored, self.margins.decibels)

    def planted(self) -> Drawn:
        """Its stem quotes a line that holds the right word."""
        _, options = self.word() or ((), ())
        lines = [heard.line for heard in self.quotable]
        giving = [one for one in lines if options and options[0][1] in plain(one.segment.text)]
        return ([_quote(self.rng.choice(giving))], options) if giving else None

    def _some(self, items: Sequence[T], count: int) -> list[T]:
        return self.rng.sample(items, min(count, len(items)))

    def _greatest(self, scored: Sequence[tuple[float, Term]], margin: float) -> Drawn:
        ranked = sorted(self._some(scored, self.rng.randint(2, OPTIONS)), reverse=True)
        if len(ranked) < 2 or ranked[0][0] - ranked[1][0] < margin:
            return None
        return (), [term for _, term in ranked]

    def _voice(self, speaker: str, may_cite: Callable[[Heard], bool]) -> Term | None:
        """A name that a listener can resolve, unlike the label O1."""
        if self.pitched:
            return (self.pitched[speaker],)
        lines = self._some(list(filter(may_cite, self.by_speaker.get(speaker, ()))), 1)
        return ("voice_at", _moment(lines[0].moment)[1]) if lines else None

    def _voices(self, right: str, may_cite: Callable[[Heard], bool]) -> list[Term]:
        named = {speaker: self._voice(speaker, may_cite) for speaker in self.talk.seconds}
        if not (answer := named.pop(right)):
            return []
        return [answer, *self._some([term for term in named.values() if term], OPTIONS - 1)]

    def _from_recordings(self, offer: Callable[[Script], list[tuple[str, Term]]]) -> list[Term]:
        """Options that this recording offers, then those of others, each with its keyword.

        No recording may hold another's keywords, even inside a word. That keeps wrong options
        wrong, and keeps the right one from being the odd one out.
        """
        own = self.talk.script
        offers = {own: offer(own)}
        for script in self._some(self.corpus.scripts, TRIES) if offers[own] else ():
            if script in offers or sum(map(len, offers.values())) >= OPTIONS:
                continue
            new = offer(script)
            if not any(
                any(key in other.text for key, _ in new)
                or any(key in script.text for key, _ in old)
                for other, old in offers.items()
            ):
                offers |= {script: new} if new else {}
        return [term for offered in offers.values() for _, term in offered]


def _moment(seconds: float) -> Term:
    return "moment", f"{seconds:.1f}"


def _quote(line: Line) -> Term:
    return "line", line.quote or ""


@dataclass(frozen=True)
class Kind:
    draw: Callable[[Asker], Drawn]
    category: str
    difficulty: str

    @property
    def name(self) -> str:
        return self.draw.__name__


# Semantic questions need the words alone, acoustic ones no words, and joint ones both.
KINDS = (
    Kind(Asker.first, ACOUSTIC, "Easy"),
    Kind(Asker.most, ACOUSTIC, "Medium"),
    Kind(Asker.same_voice, ACOUSTIC, "Medium"),
    Kind(Asker.pitch, ACOUSTIC, "Medium"),
    Kind(Asker.loudness, ACOUSTIC, "Medium"),
    Kind(Asker.pace, ACOUSTIC, "Hard"),
    Kind(Asker.pause, ACOUSTIC, "Hard"),
    Kind(Asker.word, SEMANTIC, "Easy"),
    Kind(Asker.sentence, SEMANTIC, "Easy"),
    Kind(Asker.said_at, JOINT, "Hard"),
    Kind(Asker.says, JOINT, "Medium"),
    Kind(Asker.who_says, JOINT, "Medium"),
    Kind(Asker.loudest_line, JOINT, "Hard"),
)
PLANTED = Kind(Asker.planted, SEMANTIC, "Easy")
