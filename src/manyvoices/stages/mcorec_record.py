"""Brings MLflow up to date with the outputs: a run for each ablation, the best as `candidate`."""

from functools import partial
from pathlib import Path

from manyvoices.core.params import ParamsFile
from manyvoices.stages.record import record_track
from manyvoices.stages.register import register_track
from manyvoices.tracking.registry import Package
from manyvoices.tracking.results import CLEANED, Result
from manyvoices.tracking.store import connect

TRACK = "mcorec"
RANKED_BY = f"joint_error{CLEANED}"  # the challenge's ranking metric
LIBRARIES = (
    *("av", "numpy", "opencv-python-headless", "pandas", "pydantic", "pyyaml", "safetensors"),
    *("scipy", "tokenizers", "torch", "tqdm", "transformers", "webvtt-py"),
)
JUDGE_LIBRARIES = {"embeddings": ("huggingface-hub", "onnxruntime"), "llm": ("dspy", "openai")}


def run(params: ParamsFile) -> None:
    client = connect()
    run_ids = record_track(params, client, TRACK)
    register_track(
        params, client, TRACK, run_ids, lambda result: result.metrics[RANKED_BY].value, _package
    )


def _package(result: Result, model: Path) -> Package:
    from manyvoices.systems import mcorec, mcorec_pyfunc, mcorec_settings

    settings = mcorec_settings.Settings(**result.settings["system"])
    fill = partial(mcorec.bundle, model=model, settings=settings)
    for notice in settings.notices():
        print(notice)
    more = (name for judge in settings.judges.values() for name in JUDGE_LIBRARIES[judge.kind])
    return Package(Path(mcorec_pyfunc.__file__), mcorec_pyfunc.SIGNATURE, [*LIBRARIES, *more], fill)
