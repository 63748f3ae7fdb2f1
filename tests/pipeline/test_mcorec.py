"""The mcorec track of the `smoke` profile."""

import json

import pytest

from manyvoices.formats.vtt import read_vtt
from tests.pipeline.smoke import ABLATIONS, predicted, store
from tests.pipeline.smoke import MCOREC_DEV as DEV
from tests.support import run

pytestmark = pytest.mark.xdist_group("smoke")


def test_runs_tell_the_whole_story(project):
    client, runs = store(project, "mcorec")
    table = json.loads(run("manyvoices", "compare", "mcorec", "--json", cwd=project).stdout)
    assert {row["ablation"] for row in table} == ABLATIONS["mcorec"]
    for row in table:
        [one] = [one for one in runs if one.info.run_name == row["ablation"]]
        assert one.info.status == "FINISHED"
        assert row["metrics"] == {name: one.data.metrics[name] for name in row["metrics"]}
        assert {"wer", "conversation_f1", "joint_error", "wer_cleaned"} <= row["metrics"].keys()
        assert (
            one.data.metrics["wer_low"] <= one.data.metrics["wer"] <= one.data.metrics["wer_high"]
        )
        assert one.data.params["finetune.schedule.steps"] == "4"
        assert one.data.tags["mlflow.source.git.commit"] in run("git", "log", cwd=project).stdout
        assert len(client.get_metric_history(one.info.run_id, "backbone/loss")) == 4
        assert len(client.get_metric_history(one.info.run_id, "finetune/selection_error")) == 2
        datasets = {
            used.dataset.name for used in client.get_run(one.info.run_id).inputs.dataset_inputs
        }
        assert datasets == {"clips", "train-clean", "ami", "dev"}
        assert "scores_by_recording.json" in [
            f.path for f in client.list_artifacts(one.info.run_id)
        ]
    assert "system2.json" in run("dvc", "metrics", "show", cwd=project).stdout


def test_the_candidate_gives_the_pipelines_words_in_a_new_process(project, tmp_path):
    rows = predicted(project, "mcorec", {"path": [str(project / DEV)]})
    run("manyvoices", "transcribe", DEV, "-o", tmp_path / "out", cwd=project)

    def cues(folder):
        files = sorted(folder.glob("*/*.vtt"))
        return [
            (f.parent.name, f.stem, c.start, c.text) for f in files for c in read_vtt(f, f.stem)
        ]

    served = [(r["recording"], r["speaker"], r["start"], r["text"]) for r in rows if r["text"]]
    assert served
    assert (
        served
        == cues(tmp_path / "out")
        == cues(project / "outputs/smoke/mcorec/results/system2/dev")
    )
    groups = (project / "outputs/smoke/mcorec/results/system2/dev").glob("*/*cluster.json")
    assert {(row["recording"], row["speaker"]): row["conversation"] for row in rows} == {
        (file.parent.name, speaker): conversation
        for file in groups
        for speaker, conversation in json.loads(file.read_text()).items()
    }

    scored = run("manyvoices", "score", "mcorec", DEV, tmp_path / "out", "--json", cwd=project)
    metrics = json.loads((project / "outputs/smoke/mcorec/metrics/system2.json").read_text())
    assert json.loads(scored.stdout)["joint_error"] == metrics["joint_error"]


def test_an_unknown_model_lists_the_known_ones(project, tmp_path):
    done = run(
        "manyvoices", "transcribe", DEV, "-o", tmp_path, "--model", "best", cwd=project, check=False
    )
    assert done.returncode == 1
    assert "Aliases: candidate. Versions: [1]" in done.stderr
