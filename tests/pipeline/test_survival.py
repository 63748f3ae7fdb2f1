"""The `smoke` pipeline after kill -9."""

import random
import re
from pathlib import Path

import pytest

from manyvoices.core.files import digest_of_files
from tests.pipeline.killing import after, killed_repro, on_new_checkpoint
from tests.pipeline.smoke import ABLATIONS, repro, store
from tests.support import run, workspace

KILLS = 20


def outputs(project):
    """Every file, hidden drafts and unfinished work included."""
    files = filter(Path.is_file, (project / "outputs/smoke").rglob("*"))
    return {str(file.relative_to(project)): digest_of_files(file) for file in files}


def scores(project):
    found = {}
    for track in ABLATIONS:
        client, runs = store(project, track)
        assert [one.info.status for one in runs] == ["FINISHED"] * len(ABLATIONS[track])
        assert len(client.search_model_versions(f"name = '{track}'")) == 1
        for one in runs:
            found[one.info.run_name] = {
                name: [(m.step, m.value) for m in client.get_metric_history(one.info.run_id, name)]
                for name in one.data.metrics
                if not name.startswith("system/")
            }
    return found


def saving_every_step(project):
    file = project / "params.yaml"
    file.write_text(re.sub(r"checkpoint_minutes: \d+", "checkpoint_minutes: 0", file.read_text()))
    return project


def mend_locks(project):
    """DVC rewrites two files in place. One that it can no longer read is deleted, as documented."""
    deleted = []
    while (status := run("dvc", "status", "check", cwd=project, check=False)).returncode:
        [name] = (name for name in (".dvc/tmp/rwlock", "dvc.lock") if name in status.stderr)
        (project / name).unlink()
        deleted.append(name)
    return deleted


def test_a_killed_training_goes_on_to_the_same_weights(untouched, own_project):
    copy = saving_every_step(own_project)
    again = ("--single-item", "--force", "longform-train@lora-crop")
    assert killed_repro(copy, on_new_checkpoint(copy), *again)[1]
    assert killed_repro(copy, after(1, random.Random(0).uniform(0, 3)), *again)[1]
    mend_locks(copy)
    assert "Continuing lora-crop" in run("dvc", "repro", *again, cwd=copy).stderr
    assert not any("-train" in stage for stage in repro(copy, "longform-record"))
    assert outputs(copy) == outputs(untouched)
    assert scores(copy) == scores(untouched)


@pytest.mark.slow
def test_a_run_that_is_killed_again_and_again_equals_an_unbroken_one(untouched, tmp_path):
    folder, rng = saving_every_step(workspace(tmp_path / "killed", "smoke")), random.Random(8)
    waiting = set(run("dvc", "stage", "list", "--name-only", cwd=folder).stdout.split())
    kills, continued, cut_locks = [], 0, []
    while len(kills) < KILLS:
        # Spread over the whole graph. One in three comes sooner if a training saves.
        at_random = after(max(len(waiting) // (KILLS - len(kills)), 1), rng.uniform(0, 5))
        saved = on_new_checkpoint(folder) if rng.random() < 1 / 3 else lambda _: False
        output, was_killed = killed_repro(folder, lambda x, a=at_random, b=saved: a(x) or b(x))
        started = re.findall(r"Running stage '(.+)'", output)
        waiting -= set(started)
        continued += "Continuing" in output
        if was_killed:
            kills.append(started[-1])
            cut_locks += mend_locks(folder)
    repro(folder)
    print(f"Killed in {kills}; {continued} trainings continued; DVC had cut {cut_locks}")
    assert len(set(kills)) >= KILLS / 2
    assert outputs(folder) == outputs(untouched)
    assert scores(folder) == scores(untouched)
