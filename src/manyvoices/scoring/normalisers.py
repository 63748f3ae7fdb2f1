"""The text rules under which tcpMER is counted: a built-in one by name, or the user's function."""

import importlib
import runpy
import string
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import digest_of_files

DEFAULT = "mlcslm-2025"
# Apostrophes and hyphens stay, and so does all punctuation outside ASCII but for these eight.
_DELETED = (set(string.punctuation) - set("'-")) | set(
    "\u3002\u3001\uff1f\uff01\u30fb\xbf\xa1\uff0c"
)
_DELETION = dict.fromkeys(map(ord, _DELETED))


def mlcslm_2025(text: str) -> str:
    return " ".join(text.lower().translate(_DELETION).split())


BUILT_IN = {DEFAULT: mlcslm_2025}


@dataclass(frozen=True)
class Normaliser:
    name: str  # as recorded with a score; a file's has the file's digest
    function: Callable[[str], object]

    def __call__(self, text: str) -> str:
        try:
            normal = self.function(text)
        except Exception as error:
            raise InputError(f"Normaliser {self.name} failed on {text!r}: {error!r}") from None
        if not isinstance(normal, str):
            raise InputError(f"Normaliser {self.name} gave {normal!r}. It must return a string.")
        return normal


def load_normaliser(setting: str) -> Normaliser:
    """`setting` is a built-in name, `module:function` or `file.py:function`."""
    if setting in BUILT_IN:
        return Normaliser(setting, BUILT_IN[setting])
    source, _, name = setting.rpartition(":")
    if not source:
        raise InputError(
            f"There is no normaliser {setting}. Give {some_of(BUILT_IN)}, or your own as "
            "module:function or file.py:function."
        )
    try:
        if source.endswith(".py"):
            names = runpy.run_path(source)
            setting = f"{Path(source).name}:{name}@{digest_of_files(Path(source))[:8]}"
        else:
            names = vars(importlib.import_module(source))
    except Exception as error:
        raise InputError(f"Cannot load the normaliser from {source}: {error}") from None
    if not callable(function := names.get(name)):
        raise InputError(f"{source} has no function {name}. Name one that maps text to text.")
    return Normaliser(setting, function)
