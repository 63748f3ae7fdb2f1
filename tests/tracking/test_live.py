"""A stage's run while it trains, and after it has failed, been killed or finished."""

import json
import shutil
from pathlib import Path

import pytest

from manyvoices.core.errors import InputError
from manyvoices.core.params import ParamsFile
from manyvoices.stages.code import listings
from manyvoices.stages.watching import watched
from manyvoices.tracking import journals, live, watch
from manyvoices.tracking.journals import Journal, append, journal_files
from manyvoices.tracking.store import connect
from manyvoices.training.history import Phase
from tests.support import PROJECT
from tests.tracking.record import curve, eventually, record, runs, table, training
from tests.tracking.staged import CURVE, phase, train

CPU = "system/cpu_utilization_percentage"


@pytest.fixture
def client(home):
    return connect()


@pytest.fixture
def unfollowed(monkeypatch):
    """As if every follower had been killed before it sent anything."""

    def refuse(path):
        raise OSError

    monkeypatch.setattr(watch, "start_follower", refuse)


def stop(error):
    def halfway():
        raise error

    return halfway


def test_no_training_stage_depends_on_tracking_code():
    found = listings(PROJECT / "src/manyvoices")
    for stage in ("mcorec_train", "longform_train", "qa_train"):
        assert "core/journal.py" in found[stage]
        assert "tracking/" not in found[stage]


def test_a_brief_training_gives_only_its_ablations_runs(client):
    train(0.1)
    run_ids = record(client, [phase(0.1)], "tuned", "other")
    assert table(client) == [("tuned", "FINISHED"), ("other", "FINISHED")]
    for run_id in run_ids:
        assert curve(client, run_id) == CURVE
        assert curve(client, run_id, CPU)
    assert record(client, [phase(0.1)], "tuned", "other") == run_ids


def test_a_killed_training_goes_on_in_its_run_which_its_ablation_takes_over(client, unfollowed):
    with training():
        append(journal_files()[0], followed=True)
        live.catch_up(client)
        assert table(client) == [("tuned", "RUNNING")]
    live.catch_up(client)
    (killed,) = runs(client)
    assert killed.info.status == "KILLED"
    assert curve(client, killed.info.run_id) == CURVE[:3]

    train(0.1)
    assert record(client, [phase(0.1)], "best", "other")[0] == killed.info.run_id
    assert table(client) == [("best", "FINISHED"), ("other", "FINISHED")]
    assert curve(client, killed.info.run_id) == CURVE


def test_an_earlier_phases_run_is_folded_in_with_its_system_metrics(client, unfollowed):
    train(0.1, lambda: append(journal_files()[0], followed=True))
    live.catch_up(client)
    assert table(client) == [("tuned", "FINISHED")]
    (run_id,) = record(client, [phase(0.1), Phase("more", {})], "later")
    assert table(client) == [("later", "FINISHED")]
    assert curve(client, run_id) == CURVE
    assert curve(client, run_id, "system/tune/cpu_utilization_percentage")


def test_a_changed_setting_starts_a_run_that_is_linked_to_the_failed_one(client, unfollowed):
    with pytest.raises(InputError):
        train(9.0, stop(InputError("The loss is nan.")))
    train(0.1)
    record(client, [phase(0.1)], "tuned")
    failed, second = runs(client)
    assert (failed.info.status, failed.data.tags["error"]) == ("FAILED", "The loss is nan.")
    assert (failed.data.params["tune.rate"], second.data.params["tune.rate"]) == ("9.0", "0.1")
    assert second.data.tags["follows"] == failed.info.run_id


@pytest.mark.parametrize("error", [MemoryError("Too long."), KeyboardInterrupt()])
def test_the_same_settings_go_on_in_the_same_run(client, unfollowed, error):
    with pytest.raises(type(error)):
        train(0.1, stop(error))
    live.catch_up(client)
    (stopped,) = runs(client)
    assert stopped.info.status == ("FAILED" if isinstance(error, Exception) else "KILLED")
    train(0.1)
    assert record(client, [phase(0.1)], "tuned") == [stopped.info.run_id]
    assert "error" not in runs(client)[0].data.tags


def test_a_parallel_experiment_with_the_same_settings_has_its_own_run(
    client, home, monkeypatch, unfollowed
):
    with training():
        append(journal_files()[0], followed=True)
        (home / "queued").mkdir()
        shutil.copy("params.yaml", "queued")
        monkeypatch.chdir("queued")
        monkeypatch.setenv("DVC_ROOT", str(home))
        train(0.1)
        record(client, [phase(0.1)], "best")
        assert table(client) == [("tuned", "RUNNING"), ("best", "FINISHED")]


