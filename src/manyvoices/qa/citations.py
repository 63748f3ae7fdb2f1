"""The times and the speech that a question cites, which no rewording may change."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from manyvoices.core.questions import Question

_PAIRS = (
    '""',
    "\u201c\u201d",
    "\u201e\u201c",
    "\u201e\u201d",
    "\u201d\u201c",
    "«»",
    "「」",
    "『』",
)
# A single mark opens a quote only outside a word, and an apostrophe inside one does not close it.
_SINGLE = r"(?<![0-9A-Za-z\u00c0-\u04ff])['\u2018]"
_SINGLE += r"(?:[^'\u2018\u2019\n]|(?<=\w)['\u2019](?=[A-Za-z]))+['\u2019]"
_QUOTE = re.compile(
    "|".join(f"{pair[0]}[^{pair}\n]+{pair[1]}" for pair in _PAIRS) + rf"|{_SINGLE}(?![A-Za-z])"
)

# Lookarounds name ASCII, since a time may touch letters of another script, but O1 is a speaker.
_NUMBER = r"[0-9]+(?::[0-5][0-9])*(?:\.[0-9]+)?"
_NUMBERS = re.compile(_NUMBER)
_UNIT = r"(?:\s?(?:(?:seconds?|secs?|s)(?![A-Za-z'\u2019])|秒|초))"
_DASH = r"\s?[-\u2013\u2014~\u301c\uff5e]\s?"
_CANDIDATE = re.compile(
    rf"(?P<open>[\[(\uff08]\s?)?(?<![A-Za-z0-9.]){_NUMBER}"
    rf"(?:{_UNIT}?(?:{_DASH}|(?(open),\s?|(?!))){_NUMBER})?"
    rf"(?P<unit>{_UNIT})?(?(open)\s?[\])\uff09])"
)


@dataclass(frozen=True)
class Citation:
    kind: Literal["time", "quote"]
    start: int  # `text[start:end]` is the citation, with its brackets, unit or quotation marks
    end: int
    content: tuple[str, ...]  # the digits of a time's one or two ends, or the quoted words


def citations(text: str) -> list[Citation]:
    """In order of place. A range in words, such as "from 1.5 to 3.0", is two times.

    A whole number is a time only with a unit, in brackets or in a range.
    """
    quotes = [
        Citation("quote", *found.span(), (found[0][1:-1].strip(),))
        for found in _QUOTE.finditer(text)
    ]
    return sorted([*quotes, *_times(without_quotes(text))], key=lambda cited: cited.start)


def without_quotes(text: str) -> str:
    """`text` with spaces in place of quoted speech."""
    return _QUOTE.sub(lambda found: " " * len(found[0]), text)


def survive(before: Question, after: Question) -> bool:
    """Whether the stem and each option cite the same times and speech as they did.

    Units, brackets and quotation marks may follow the new language; digits and words may not.
    """
    if len(before.options) != len(after.options):
        return False
    pairs = zip((before.stem, *before.options), (after.stem, *after.options), strict=True)
    return all(_kept(old, new) for old, new in pairs)


def _kept(old: str, new: str) -> bool:
    cited = citations(old)
    times = {end for one in cited if one.kind == "time" for end in one.content}
    now = {end for one in _times(without_quotes(new)) for end in one.content}
    # Any number counts as a time kept, since its unit may now be a word of another language.
    return (
        times <= set(_NUMBERS.findall(new))
        and now <= set(_NUMBERS.findall(old))
        and all(one.content[0] in new for one in cited if one.kind == "quote")
    )


def _times(text: str) -> Iterator[Citation]:
    for found in _CANDIDATE.finditer(text):
        ends = tuple(_NUMBERS.findall(found[0]))
        if found["open"] or found["unit"] or len(ends) > 1 or not ends[0].isdigit():
            yield Citation("time", *found.span(), ends)
