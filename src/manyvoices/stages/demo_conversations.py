"""Synthesises the demo's two-party conversations."""

from pathlib import Path

from manyvoices.core.files import whole_folder
from manyvoices.core.params import ParamsFile
from manyvoices.simulation.demo.extra import needing_extra
from manyvoices.simulation.demo.params import ConversationParams


def run(params: ParamsFile, name: str) -> None:
    with needing_extra():
        from manyvoices.simulation.demo.two_party import write_conversations
    settings = params.get(f"mlcslm.synthesise.{name}", ConversationParams)
    with whole_folder(params.get("out", Path) / name) as folder:
        write_conversations(folder, settings, params.get("seed", int))
