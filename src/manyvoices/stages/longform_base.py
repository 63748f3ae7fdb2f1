"""Fetches one backbone and pins it. Its folder is the untuned model, and needs no torch to make."""

from dataclasses import asdict

from manyvoices.core.files import whole_folder
from manyvoices.core.params import ParamsFile
from manyvoices.longform.model_folder import pin, write_model
from manyvoices.longform.model_params import BackboneParams
from manyvoices.quality.lineage import Lineage
from manyvoices.stages.layout import Layout
from manyvoices.training.history import Phase, write_history


def run(params: ParamsFile, name: str) -> None:
    base = pin(params.get(f"longform.backbones.{name}", BackboneParams), params.get("seed", int))
    with whole_folder(Layout.of(params, "longform").models / name) as folder:
        write_model(folder, base)
        write_history(folder, [Phase("base", asdict(base))])
        Lineage(external=[str(base)]).write(folder)
