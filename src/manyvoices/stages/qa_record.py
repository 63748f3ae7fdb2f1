"""Brings MLflow up to date with the outputs: a run for each ablation, the best as `candidate`."""

from functools import partial
from pathlib import Path

from manyvoices.core.params import ParamsFile
from manyvoices.qa.model_params import AnswerParams
from manyvoices.stages.qa_params import TRACK
from manyvoices.stages.record import record_track
from manyvoices.stages.register import register_track
from manyvoices.tracking.registry import Package
from manyvoices.tracking.results import Result
from manyvoices.tracking.store import connect

LIBRARIES = (
    *("av", "huggingface-hub", "numpy", "opencv-python-headless", "pandas", "peft", "pydantic"),
    *("pyyaml", "safetensors", "tokenizers", "torch", "tqdm", "transformers"),
)


def run(params: ParamsFile, metric: str) -> None:
    client = connect()
    run_ids = record_track(params, client, TRACK)
    register_track(params, client, TRACK, run_ids, metric, package)


def package(result: Result, model: Path) -> Package:
    from manyvoices.systems import qa, qa_pyfunc

    fill = partial(qa.bundle, model=model, settings=AnswerParams(**result.settings["system"]))
    return Package(Path(qa_pyfunc.__file__), qa_pyfunc.SIGNATURE, LIBRARIES, fill)
