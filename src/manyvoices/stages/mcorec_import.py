"""Converts one published checkpoint."""

from dataclasses import asdict

from manyvoices.avasr.importing.convert import import_checkpoint
from manyvoices.avasr.params import ImportParams
from manyvoices.core.files import whole_folder
from manyvoices.core.params import ParamsFile
from manyvoices.quality.lineage import Lineage
from manyvoices.stages.layout import Layout
from manyvoices.training.history import Phase, write_history


def run(params: ParamsFile, name: str, section: str = "imports") -> None:
    own = params.get(f"mcorec.{section}.{name}", ImportParams)
    with whole_folder(Layout.of(params, "mcorec").models / name) as folder:
        origin = import_checkpoint(own, folder)
        write_history(folder, [Phase(f"import-{own.kind}", asdict(origin))])
        Lineage(external=[str(origin)]).write(folder)
