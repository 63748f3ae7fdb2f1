"""DVC's own commands for experiments, on a copy of the `smoke` project."""

import json

import pytest

from tests.pipeline.smoke import ABLATIONS, store
from tests.support import commit, run
from tests.tracking.record import eventually

pytestmark = pytest.mark.slow

THRESHOLD = "mcorec.groupings.overlap.min_similarity"


def test_experiments_are_shown_by_dvc_and_logged_to_the_projects_store(own_project):
    def dvc(*arguments):
        return run("dvc", *arguments, cwd=own_project).stdout

    def experiment(name, *how):
        change = f"{THRESHOLD}={thresholds[name]}"
        return dvc("exp", "run", *how, "--name", name, "--set-param", change, "mcorec-record")

    thresholds = {"temporary": "0.1", "queued": "0.2", "in-place": "0.3"}
    run("git", "config", "user.name", "test", cwd=own_project)
    run("git", "config", "user.email", "test@example.invalid", cwd=own_project)
    commit(own_project)
    assert "mcorec-score@system2" in dvc("dag", "--dot")
    assert "joint_error" in dvc("metrics", "show")

    shown = experiment("temporary", "--temp")
    experiment("queued", "--queue")
    try:
        dvc("queue", "start")
        shown += dvc("queue", "logs", "--follow", "queued")
        eventually(lambda: "Running" not in dvc("queue", "status"))
        assert "Success" in dvc("queue", "status")
    finally:
        run("dvc", "queue", "stop", "--kill", cwd=own_project, check=False)
    shown += experiment("in-place")
    assert shown.count("Running stage 'mcorec-fit@overlap'") == len(thresholds)
    assert "Running stage 'mcorec-tune" not in shown

    runs = store(own_project, "mcorec")[1]
    assert {one.info.status for one in runs} == {"FINISHED"}
    assert len(runs) == len(ABLATIONS["mcorec"]) + len(thresholds)
    logged = {
        one.data.tags["dvc_experiment"]: one.data.params["system.grouping.min_similarity"]
        for one in runs
        if "dvc_experiment" in one.data.tags
    }
    assert logged == thresholds
    for one in runs:
        assert (own_project / "mlruns/artifacts/mcorec" / one.info.run_id).is_dir()

    table = dvc("exp", "show", "--csv")
    assert all(name in table for name in thresholds)
    changes = json.loads(dvc("metrics", "diff", "--all", "--json"))
    assert "conversation_f1" in changes["outputs/smoke/mcorec/metrics/per-asd-segment.json"]
    dvc("plots", "diff", "temporary", "queued")
    assert "Training loss, mcorec" in (own_project / "dvc_plots/index.html").read_text()
