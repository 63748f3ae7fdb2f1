"""One reply as it is written: always well formed, in order, and in the tokens of training."""

import re

from manyvoices.core.types import Segment
from manyvoices.longform.backbone import Reply
from manyvoices.longform.loops import loop_at_end, segment_loop_at_end
from manyvoices.longform.vibevoice import grammar
from manyvoices.longform.vibevoice.segments import parse
from manyvoices.longform.vibevoice.vocabulary import Vocabulary

TIMES = re.compile(rb'([\d.]+),"End":(?:([\d.]+),)?')
SEGMENT_OPENING = b'{"Start":'


class Draft:
    """`tokens` is what the model should have read. Its end is rewritten when a time is mended, or
    when the model spelt something in other tokens than the tokenizer would."""

    def __init__(self, vocabulary: Vocabulary, seconds: float, budget: int) -> None:
        self.vocabulary, self.seconds, self.budget = vocabulary, seconds, budget
        self.tokens: list[int] = []
        self.state = grammar.OPEN
        self.segments: list[Segment] = []
        self.looped = False
        # The open segment, from its first digit, where every tokenizer starts a new token.
        self._text = b""
        self._first_token = 0
        self._starts = [0.0]
        self._write_fixed()

    @property
    def ended(self) -> bool:
        return self.state == grammar.DONE or self.looped or len(self.tokens) >= self.budget

    @property
    def settled(self) -> int:
        """How many tokens can no longer change."""
        return self._first_token

    def add(self, token: int) -> None:
        self.tokens.append(token)
        self._write(self.vocabulary.spelling[token])
        said = self.tokens[self._first_token :]
        if self.state == grammar.CONTENT and (keep := loop_at_end(said)) is not None:
            self._text = b"".join(self.vocabulary.spelling[token] for token in said[:keep])
            self.looped = True
        else:
            self._write_fixed()

    def reply(self) -> Reply:
        cut_off = self._parsed(self._text + b'"}') if self.state == grammar.CONTENT else ()
        return Reply(
            tuple(self.segments),
            finished=self.state == grammar.DONE and not self.looped,
            looped=self.looped,
            remnant=cut_off[0] if cut_off else None,
        )

    def _write_fixed(self) -> None:
        fixed = self.vocabulary.fixed(self.state)
        self._write(fixed)
        if fixed or self.state == grammar.START:
            self._text = self._in_order(self._text)
            self.tokens[self._first_token :] = self.vocabulary.encode(_decoded(self._text))
        if self.state == grammar.START:
            self._text, self._first_token = b"", len(self.tokens)

    def _write(self, text: bytes) -> None:
        for byte in text:
            self.state = grammar.MOVES[self.state][byte]
            self._text += bytes([byte])
            if self.state == grammar.BETWEEN:
                self._close_segment()

    def _in_order(self, text: bytes) -> bytes:
        """Move a time that is out of order, or past the clip, to the nearest that is not.

        Banning digits instead would turn an early 99.5 into 990, and skip all speech between.
        """
        if not (times := TIMES.match(text)):
            return text
        last = round(float(self.seconds), 2)
        start = min(max(float(times[1]), self._starts[-1]), last)
        mended = [start, min(max(float(times[2]), start), last)] if times[2] else [start]
        for group, time in reversed(list(enumerate(mended, 1))):
            if time != float(times[group]):
                text = text[: times.start(group)] + repr(time).encode() + text[times.end(group) :]
        return text

    def _close_segment(self) -> None:
        self._text = self._in_order(self._text)
        self._starts.append(float(self._text.partition(b",")[0]))
        self.segments += self._parsed(self._text)
        if (keep := segment_loop_at_end(self.segments)) is not None:
            self.segments, self.looped = self.segments[:keep], True
        elif loop_at_end(self._starts) is not None:  # time stands still, whatever the words
            self.looped = True

    def _parsed(self, text: bytes) -> tuple[Segment, ...]:
        return parse(_decoded(SEGMENT_OPENING + text), self.seconds)


def _decoded(text: bytes) -> str:
    """Bytes that make no character, such as those of one that was cut off, say nothing."""
    return text.decode(errors="ignore")
