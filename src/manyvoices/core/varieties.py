"""MLC-SLM's 21 varieties of language. A recording's id starts with the name of its variety."""

import re
from collections.abc import Sequence
from itertools import pairwise

from manyvoices.core.types import Recording

LANGUAGES = {  # variety: ISO 639-1
    "English_American": "en",
    "English_Australian": "en",
    "English_British": "en",
    "English_Filipino": "en",
    "English_Indian": "en",
    "French": "fr",
    "French_Canada": "fr",
    "German": "de",
    "Italian": "it",
    "Japanese": "ja",
    "Korean": "ko",
    "Portuguese": "pt",
    "Portuguese_Brazil": "pt",
    "Russian": "ru",
    "Spanish": "es",
    "Spanish_Mexico": "es",
    "Tagalog": "tl",
    "Thai": "th",
    "Turkish": "tr",
    "Urdu": "ur",
    "Vietnamese": "vi",
}
VARIETIES = tuple(LANGUAGES)
SCORED_BY_CHARACTER = frozenset({"Japanese", "Korean", "Thai"})


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


# English/British, English_British, Eng_British or British; French(Canada) or French_Canada.
_SPELLINGS = {
    _letters(variety.replace("English", english)): variety
    for variety in VARIETIES
    for english in ("English", "Eng", "")
}


def variety_in(folders: Sequence[str]) -> str | None:
    """The innermost that a folder's name spells, alone or after its parent's. The first of
    `folders` counts only as a parent."""
    pairs = reversed(list(pairwise(map(_letters, folders))))
    spelt = (name for outer, inner in pairs for name in (outer + inner, inner) if inner)
    return next((_SPELLINGS[name] for name in spelt if name in _SPELLINGS), None)


def id_from(variety: str | None, parts: Sequence[str]) -> str:
    """A recording's id, from its file's stem and any folders that tell it from others."""
    name = "_".join("_".join(parts).split())  # STM cannot hold a space
    return name if variety in (None, variety_of(name)) else f"{variety}_{name}"


def variety_of(recording_id: str) -> str | None:
    """The longest that fits, or Canadian French would pass for French. None outside the corpus."""
    fitting = (variety for variety in VARIETIES if recording_id.startswith(f"{variety}_"))
    return max(fitting, key=len, default=None)


def language_of(recording_id: str) -> str | None:
    return LANGUAGES.get(variety_of(recording_id) or "")


def spoken_in(recording: Recording) -> str | None:
    return recording.language or language_of(recording.id)
