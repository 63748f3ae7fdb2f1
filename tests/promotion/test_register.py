import os
import shutil
from pathlib import Path

import pytest
from mlflow import MlflowClient

from manyvoices.core.errors import InputError
from manyvoices.core.params import ParamsFile
from manyvoices.quality.lineage import Lineage
from manyvoices.stages.promotion import promote
from manyvoices.tracking import registry
from manyvoices.tracking.store import connect, experiment_id
from tests import support
from tests.promotion import small

pytestmark = small.MARKS


def test_a_version_is_tied_to_its_run_commit_data_and_figures():
    client, version = connect(), small.version("candidate")
    run = client.get_run(version.run_id)
    assert (run.info.run_name, run.info.status) == ("good", "FINISHED")
    assert version.tags["commit"] == support.run("git", "rev-parse", "HEAD").stdout.strip()
    trained_on = Lineage.read(small.OUT / "models/good").datasets
    assert version.tags["trained_on.train"] == trained_on["train"]
    assert float(version.tags["dev.wer"]) == run.data.metrics["wer"] == 0.11
    assert len(client.get_metric_history(version.run_id, "wer")) == 1
    [output] = run.outputs.model_outputs
    assert {m.key: m.value for m in client.get_logged_model(output.model_id).metrics}["wer"] == 0.11


def test_only_other_weights_or_settings_make_another_version():
    first = small.version("candidate")
    small.score("good", (8, 8))
    run_ids = small.record()
    [same] = small.versions()
    assert (same.run_id, same.tags["dev.run"]) == (first.run_id, run_ids["good"])
    assert (first.run_id != run_ids["good"], same.tags["dev.wer"]) == (True, "0.08")

    small.score("good", (8, 8), cues={"pause_seconds": 2})
    small.record()
    assert (len(small.versions()), small.version("candidate").version) == (2, 2)
    assert "MLFLOW_TRACKING_URI" not in os.environ  # or this process's next project would use it


def test_a_version_of_release_0_2_is_recognised_and_its_score_is_read_from_its_run(clone):
    client, old = connect(), small.version("candidate")
    for name in old.tags.keys() - {"profile", "weights", "ablation"}:
        client.delete_model_version_tag("mcorec", old.version, name)
    client.set_model_version_tag("mcorec", old.version, "content", "0" * 32)
    shutil.rmtree(Path("mlruns/artifacts/mcorec", old.run_id, "artifacts/outcome"))
    assert promote(ParamsFile(), "mcorec", "1").model.score.value == 0.11
    small.record()
    assert [one.version for one in small.versions()] == [old.version]


@pytest.mark.parametrize("order", [("good", "twin"), ("twin", "good")])
def test_a_tie_does_not_go_by_order(order):
    small.score("twin", small.ERRORS["good"], "good", cues={"pause_seconds": 2})
    small.only(*order)
    small.record()
    assert small.ablation("candidate") == "good"


def test_a_tie_goes_to_the_one_with_more_merit():
    small.score("twin", small.ERRORS["good"], "good", cues={"pause_seconds": 2})
    small.record(merit=lambda result: {"good": 0.9, "twin": 1}[result.ablation])
    assert small.ablation("candidate") == "twin"


def test_a_model_that_does_not_load_is_not_registered():
    small.score("poor", (1, 1))
    (small.OUT / "models/poor/model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="damaged"):
        small.record()
    assert (len(small.versions()), small.ablation("candidate")) == (1, "good")


class Killed(BaseException):
    """No `except Exception` tidies up after it."""


@pytest.mark.parametrize(
    "step",
    [
        "log_model_artifacts",
        "create_model_version",
        "set_model_version_tag",
        "set_registered_model_alias",
    ],
)
def test_registering_goes_on_from_any_interruption(monkeypatch, step):
    def killed(*_, **__):
        raise Killed

    small.score("poor", (1, 1))
    with monkeypatch.context() as patch:
        patch.setattr(MlflowClient, step, killed)
        with pytest.raises(Killed):
            small.record()
    client = connect()
    experiments = [experiment_id(client, "mcorec")]
    assert small.ablation("candidate") == "good"
    assert {run.info.status for run in client.search_runs(experiments)} == {"FINISHED"}

    small.record()
    assert (len(small.versions()), small.version("candidate").tags["dev.wer"]) == (2, "0.01")
    assert [str(one.status) for one in client.search_logged_models(experiments)] == ["READY"] * 2


def test_only_a_registered_version_is_trusted():
    with registry.locate("mcorec", None) as found:
        assert (found.label, found.trusted) == ("mcorec version 1", True)
        with registry.locate("mcorec", str(found.folder)) as copy:
            assert not copy.trusted
