"""Synthesises the demo corpus."""

from pathlib import Path

from manyvoices.core.errors import InputError
from manyvoices.core.files import whole_folder
from manyvoices.core.params import ParamsFile
from manyvoices.simulation.demo.params import DemoParams


def run(params: ParamsFile, name: str) -> None:
    try:
        from manyvoices.simulation.demo.corpus import write_corpus
    except ModuleNotFoundError as error:
        raise InputError(
            f"The demo corpus needs {error.name}, from the extra `demo`. Run `make install`."
        ) from None
    with whole_folder(params.get("out", Path) / name) as folder:
        write_corpus(folder, params.get(f"synthesise.{name}", DemoParams), params.get("seed", int))
