"""A small mcorec project in the working folder, with tiny real models and chosen scores."""

import shutil
from dataclasses import replace
from pathlib import Path

import mlflow
import pytest
import torch
import yaml
from mlflow.tracking._tracking_service.utils import _artifact_repos_cache

from manyvoices.avasr.checkpoint import save_model
from manyvoices.core.params import ParamsFile
from manyvoices.corpora.dataset import Dataset
from manyvoices.quality.lineage import Lineage
from manyvoices.stages import mcorec_record
from manyvoices.stages.register import register_track
from manyvoices.systems.mcorec_settings import Settings
from manyvoices.tracking.registry import aliases_of, weights_of
from manyvoices.tracking.results import Result
from manyvoices.tracking.runs import record_run
from manyvoices.tracking.store import connect
from manyvoices.training.history import Phase, read_history, write_history
from tests import support
from tests.tracking.scores import result_of

MARKS = [pytest.mark.slow, pytest.mark.xdist_group("promotion"), pytest.mark.usefixtures("home")]
OUT, METRIC = Path("out/mcorec"), "joint_error_cleaned"
SPLITS = {"train": [0], "dev": [1, 2], "eval": [3, 4]}
ERRORS = {"good": (10, 12), "poor": (30, 33)}


def build():
    support.run("git", "init", "--quiet")
    Path(".dvc").mkdir()
    for name in (".dvc/config", ".dvc/.gitignore", ".dvcignore"):
        shutil.copy(support.PROJECT / name, name)
    Path(".gitignore").write_text("/mlruns\n/mlflow.db\n")
    support.commit(Path.cwd())
    for role, numbers in SPLITS.items():
        support.write_split(Path(role), numbers, labelled=role != "eval")
        support.prepared(OUT / "data" / role, Path(role), role=role, packed=False)
    track = {
        "datasets": {role: {"reader": "mcorec", "path": role, "role": role} for role in SPLITS},
        "report_on": "dev",
        "rank_by": [METRIC],
        "ablations": {},
    }
    tree = {"profile": "small", "out": "out", "leaks": {}, "mcorec": track}
    Path("params.yaml").write_text(yaml.safe_dump(tree))
    for name, errors in ERRORS.items():
        train(name)
        score(name, errors)
    record()


def forget_store():
    """A process keeps the store's address and each run's folder, and copies share their run ids."""
    mlflow.set_tracking_uri(None)
    _artifact_repos_cache.clear()


def train(name):
    model, folder = support.tiny_model(), OUT / "models" / name
    with torch.no_grad():
        next(model.parameters()).add_(sum(name.encode()) / 1e5)
    folder.mkdir(parents=True)
    save_model(folder, model, support.tiny_tokenizer())
    Lineage.of(Dataset(OUT / "data/train")).write(folder)
    write_history(folder, [Phase("tune", {"name": name}, {"loss": [(1, 2.0), (2, 1.0)]})])


def score(name, errors, model=None, cues=None, **changes):
    tallies = {
        "all": {f"session_{n}": (e, 100) for n, e in zip(SPLITS["dev"], errors, strict=True)}
    }
    system = Settings(decode={}, cues=cues or {}, grouping={}).model_dump(mode="json")
    changes = {"split_digest": Dataset(OUT / "data/dev").summary.digest} | changes
    result = result_of(tallies, name, "mcorec", **changes)
    replace(result, settings={"model": model or name, "system": system}).write(
        OUT / "results" / name
    )
    set_param("ablations", ParamsFile().tree["mcorec"]["ablations"] | {name: {}})


def only(*names):
    """As after a change of profile: no other ablation is among the outputs."""
    for name in set(ParamsFile().tree["mcorec"]["ablations"]) - set(names):
        shutil.rmtree(OUT / "results" / name)
        shutil.rmtree(OUT / "models" / name, ignore_errors=True)
    set_param("ablations", {name: {} for name in names})


def set_param(key, value):
    tree = ParamsFile().tree
    tree["mcorec"][key] = value
    Path("params.yaml").write_text(yaml.safe_dump(tree, sort_keys=False))


def record(**more):
    params, client, run_ids = ParamsFile(), connect(), {}
    for name in params.tree["mcorec"]["ablations"]:
        result = Result.read(OUT / "results" / name)
        model = OUT / "models" / result.settings["model"]
        tags = {"profile": "small", "weights": weights_of(model)}
        run_ids[name] = record_run(
            client, result, read_history(model), Lineage.read(model), tags, Path("none")
        )
    register_track(params, client, "mcorec", run_ids, METRIC, mcorec_record.package, **more)
    return run_ids


def version(alias):
    client = connect()
    number = aliases_of(client, "mcorec").get(alias)
    return number and client.get_model_version("mcorec", number)


def ablation(alias):
    return (found := version(alias)) and found.tags["ablation"]


def versions():
    return connect().search_model_versions("name = 'mcorec'")


def bundle_of(version):
    model_id = version.source.removeprefix("models:/")
    return Path("mlruns/artifacts/mcorec/models", model_id, "artifacts/artifacts/system")
