"""Recognises the dev recordings with one model."""

from manyvoices.avasr.checkpoint import load_model
from manyvoices.avasr.params import DecodeParams
from manyvoices.avasr.recogniser import Recogniser
from manyvoices.core.params import ParamsFile
from manyvoices.core.progress import progress
from manyvoices.corpora.dataset import Dataset
from manyvoices.formats.seglst import write_seglst
from manyvoices.quality.lineage import Lineage
from manyvoices.stages.layout import Layout
from manyvoices.stages.mcorec_params import DecodingParams
from manyvoices.training.device import pick_device
from manyvoices.training.params import ComputeParams


def run(params: ParamsFile, name: str) -> None:
    layout = Layout.of(params, "mcorec")
    decoding = params.get(f"mcorec.decodings.{name}", DecodingParams)
    dev = Dataset(layout.data / params.get("mcorec.report_on", str))
    Lineage.read(layout.models / decoding.model).require_unseen(dev, decoding.model)

    model, tokenizer = load_model(layout.models / decoding.model)
    model.to(pick_device(params.get("compute", ComputeParams).device))
    settings = params.get(f"mcorec.decode.{decoding.decode}", DecodeParams)
    recogniser = Recogniser(model, tokenizer, settings)
    words = {
        recording.id: recogniser.recognise(recording, dev.media)
        for recording in progress(dev.recordings, f"Decoding {name}")
    }
    write_seglst(layout.words / f"{name}.seglst.json", words)
