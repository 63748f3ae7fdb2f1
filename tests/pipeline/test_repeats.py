"""Repeats with other seeds, and changes to what is compared, in a copy of the `smoke` project."""

import json
import re
import shutil

import pytest
import yaml

from manyvoices.core.files import digest_of_files
from tests.pipeline.smoke import edited, stages_run
from tests.support import run

pytestmark = pytest.mark.xdist_group("smoke")

SCORES = ["mcorec-score", "longform-score", "qa-score"]


@pytest.fixture
def copy(project, tmp_path):
    left_out = shutil.ignore_patterns("mlruns", "mlflow.db", ".venv")
    return shutil.copytree(project, tmp_path / "my copy", symlinks=True, ignore=left_out)


def change(copy, key, value):
    tree = section = yaml.safe_load((copy / "params.yaml").read_text())
    *path, last = key.split(".")
    for part in path:
        section = section[part]
    section[last] = value
    (copy / "params.yaml").write_text(yaml.safe_dump(tree, sort_keys=False))


def stale(project, *targets):
    return set(json.loads(run("dvc", "status", "--json", *targets, cwd=project).stdout))


def steps_run(done):
    return re.findall(r"^Seed \d+: (\w+)", done.stdout, re.MULTILINE)


def weights(folder):
    files = folder.glob("*/model.safetensors")
    return {file.parent.name: digest_of_files(file) for file in files}


def seeds_shown(copy, track, ablation):
    rows = json.loads(run("manyvoices", "compare", track, "--json", cwd=copy).stdout)
    [spreads] = [row["spreads"] for row in rows if row["ablation"] == ablation]
    return {seed for spread in spreads.values() for seed in spread["by_seed"]}


def test_another_base_makes_no_score_stale(project):
    with edited(project / "params.yaml", "{silent: tagged}", "{tagged: silent}"):
        assert stale(project, *SCORES) == set()
        rows = json.loads(run("manyvoices", "compare", "qa", "--json", cwd=project).stdout)
    assert {row["ablation"]: row["base"] for row in rows} == {"tagged": "silent", "silent": None}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("track", "ablation", "models"),
    [("mcorec", "system2", {"fused", "system2"}), ("qa", "tagged", {"tagged"})],
)
def test_a_repeat_trains_its_own_models_and_leaves_the_profiles(copy, track, ablation, models):
    out = copy / "outputs/smoke"
    before = weights(out / track / "models")
    change(copy, f"repeats.{track}.seeds", [7])
    run("manyvoices", "stage", "repeat", track, 7, cwd=copy)

    repeated = weights(out / "repeats/7" / track / "models")
    assert set(repeated) == models
    assert not set(repeated.values()) & set(before.values())
    assert weights(out / track / "models") == before
    assert seeds_shown(copy, track, ablation) == {"1234", "7"}


@pytest.mark.slow
def test_dvc_repeats_only_what_a_new_seed_or_setting_needs(copy):
    setting, alone = "repeats.longform.seeds=[7]", ("--single-item", "longform-repeat")
    author = {
        f"GIT_{who}_{key}": value
        for who in ("AUTHOR", "COMMITTER")
        for key, value in (("NAME", "test"), ("EMAIL", "test@example.invalid"))
    }
    done = run("dvc", "exp", "run", "-S", setting, *alone, cwd=copy, env=author)
    assert steps_run(done) == ["longform_train", "longform_decode", "longform_score"]
    assert seeds_shown(copy, "longform", "lora-crop-ema") == {"1234", "7"}

    change(copy, "repeats.longform.ablations", ["lora-crop-ema", "alternate"])
    done = run("dvc", "repro", *alone, cwd=copy)
    assert (stages_run(done), steps_run(done)) == ({"longform-repeat@7"}, ["longform_score"])

    change(copy, "repeats.longform.seeds", [8, 7])
    assert stale(copy, "longform-repeat", "longform-train", *SCORES) == {"longform-repeat@8"}
