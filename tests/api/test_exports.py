import ast
import inspect
import sys
from pathlib import Path

import pytest

import manyvoices
from tests.support import PROJECT, run


def imported_by(statement):
    script = f"import sys, manyvoices; {statement}; print(*sys.modules)"
    return set(run(sys.executable, "-c", script).stdout.split())


def test_importing_the_package_imports_none_of_its_modules():
    assert not [name for name in imported_by("pass") if name.startswith("manyvoices.")]


def test_no_function_needs_torch_or_lhotse_before_it_is_called():
    modules = imported_by("[getattr(manyvoices, name) for name in manyvoices.__all__]")
    assert "manyvoices.api.project" in modules
    assert not modules & {"torch", "lhotse"}


def test_type_checkers_and_the_manual_know_every_export():
    tree = ast.parse(Path(manyvoices.__file__).read_text())
    typed = {node.asname for node in ast.walk(tree) if isinstance(node, ast.alias) and node.asname}
    assert typed == set(manyvoices.__all__)
    manual = (PROJECT / "docs/api.md").read_text()
    for name in manyvoices.__all__:
        assert inspect.getdoc(export := getattr(manyvoices, name))
        assert (f"`{name}(" if inspect.isfunction(export) else name) in manual
    with pytest.raises(AttributeError, match="transcript"):
        manyvoices.transcript  # noqa: B018
