"""Measures how much each layer of each decoded model takes from the lips, on dev."""

from manyvoices.avasr.checkpoint import load_model
from manyvoices.core.params import ParamsFile
from manyvoices.core.progress import progress
from manyvoices.corpora.dataset import Dataset
from manyvoices.report.gates import write_gates
from manyvoices.report.probe import measure
from manyvoices.stages.layout import Layout
from manyvoices.stages.mcorec_params import DecodingParams
from manyvoices.training.device import pick_device
from manyvoices.training.params import ComputeParams


def run(params: ParamsFile) -> None:
    layout = Layout.of(params, "mcorec")
    dev = Dataset(layout.data / params.get("mcorec.report_on", str))
    device = pick_device(params.get("compute", ComputeParams).device)
    decodings = params.get("mcorec.decodings", dict[str, DecodingParams]).values()
    measured = {}
    for name in progress(sorted({decoding.model for decoding in decodings}), "Measuring gates"):
        if gates := measure(load_model(layout.models / name)[0].to(device), dev):
            measured[name] = gates
    write_gates(layout.root, measured)
