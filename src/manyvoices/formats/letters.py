"""The letter that names an option, as people and models write it."""

import re

from manyvoices.core.questions import LETTERS

# B, b, (B), <answer>B</answer> or "B. Its text", but not "A man", "A or B" or an echo of options.
_LETTER = re.compile(
    rf"(?:<answer>)?\s*\(?([{LETTERS}])"
    rf"(?:[.):]?\s*(?:</answer>)?|[.):]\s(?!.*\s[{LETTERS}][.)]\s).*)",
    re.IGNORECASE,
)


def choice_in(text: str) -> int | None:
    found = _LETTER.fullmatch(text.strip())
    return LETTERS.index(found[1].upper()) if found else None