def test_another_machines_stage_is_closed_only_after_a_long_silence(client):
    path = journals.new_journal_file("far")
    header = {"track": "qa", "name": "far", "started": journals.now(), "followed": True}
    append(path, format=1, process=["another machine", 1, 0], **header)
    live.catch_up(client)
    assert table(client) == [("far", "RUNNING")]
    append(path, time=journals.now() - 1000 * journals.SILENT_SECONDS)
    live.catch_up(client)
    assert table(client) == [("far", "KILLED")]


def test_a_journal_cut_anywhere_can_be_read_and_continued(home):
    train(0.1)
    (path,) = journal_files()
    whole = path.read_bytes()
    for size in range(0, len(whole), 7):
        path.write_bytes(whole[:size])
        append(path, status="FAILED")
        assert Journal.read(path).status == "FAILED"


class KilledError(Exception):
    pass


@pytest.mark.parametrize("call", ["log_batch", "log_inputs", "set_terminated"])
def test_an_interrupted_record_leaves_nothing_running(client, unfollowed, monkeypatch, call):
    def die(*_, **__):
        raise KilledError

    train(0.1, lambda: append(journal_files()[0], followed=True))
    live.catch_up(client)
    with monkeypatch.context() as patch:
        patch.setattr(client, call, die)
        with pytest.raises(KilledError):
            record(client, [phase(0.1)], "best")
    (run_id,) = record(client, [phase(0.1)], "best")
    assert table(client) == [("best", "FINISHED")]
    assert curve(client, run_id) == CURVE


def test_an_interrupted_mending_is_finished_too(client, monkeypatch):
    def die(*_, **__):
        raise KilledError

    for call in ("log_inputs", "delete_run"):
        with monkeypatch.context() as patch:
            patch.setattr(client, call, die)
            with pytest.raises(KilledError):
                record(client, [], "best")
    record(client, [], "best")
    assert table(client) == [("best", "FINISHED")]


def test_a_repeat_with_another_seed_leaves_no_row(client, unfollowed):
    Path("params.yaml").write_text(Path("params.yaml").read_text() + "repeat: true\nseed: 7\n")

    def look():
        append(journal_files()[0], followed=True)
        live.catch_up(client)
        assert table(client) == [("tuned (seed 7)", "RUNNING")]

    train(0.1, look)
    live.catch_up(client)
    assert table(client) == []


@pytest.mark.slow
def test_a_failure_in_a_temporary_workspace_is_kept_without_any_key(client, home, monkeypatch):
    keys = {"HOUSE": "sesame", "HF_TOKEN": "hf_planted_token", "PROXY": "http://me:hunter2@host"}
    scratch = home / ".dvc/tmp/exps/one"
    scratch.mkdir(parents=True)
    shutil.copy("params.yaml", scratch)
    monkeypatch.chdir(scratch)
    for name, value in (keys | {"DVC_ROOT": str(home), "DVC_EXP_NAME": "bold-idea"}).items():
        monkeypatch.setenv(name, value)
    params = ParamsFile()

    def stage():
        params.get("qa.judge", dict)
        raise ValueError(f"Refused {json.dumps(keys)}")

    with pytest.raises(ValueError, match="Refused"), watched(params, "qa_filter", ["hard"]):
        stage()
    monkeypatch.chdir(home)
    shutil.rmtree(scratch)
    (run,) = eventually(lambda: [one for one in runs(client) if one.info.status == "FAILED"])
    assert run.info.run_name == "qa_filter hard"
    assert run.data.params["qa.judge.model"] == "small"
    assert run.data.tags["dvc_experiment"] == "bold-idea"
    assert run.data.tags["error"].startswith("ValueError: Refused")
    stored = b"".join(file.read_bytes() for file in home.glob("mlruns/**/*") if file.is_file())
    assert b"Traceback" in stored
    assert not any(key in stored for key in (b"sesame", b"hf_planted_token", b"hunter2"))


@pytest.mark.slow
def test_the_curve_and_the_load_appear_while_the_stage_runs(client):
    with training(follow_seconds=0) as stage:
        (run,) = eventually(lambda: [one for one in runs(client) if CPU in one.data.metrics])
        assert run.info.status == "RUNNING"
        assert curve(client, run.info.run_id) == CURVE[:3]
        stage.kill()  # the stage alone, as when memory runs out
        eventually(lambda: table(client) == [("tuned", "KILLED")])
