"""Profiles: files in pipelines/ that extend one another, written out in full as params.yaml."""

import re
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any

import yaml

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import LITTER, digest_of, read_text, write_text
from manyvoices.core.params import PARAMS_FILE, checked, read_yaml
from manyvoices.stages.compare_schema import COMPARISONS, still_applying
from manyvoices.stages.schema import Profile

FOLDER = Path("pipelines")
REPLACES = (
    "!"  # ends a key whose mapping replaces the inherited one instead of being merged into it
)
HEADER = """\
# The active profile. Edit it to experiment; `manyvoices profile NAME` writes another over it.
# As written: {digest}
"""


def names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.yaml") if not path.name.startswith(LITTER))


def resolve(name: str, children: tuple[str, ...] = ()) -> dict[str, Any]:
    if name not in names():
        known = (
            f"Choose from {some_of(names())}." if names() else "Run this in the project's folder."
        )
        asker = f", which {children[-1]} extends" if children else ""
        raise InputError(f"There is no profile {FOLDER / name}.yaml{asker}. {known}")
    if name in children:
        raise InputError(f"The profiles {some_of(children)} extend each other. Break the circle.")
    own = read_yaml(FOLDER / f"{name}.yaml")
    if not isinstance(own.get("extends", ""), str):
        raise InputError(f"{FOLDER / name}.yaml: give `extends` the name of one profile.")
    inherited = resolve(own.pop("extends"), (*children, name)) if "extends" in own else {}
    tree = _merged({"profile": name, **inherited}, {**own, "profile": name})
    stated = {key: value for key, value in own.items() if str(key).rstrip(REPLACES) in COMPARISONS}
    return _merged(tree | still_applying(inherited, tree), stated)


def activate(name: str, *, force: bool = False) -> Path | None:
    """Write the profile to params.yaml. Returns where edits went, if `force` displaced any."""
    tree = resolve(name)
    checked(tree, Profile, FOLDER / f"{name}.yaml")
    backup = None
    if edits := edited_keys():
        if not force:
            raise InputError(
                f"{PARAMS_FILE} has edits that would be lost ({some_of(edits)}). Move them into a "
                f"profile in {FOLDER}/, or pass --force."
            )
        text = read_text(PARAMS_FILE)
        backup = Path("outputs", f"params-{digest_of(text)[:8]}.yaml")
        write_text(backup, text)
    write_text(PARAMS_FILE, render(tree))
    return backup


def render(tree: dict[str, Any]) -> str:
    body = yaml.safe_dump(tree, sort_keys=False, default_flow_style=None, width=100)
    return HEADER.format(digest=_digest(tree)) + body


def edited_keys() -> list[str]:
    """What the user has changed in params.yaml since a profile was written to it."""
    if not PARAMS_FILE.exists():
        return []
    try:
        current = read_yaml(PARAMS_FILE)
    except InputError:
        return ["it cannot be read"]
    stamp = re.search(r"^# As written: (\w+)", read_text(PARAMS_FILE), re.MULTILINE)
    if stamp and stamp[1] == _digest(current):
        return []
    try:
        return list(_differences(current, resolve(str(current.get("profile")))))
    except InputError:  # a profile that is gone or broken must not bar the way to another
        return ["profile"]


def _digest(tree: dict[str, Any]) -> str:
    return digest_of(tree)[:12]


def _merged(base: dict[Any, Any], changes: dict[Any, Any]) -> dict[Any, Any]:
    merged = dict(base)
    for written, value in changes.items():
        key = written.removesuffix(REPLACES) if isinstance(written, str) else written
        inherited = base.get(key) if key == written else None
        if isinstance(value, dict):
            merged[key] = _merged(inherited if isinstance(inherited, dict) else {}, value)
        else:
            merged[key] = deepcopy(value)  # or YAML would write shared lists as aliases
    return merged


def _differences(ours: Any, theirs: Any, key: str = "") -> Iterator[str]:
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for name in {**ours, **theirs}:
            yield from _differences(ours.get(name), theirs.get(name), f"{key}.{name}")
    elif ours != theirs:
        yield key.lstrip(".")
