"""What an ablation's run holds."""

import math
from pathlib import Path
from types import SimpleNamespace

import pynvml
from hypothesis import given
from hypothesis import strategies as st
from mlflow.utils.validation import _validate_metric_name

from manyvoices.quality.lineage import Lineage
from manyvoices.tracking.context import refresh
from manyvoices.tracking.entries import key_for
from manyvoices.tracking.machine import Machine
from manyvoices.tracking.runs import TABLE, Extras, record_run
from manyvoices.tracking.store import connect
from tests.tracking.record import record, result


@given(st.text("ab./@ :[é", min_size=1) | st.just("long" * 100))
def test_mlflow_takes_every_key(name):
    _validate_metric_name(key_for(name))
    assert len(key_for(name)) <= 250


def test_datasets_carry_both_digests_and_the_table_its_text(home):
    client, rows = connect(), [{"recording": "<b>007</b>", "wer": 1 / 3}, {"recording": "=1+1"}]
    hashes = {"train": "a" * 32 + ".dir", "dev": "b" * 32 + ".dir"}
    arguments = (result("one", rows=rows), [], Lineage({"train": "c" * 32}), {}, Path("none"))
    run = client.get_run(record_run(client, *arguments, Extras(hashes, {"funnel/kept": 3})))
    inputs = {one.dataset.name: one for one in run.inputs.dataset_inputs}
    assert {name: one.dataset.digest for name, one in inputs.items()} == hashes
    assert {tag.key: tag.value for tag in inputs["train"].tags}["digest"] == "c" * 32
    assert run.data.metrics["funnel/kept"] == 3
    stored = client.load_table(run.info.experiment_id, TABLE, [run.info.run_id])
    assert list(stored["recording"]) == ["<b>007</b>", "=1+1"]


def test_comparisons_change_within_the_run(home, monkeypatch):
    client = connect()
    (run_id,) = record(client, [], "one")
    refresh(client, run_id, {"difference/a": 1, "seeds/b": 2}, {"seeds/used": "1, 2"})
    refresh(client, run_id, {"difference/a": 3}, {})
    monkeypatch.setenv("DVC_EXP_NAME", "trial")
    refresh(client, run_id, {"difference/a": 4}, {})
    held = client.get_run(run_id).data
    assert held.metrics["difference/a"] == 3
    assert math.isnan(held.metrics["seeds/b"])
    assert "seeds/used" not in held.tags


def test_a_gpu_that_tells_only_its_memory_is_still_shown(monkeypatch):
    def refuse(gpu):
        raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_SUPPORTED)

    for name, answer in {
        "nvmlInit": lambda: None,
        "nvmlDeviceGetCount": lambda: 2,
        "nvmlDeviceGetHandleByIndex": lambda index: index,
        "nvmlDeviceGetMemoryInfo": lambda gpu: SimpleNamespace(used=gpu * 5e6),
        "nvmlDeviceGetUtilizationRates": refuse,
    }.items():
        monkeypatch.setattr(pynvml, name, answer)
    assert Machine().load()["system/gpu_1_memory_usage_megabytes"] == 5
