"""What a change to the `smoke` project runs again."""

import shutil

import pytest

from tests.pipeline.smoke import MCOREC_DEV as DEV
from tests.pipeline.smoke import edited, repro, stages_run, store
from tests.support import run

pytestmark = pytest.mark.xdist_group("smoke")


def test_a_misspelt_key_stops_the_run_before_any_output_is_touched(project):
    with edited(project / "params.yaml", "clip_norm", "clip_nrom"):
        done = run("dvc", "repro", cwd=project, check=False)
    assert done.returncode != 0
    assert "mcorec.optimiser.clip_nrom: unknown key" in done.stderr
    assert stages_run(done) == {"check"}
    assert repro(project, "check") <= {"check"}


@pytest.mark.parametrize(
    ("file", "old", "new", "stale"),
    [
        (
            "params.yaml",
            "overlap: {times: asd, min_similarity: 0.7}",
            "overlap: {times: asd, min_similarity: 0.5}",
            {"mcorec-fit@overlap", "mcorec-score@per-asd-segment", "mcorec-robustness@robustness"},
        ),
        (
            "src/manyvoices/scoring/qa.py",
            "\nfrom typing",
            "\n# changed\nfrom typing",
            {"qa-silence@silent", "qa-score@tagged", "qa-score@silent"},
        ),
    ],
)
def test_a_change_runs_only_what_it_reaches(project, file, old, new, stale):
    targets = ["mcorec-score", "mcorec-robustness", "longform-score", "qa-score"]
    with edited(project / file, old, new):
        assert repro(project, *targets) == {"check", *stale}
    assert repro(project, *targets) <= {"check"}


def test_a_planted_leak_stops_the_pipeline(own_project):
    project = own_project
    leaked = shutil.copytree(project / "outputs/smoke/corpus/mcorec/train", project / "leaked")
    shutil.copytree(project / DEV / "session_2", leaked / "session_99")
    with edited(project / "params.yaml", "outputs/smoke/corpus/mcorec/train", "leaked"):
        done = run("dvc", "repro", "mcorec-record", cwd=project, check=False)
    assert "train/session_99 has the very sound of dev/session_2" in done.stderr
    assert done.stderr.strip().endswith("exited with 1")
    assert "mcorec-validate@joint_error_cleaned" in stages_run(done)
    assert not any(stage.startswith(("mcorec-set", "mcorec-tune")) for stage in stages_run(done))
    [failed] = (one for one in store(project, "mcorec")[1] if one.info.status == "FAILED")
    assert "has the very sound" in failed.data.tags["error"]
