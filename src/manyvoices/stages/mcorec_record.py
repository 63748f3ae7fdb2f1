"""Brings MLflow up to date with the outputs: a run for each ablation, the best as `candidate`."""

from functools import partial
from pathlib import Path
from typing import Any

from manyvoices.core.files import digest_of, digest_of_files
from manyvoices.core.params import ParamsFile
from manyvoices.quality.lineage import Lineage
from manyvoices.stages.layout import Layout
from manyvoices.tracking.registry import Package, register_candidate
from manyvoices.tracking.results import CLEANED, Result
from manyvoices.tracking.runs import record_run
from manyvoices.tracking.store import connect
from manyvoices.training.history import read_history

TRACK = "mcorec"
RANKED_BY = f"joint_error{CLEANED}"  # the challenge's ranking metric
LIBRARIES = (
    *("av", "numpy", "opencv-python-headless", "pandas", "pydantic", "pyyaml", "safetensors"),
    *("scipy", "tokenizers", "torch", "tqdm", "transformers", "webvtt-py"),
)


def run(params: ParamsFile) -> None:
    layout, profile, client = Layout.of(params, TRACK), params.get("profile", str), connect()
    names = params.get(f"{TRACK}.ablations", dict[str, Any])
    entries = []
    for result in (Result.read(layout.results / name) for name in names):
        model = layout.models / result.settings["model"]
        tags = {"profile": profile, "weights": digest_of_files(*sorted(model.glob("model.*")))}
        run_id = record_run(client, result, read_history(model), Lineage.read(model), tags)
        if not result.control:
            entries.append((result, model, run_id, tags))
    if not entries:
        print("Every ablation is a control, so no model is registered.")
        return

    best, model, run_id, tags = min(entries, key=lambda entry: entry[0].metrics[RANKED_BY].value)
    # The answers count too: a version bundles its code, and mended code may give other words.
    answers = sorted((layout.results / best.ablation / best.split).glob("*/*"))
    content = digest_of([tags["weights"], best.settings["system"], digest_of_files(*answers)])
    tags |= {"ablation": best.ablation}
    package = partial(_package, model, best.settings["system"])
    version = register_candidate(client, TRACK, run_id, content, tags, package)
    print(f"models:/{TRACK}@candidate is version {version} ({best.ablation}).")


def _package(model: Path, settings: dict[str, Any]) -> Package:
    from manyvoices.systems import mcorec, mcorec_pyfunc, mcorec_settings

    fill = partial(mcorec.bundle, model=model, settings=mcorec_settings.Settings(**settings))
    return Package(Path(mcorec_pyfunc.__file__), mcorec_pyfunc.SIGNATURE, LIBRARIES, fill)
