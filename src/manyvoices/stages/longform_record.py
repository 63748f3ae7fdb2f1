"""Brings MLflow up to date with the outputs: a run for each ablation, the best as `candidate`."""

from functools import partial
from pathlib import Path

from manyvoices.core.params import ParamsFile
from manyvoices.stages.record import record_track
from manyvoices.stages.register import register_track
from manyvoices.tracking.registry import Package
from manyvoices.tracking.results import Result
from manyvoices.tracking.store import connect

LIBRARIES = (
    *("av", "huggingface-hub", "numpy", "onnxruntime", "opencv-python-headless", "pandas", "peft"),
    *("pydantic", "pyyaml", "resemblyzer", "safetensors", "scipy", "silero-vad", "soxr"),
    *("tokenizers", "torch", "tqdm", "transformers"),
)


def run(params: ParamsFile, metric: str) -> None:
    client = connect()
    run_ids = record_track(params, client, "longform")
    register_track(params, client, "longform", run_ids, metric, package)


def package(result: Result, model: Path) -> Package:
    from manyvoices.longform.decode_params import DecodeParams
    from manyvoices.systems import longform, longform_pyfunc

    fill = partial(longform.bundle, model=model, settings=DecodeParams(**result.settings["system"]))
    return Package(Path(longform_pyfunc.__file__), longform_pyfunc.SIGNATURE, LIBRARIES, fill)
