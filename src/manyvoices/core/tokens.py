"""Tokens of text in scripts that put no space between words."""

import re

# Thai, Hangul, kana, Han and full-width forms, with the bounds that MLC-SLM's scorer uses.
UNSPACED = (
    "\u0e00-\u0e7f\u1100-\u11ff\u2e80-\ua4cf\ua840-\ud7af\uf900-\ufaff"
    "\ufe30-\ufe4f\uff01-\uff60\uff65-\uffdc\U00020000-\U0002ffff"
)
_TOKEN = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")


def character_tokens(text: str) -> list[str]:
    """Each character of those scripts alone. Other text is split at spaces."""
    return _TOKEN.findall(text)
