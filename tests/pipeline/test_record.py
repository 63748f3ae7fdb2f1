"""The `smoke` project's record in MLflow and its plots."""

import shutil
import sys

import pytest
import yaml

from tests.pipeline.smoke import ABLATIONS, RECORDS, repro, store
from tests.support import run

pytestmark = pytest.mark.xdist_group("smoke")


def recorded(project):
    """But for the system metrics, which no output holds."""
    found = {}
    for track in ABLATIONS:
        client, runs = store(project, track)
        tags = client.get_model_version_by_alias(track, "candidate").tags
        found[track] = [tags[name] for name in ("weights_and_settings", "ablation", "dev.data")]
        for one in runs:
            for name in (name for name in one.data.metrics if not name.startswith("system/")):
                points = client.get_metric_history(one.info.run_id, name)
                found[track, one.info.run_name, name] = sorted((p.step, p.value) for p in points)
    return found


def test_outputs_hold_no_run_id_or_absolute_path(project):
    runs = [one.info.run_id for track in ABLATIONS for one in store(project, track)[1]]
    for path in (project / "outputs").rglob("*.json*"):
        assert not any(text in path.read_text() for text in [str(project), *runs]), path


def test_dvc_draws_the_plots(project):
    run("dvc", "plots", "show", cwd=project)
    page = (project / "dvc_plots/index.html").read_text()
    assert "Grouping against word errors" in page
    assert "before and after matching" in page
    assert all(f"Training loss, {track}" in page for track in ABLATIONS)


def test_a_second_run_builds_nothing_and_records_nothing(project):
    before = {track: {one.info.run_id for one in store(project, track)[1]} for track in ABLATIONS}
    assert repro(project) == RECORDS
    for track, ablations in ABLATIONS.items():
        client, runs = store(project, track)
        assert {one.info.run_id for one in runs} == before[track]
        assert sorted(one.info.run_name for one in runs) == sorted(ablations)
        assert len(client.search_model_versions(f"name = '{track}'")) == 1


def test_a_run_holds_its_data_curves_and_load(project):
    stages = yaml.safe_load((project / "dvc.lock").read_text())["stages"].values()
    hashes = {out["md5"] for stage in stages for out in stage.get("outs", ())}
    commit = run("git", "rev-parse", "HEAD", cwd=project).stdout.strip()
    for track in ABLATIONS:
        for one in store(project, track)[1]:
            assert one.data.tags["mlflow.source.git.commit"] == commit
            assert {used.dataset.digest for used in one.inputs.dataset_inputs} <= hashes
            assert any(name.endswith("/loss") for name in one.data.metrics)
            assert "system/cpu_utilization_percentage" in one.data.metrics
            files = project / "mlruns/artifacts" / track / one.info.run_id / "artifacts"
            assert (files / "scores_by_recording.json").is_file()
    assert "decoding/windows" in store(project, "longform")[1][0].data.metrics
    assert "funnel/generated.questions" in store(project, "qa")[1][0].data.metrics


def test_plain_mlflow_loads_the_candidate_in_a_renamed_project(own_project):
    run("manyvoices", "stage", "qa_record", "accuracy", cwd=own_project)  # the store is now its own
    renamed = own_project.rename(own_project.with_name("renamed"))
    script = "import mlflow; mlflow.pyfunc.load_model('models:/mcorec@candidate')"
    run(sys.executable, "-c", script, cwd=renamed)
    assert not own_project.exists()


def test_a_deleted_record_comes_back_without_training(own_project):
    before = recorded(own_project)
    shutil.rmtree(own_project / "mlruns")
    assert repro(own_project) == RECORDS
    assert recorded(own_project) == before
