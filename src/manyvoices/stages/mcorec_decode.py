"""Recognises the dev recordings with one model."""

from functools import partial

from manyvoices.avasr.checkpoint import load_model
from manyvoices.avasr.params import DecodeParams
from manyvoices.avasr.recogniser import Recogniser, Recognition
from manyvoices.core.files import write_json
from manyvoices.core.kept import Kept
from manyvoices.core.params import ParamsFile
from manyvoices.corpora.dataset import Dataset
from manyvoices.formats.seglst import write_seglst
from manyvoices.quality.lineage import Lineage
from manyvoices.stages.each import each
from manyvoices.stages.layout import Layout
from manyvoices.stages.mcorec_params import DecodingParams
from manyvoices.stages.recording_digests import recording_digests
from manyvoices.stages.sources import digest_of_sources
from manyvoices.training.device import pick_device
from manyvoices.training.params import ComputeParams
from manyvoices.training.ranks import is_writer


def run(params: ParamsFile, name: str) -> None:
    layout = Layout.of(params, "mcorec")
    decoding = params.get(f"mcorec.decodings.{name}", DecodingParams)
    dev = Dataset(layout.data / params.get("mcorec.report_on", str))
    Lineage.read(layout.models / decoding.model).require_unseen(dev, decoding.model)

    model, tokenizer = load_model(layout.models / decoding.model)
    model.to(pick_device(params.get("compute", ComputeParams).device))
    settings = params.get(f"mcorec.decode.{decoding.decode}", DecodeParams)
    recogniser = Recogniser(model, tokenizer, settings)
    sources = digest_of_sources(params, "mcorec_decode", layout.models / decoding.model)
    key = [sources, settings]
    kept = Kept(layout.resume / f"decode-{name}", key, Recognition, recording_digests(dev))
    work = partial(recogniser.recognition, media=dev.media)
    done = each(kept, dev.recordings, work, f"Decoding {name}")
    if is_writer():
        write_seglst(layout.words / f"{name}.seglst.json", {n: x.words for n, x in done.items()})
        stalls = {
            "stalls": sum(one.stalls for one in done.values()),
            "stalls_left": sum(one.stalls_left for one in done.values()),
        }
        write_json(layout.words / f"{name}.stalls.json", stalls)
        kept.release()
