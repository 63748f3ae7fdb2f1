"""Fetches one backbone and pins it. Its folder is the untuned model, and needs no torch to make."""

from dataclasses import asdict

from manyvoices.core.files import whole_folder
from manyvoices.core.params import ParamsFile
from manyvoices.qa.checkpoint import Description
from manyvoices.qa.model_params import ChatParams
from manyvoices.quality.lineage import Lineage
from manyvoices.stages.layout import Layout
from manyvoices.stages.qa_params import TRACK, BaseParams
from manyvoices.training.history import Phase, write_history


def run(params: ParamsFile, name: str) -> None:
    own = params.get(f"{TRACK}.bases.{name}", BaseParams)
    base = Description.untuned(own.backbone, params.get(f"{TRACK}.chats.{own.chat}", ChatParams))
    with whole_folder(Layout.of(params, TRACK).models / name) as folder:
        base.write(folder)
        write_history(folder, [Phase("base", asdict(base.backbone))])
        Lineage(external=sorted(filter(None, (base.backbone.source, base.backbone.encoder)))).write(
            folder
        )
