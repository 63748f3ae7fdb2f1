"""Champions outlast the store, and a store that several checkouts share."""

import shutil
from pathlib import Path

import mlflow
import pytest
from mlflow import MlflowClient

from manyvoices.core.errors import InputError
from manyvoices.core.params import ParamsFile
from manyvoices.stages.promotion import RefusedError, promote, roll_back
from manyvoices.stages.submission import submit
from manyvoices.tracking.registry import locate
from manyvoices.tracking.store import connect, database_uri
from tests import support
from tests.promotion import small

pytestmark = small.MARKS


def test_champions_that_are_no_longer_outputs_come_back_in_a_clone(
    built, home, tmp_path, monkeypatch
):
    commit = small.version("champion").tags["commit"]
    promote(ParamsFile(), "mcorec", "poor", reason="a test")
    small.train("new")
    small.score("new", (20, 20))
    small.only("new")
    support.run("dvc", "remote", "add", "--default", "team", tmp_path / "remote")
    support.commit(home)
    support.run("dvc", "push")

    support.run("git", "clone", home, tmp_path / "clone")
    shutil.copytree(built / "empty/mlruns", tmp_path / "clone/mlruns")
    shutil.rmtree(home / "champions")
    small.forget_store()
    monkeypatch.chdir(tmp_path / "clone")
    support.run("dvc", "pull")
    small.record()
    assert (small.ablation("champion"), small.ablation("candidate")) == ("poor", "new")
    assert len(small.versions()) == 3
    client, champion = connect(), small.version("champion")
    assert (champion.tags["commit"], champion.tags["promoted.reason"]) == (commit, "a test")
    run = client.get_run(champion.run_id).data
    assert (run.metrics["wer"], run.tags["mlflow.source.git.commit"]) == (0.315, commit)
    assert len(client.get_metric_history(champion.run_id, "tune/loss")) == 2
    mlflow.set_tracking_uri(client.tracking_uri)
    assert mlflow.pyfunc.load_model("models:/mcorec@champion").metadata.run_id == champion.run_id

    assert roll_back(ParamsFile(), "mcorec").difference.verdict == "better"
    assert small.ablation("champion") == "good"


@pytest.mark.parametrize("fate", ["is missing", "has changed"])
def test_a_champion_that_cannot_be_restored_is_never_replaced(clone, caplog, fate):
    clone(store=False)
    small.only("poor")
    [kept] = Path("champions").glob("mcorec-*/")
    if fate == "is missing":
        shutil.rmtree(kept)
    else:
        (kept / "model/mcorec_pyfunc.py").write_text("")
    small.record()
    assert (small.ablation("champion"), small.ablation("candidate")) == (None, "poor")
    assert f"{fate}. Get it with `dvc pull" in caplog.text
    with pytest.raises(InputError, match="names a mcorec champion"), locate("mcorec", None):
        pass
    with pytest.raises(InputError, match="not restored"):
        submit(ParamsFile(), "mcorec", Path("out.zip"))
    with pytest.raises(RefusedError, match="not restored"):
        promote(ParamsFile(), "mcorec")


def test_an_old_checkout_leaves_a_shared_champion_alone(home, clone, monkeypatch, caplog):
    old = clone()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", database_uri(home / "mlruns"))
    monkeypatch.chdir(home)
    promote(ParamsFile(), "mcorec", "poor", reason="a test")

    monkeypatch.chdir(old)
    small.record()
    assert "git pull" in caplog.text
    with pytest.raises(RefusedError, match="git pull"):
        promote(ParamsFile(), "mcorec")
    assert small.ablation("champion") == "poor"

    connect().delete_registered_model_alias("mcorec", "champion")
    small.record()
    assert small.ablation("champion") is None
    monkeypatch.chdir(home)
    small.record()
    assert small.ablation("champion") == "poor"


def test_a_temporary_experiment_logs_its_runs_and_leaves_the_registry_alone(
    home, clone, monkeypatch
):
    monkeypatch.chdir(clone(store=False).rename(home / ".dvc/experiment"))
    monkeypatch.setenv("DVC_ROOT", str(home))
    small.score("poor", (1, 1))
    assert connect().get_run(small.record()["poor"]).data.metrics["wer"] == 0.01
    assert (len(small.versions()), small.ablation("candidate")) == (1, "good")


def test_a_promotion_that_was_cut_short_is_finished_by_the_pipeline(monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(MlflowClient, "set_registered_model_alias", interrupted)
        with pytest.raises(KeyboardInterrupt):
            promote(ParamsFile(), "mcorec", "poor", reason="a test")
    assert small.ablation("champion") == "good"
    small.record()
    assert small.ablation("champion") == "poor"
