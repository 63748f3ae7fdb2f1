"""The code that each stage runs, found from its imports.

A stage depends on a listing of those files with their digests, which `check` keeps current. So a
change to any code that the stage can reach makes it stale, and no other change does.
"""

import ast
from functools import cache
from pathlib import Path

from manyvoices.core.files import digest_of_files

PACKAGE = "manyvoices"


def listings(code: Path) -> dict[str, str]:
    """One line a file, for each stage and for each reader, which stages import by its name."""
    stages = {file.stem: file for file in code.glob("stages/*.py") if _defines(file, "run")}
    readers = {f"reader-{f.stem}": f for f in code.glob("corpora/*.py") if _defines(f, "read")}
    return {
        name: "".join(
            f"{digest_of_files(file)} {file.relative_to(code).as_posix()}\n"
            for file in sorted(_reachable(code, [entry]))
        )
        for name, entry in (stages | readers).items()
    }


def _defines(file: Path, function: str) -> bool:
    return any(getattr(node, "name", "") == function for node in _tree(file).body)


def _reachable(code: Path, pending: list[Path]) -> set[Path]:
    reached: set[Path] = set()
    while pending:
        if (file := pending.pop()) not in reached:
            reached.add(file)
            pending += _imported(code, file)
    return reached


@cache
def _tree(file: Path) -> ast.Module:
    return ast.parse(file.read_bytes(), file)


@cache
def _imported(code: Path, file: Path) -> list[Path]:
    names: list[str] = []
    for node in ast.walk(_tree(file)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    files = []
    for package, *parts in (name.split(".") for name in names):
        for depth in range(1, len(parts) + 1) if package == PACKAGE else ():
            path = code.joinpath(*parts[:depth])
            files += [path.with_suffix(".py"), path / "__init__.py"]
    return [file for file in files if file.is_file()]
