"""The languages of a user's own recordings: as they state them, or else by their words."""

import logging
import re
from collections import Counter
from dataclasses import replace
from functools import cache

from manyvoices.core.errors import some_of
from manyvoices.core.types import Recording
from manyvoices.core.varieties import language_of

log = logging.getLogger(__name__)

# Corpora's names that are not ISO's, and codes that speech models know by another.
ALIASES = {
    "mandarin": "zh",
    "cantonese": "zh",
    "greek": "el",
    "farsi": "fa",
    "filipino": "tl",
    "fil": "tl",
    "nb": "no",
}
ENOUGH_CHARACTERS, MOST_CHARACTERS = 200, 5000  # to tell a language by


@cache
def language_code(name: str) -> str | None:
    """`de` for de, de-AT, deu, ger or German. None if it is no language."""
    from iso639 import Lang, is_language

    for form in (name.strip(), re.split(r"[\W_]", name.strip())[0]):
        if form.lower() in ALIASES:
            return ALIASES[form.lower()]
        for spelling in filter(is_language, (form.lower(), form.title())):
            language = Lang(spelling)
            family = language.macro()
            return language.pt1 or (family and family.pt1) or language.pt3 or None
    return None


def with_languages(recordings: list[Recording], source: object) -> list[Recording]:
    """Each with a code. Left without one, Whisper would be taught that its words are English."""
    stated = {one.language for one in recordings if one.language}
    if unknown := sorted(name for name in stated if not language_code(name)):
        log.warning("%s: %s is no language's name or code", source, some_of(unknown))
    codes = [language_code(one.language or "") or language_of(one.id) for one in recordings]
    texts = {
        place: " ".join(segment.text for segment in one.transcript)
        for place, one in enumerate(recordings)
        if one.transcript and not codes[place]
    }
    if texts:
        import py3langid

        @cache
        def told(text: str) -> str | None:
            return language_code(py3langid.classify(text[:MOST_CHARACTERS].lower())[0])

        together = " ".join(text[:ENOUGH_CHARACTERS] for text in texts.values())
        for place, text in texts.items():
            codes[place] = told(text if len(text) >= ENOUGH_CHARACTERS else together)
        counts = Counter(codes[place] for place in texts).most_common()
        log.warning(
            "%s: %d recordings state no language; by their words: %s",
            source,
            len(texts),
            some_of(f"{count} {code or 'unknown'}" for code, count in counts),
        )
    return [replace(one, language=code) for one, code in zip(recordings, codes, strict=True)]
