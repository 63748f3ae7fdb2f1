"""Synthesises the demo corpus."""

from pathlib import Path

from manyvoices.core.files import whole_folder
from manyvoices.core.params import ParamsFile
from manyvoices.simulation.demo.extra import needing_extra
from manyvoices.simulation.demo.params import DemoParams


def run(params: ParamsFile, name: str) -> None:
    with needing_extra():
        from manyvoices.simulation.demo.corpus import write_corpus
    with whole_folder(params.get("out", Path) / name) as folder:
        write_corpus(folder, params.get(f"synthesise.{name}", DemoParams), params.get("seed", int))
