"""Brings MLflow up to date with the outputs: a run for each ablation, the best as `candidate`."""

from functools import partial
from pathlib import Path
from statistics import fmean

from manyvoices.core.params import ParamsFile
from manyvoices.stages.record import record_track
from manyvoices.stages.register import register_track
from manyvoices.stages.tracks import ranked_by
from manyvoices.tracking.registry import Package
from manyvoices.tracking.results import Result
from manyvoices.tracking.store import connect

TRACK = "mcorec"
LIBRARIES = (
    *("av", "numpy", "opencv-python-headless", "pandas", "pydantic", "pyyaml", "safetensors"),
    *("scipy", "tokenizers", "torch", "tqdm", "transformers", "webvtt-py"),
)
JUDGE_LIBRARIES = {"embeddings": ("huggingface-hub", "onnxruntime"), "llm": ("dspy", "openai")}


def run(params: ParamsFile) -> None:
    client = connect()
    run_ids = record_track(params, client, TRACK)
    merit = partial(_f1_on_reference_words, params)
    register_track(params, client, TRACK, run_ids, ranked_by(params, TRACK), package, merit)


def package(result: Result, model: Path) -> Package:
    from manyvoices.systems import mcorec, mcorec_pyfunc, mcorec_settings

    settings = mcorec_settings.Settings(**result.settings["system"])
    fill = partial(mcorec.bundle, model=model, settings=settings)
    for notice in settings.notices():
        print(notice)
    more = (name for judge in settings.judges.values() for name in JUDGE_LIBRARIES[judge.kind])
    return Package(Path(mcorec_pyfunc.__file__), mcorec_pyfunc.SIGNATURE, [*LIBRARIES, *more], fill)


def _f1_on_reference_words(params: ParamsFile, result: Result) -> float:
    """Groupings that tie on one recogniser's words may have been lucky in them. The labels are a
    second set of words and times for the same talk. 0 if its judges were not asked about those."""
    from manyvoices.grouping.judgements import read_judged
    from manyvoices.grouping.methods import group
    from manyvoices.scoring.mcorec import conversation_f1
    from manyvoices.stages.mcorec_transcripts import Transcripts
    from manyvoices.systems.mcorec_settings import Settings

    grouping = Settings(**result.settings["system"]).grouping
    asked = params.get("mcorec.judgements.reference", dict[str, list[str]])
    if any(ask not in asked.get(judge, ()) for judge, ask in grouping.asks.items()):
        return 0
    transcripts = Transcripts(params)
    dev = transcripts.reference()
    judged = read_judged(transcripts.judged(grouping.asks, "reference"), dev)
    pairs = zip(dev, judged, strict=True)
    return fmean(conversation_f1(one, group(one, said, grouping)) for one, said in pairs)
