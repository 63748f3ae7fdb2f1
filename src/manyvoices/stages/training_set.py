"""Assembles one training set, with its mixtures' recipes."""

from manyvoices.core.files import whole_folder
from manyvoices.core.params import ParamsFile
from manyvoices.simulation.sets import SetParams, write_set
from manyvoices.stages.layout import Layout


def run(params: ParamsFile, track: str, name: str) -> None:
    layout = Layout.of(params, track)
    settings = params.get(f"{track}.sets.{name}", SetParams)
    with whole_folder(layout.sets / name) as folder:
        write_set(folder, settings, layout.data, params.get("seed", int))
