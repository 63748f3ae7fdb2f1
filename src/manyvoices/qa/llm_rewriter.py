"""Questions translated, or given longer options, by a language model."""

import functools
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean
from typing import Any

import dspy

from manyvoices.core.errors import some_of
from manyvoices.core.questions import Question
from manyvoices.llm.adapter import InvalidReplyError, Signature, with_outputs
from manyvoices.llm.calls import Call, Failure
from manyvoices.llm.client import LlmClient
from manyvoices.qa.citations import citations, survive
from manyvoices.qa.generator import Rewrite
from manyvoices.qa.llm_checks import option_fault
from manyvoices.qa.llm_params import LlmRewriterParams
from manyvoices.qa.talk import plain

log = logging.getLogger(__name__)
MARKER = re.compile(r"\{\{\d+\}\}")
UNIT_IN_WORDS = re.compile(r"sec|秒|초")
NUMBER = re.compile(r"[\d:.]+")
# The right option stands out if it differs from every other by this share and this many characters.
STANDS_OUT_SHARE, STANDS_OUT_CHARS = 0.2, 8


class Reword(dspy.Signature):  # type: ignore[misc]
    """Write a single-choice question about a recording anew, in the given language. The question
    and each option must keep their meaning, so that whichever option was right stays the only right
    one: add no fact, and move nothing from one option to another. Make the options alike in length
    and detail, and give them no letters. A marker such as {{1}} stands for a time or for quoted
    speech. Keep each marker, as it is, in the text that it is in."""

    language: str = dspy.InputField(desc="the ISO 639-1 code of the language to write in")
    option_characters: int | None = dspy.InputField(
        desc="the length for each option, counting what its markers stand for; null for any length"
    )
    original: dict[str, str] = dspy.InputField(desc="the question and its options")
    markers: dict[str, str] = dspy.InputField(desc="what each marker stands for")
    stem: str = dspy.OutputField(desc="the question, written anew")


class LlmRewriter:
    """The model is not told which option is right, so it cannot favour it.

    Traces go to the MLflow experiment `track`, or nowhere. `cache` defaults to the project's.
    """

    def __init__(
        self, params: LlmRewriterParams, cache: Path | None = None, track: str | None = None
    ) -> None:
        self.params = params
        self.name = f"llm:{params.llm.model}"
        self.client = LlmClient(params.llm, cache, track, params.cost)

    def rewrite(self, requests: Sequence[Rewrite]) -> list[Question | None]:
        """None where no reply passed the checks. A failing endpoint is an error instead."""
        outcomes = self.client.outcomes([self._call(one) for one in requests], "Rewording")
        failures = [outcome for outcome in outcomes if isinstance(outcome, Failure)]
        self.client.require_none([f for f in failures if not f.answered], len(requests))
        if failures:
            log.warning("Not reworded: %s.", some_of(f"{f.name} ({f.cause})" for f in failures))
        return [None if isinstance(outcome, Failure) else outcome for outcome in outcomes]

    def _call(self, request: Rewrite) -> Call[Question]:
        question = request.question
        markers: dict[str, str] = {}
        texts = zip(_fields(len(question.options)), (question.stem, *question.options), strict=True)
        masked = {field: _masked(text, markers) for field, text in texts}

        def read(reply: dict[str, Any]) -> Question:
            for field, text in masked.items():
                due = sorted(MARKER.findall(text))
                if sorted(MARKER.findall(reply[field])) != due:
                    raise InvalidReplyError(f"{field} must hold exactly these markers: {due}")
            stem, *options = (
                MARKER.sub(lambda found: markers[found[0]], reply[field].strip())
                for field in masked
            )
            written = replace(question, stem=stem, options=tuple(options))
            if fault := self._fault(request, written):
                raise InvalidReplyError(fault)
            return written

        inputs = {
            "language": request.language,
            "option_characters": request.option_chars,
            "original": masked,
            "markers": markers,
        }
        name = f"{question.recording} {question.id} in {request.language}"
        return Call(name, _reword(len(question.options)), inputs, read, request.sample)

    def _fault(self, request: Rewrite, written: Question) -> str | None:
        before, wanted = request.question, request.option_chars
        if fault := option_fault(written):
            return fault.replace("_", " ")
        if not survive(before, written):
            return "a time was added or changed"
        if before.language not in (None, request.language) and written.stem == before.stem:
            return "the question is not translated"
        places = {plain(option): place for place, option in enumerate(before.options)}
        if any(places.get(plain(new), at) != at for at, new in enumerate(written.options)):
            return "the options changed places"
        lengths = [len(option) for option in written.options]
        if wanted and abs(mean(lengths) - wanted) > self.params.length_tolerance * wanted:
            return f"the options have {lengths} characters, and each should have about {wanted}"
        if written.answer is not None and _stands_out(lengths, written.answer):
            return f"the options have {lengths} characters, and should be alike in length"
        return None


def _stands_out(lengths: list[int], answer: int) -> bool:
    right, others = lengths[answer], lengths[:answer] + lengths[answer + 1 :]
    gap = max(right - max(others), min(others) - right)
    return gap > max(STANDS_OUT_CHARS, STANDS_OUT_SHARE * mean(others))


def _masked(text: str, markers: dict[str, str]) -> str:
    """`text` with markers for what must not change. Adds what they stand for to `markers`."""
    pieces, done = [], 0
    for start, end in sorted(_protected(text), key=lambda span: (span[0], -span[1])):
        if start >= done:
            marker = f"{{{{{len(markers) + 1}}}}}"
            markers[marker] = text[start:end]
            pieces += [text[done:start], marker]
            done = end
    return "".join(pieces) + text[done:]


def _protected(text: str) -> Iterator[tuple[int, int]]:
    yield from (found.span() for found in MARKER.finditer(text))  # text that looks like a marker
    for cited in citations(text):
        if cited.kind == "time" and UNIT_IN_WORDS.search(text, cited.start, cited.end):
            # The unit is a word to translate.
            yield from (found.span() for found in NUMBER.finditer(text, cited.start, cited.end))
        else:
            yield cited.start, cited.end


def _fields(options: int) -> list[str]:
    return ["stem", *(f"option_{number}" for number in range(1, options + 1))]


@functools.cache
def _reword(options: int) -> Signature:
    option = dspy.OutputField(desc="that option, written anew")
    return with_outputs(Reword, dict.fromkeys(_fields(options)[1:], (str, option)))
