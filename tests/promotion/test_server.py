"""A team's MLflow server, which holds the artifacts too."""

import json
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from manyvoices.cli import app
from manyvoices.core.params import ParamsFile
from manyvoices.stages.promotion import RefusedError, promote, roll_back
from manyvoices.stages.submission import submit
from manyvoices.tracking.registry import locate
from tests.promotion import small
from tests.tracking.server import free_port, serving

pytestmark = small.MARKS


def test_a_champion_is_restored_replaced_and_submitted_through_a_server(clone, monkeypatch):
    home = clone(store=False)
    (team := home.with_name("team")).mkdir()
    (home / "mlruns/mlflow.db").rename(team / "mlflow.db")
    command = [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--workers", "1"]
    with serving(command, port := free_port(), team):
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
        done = CliRunner().invoke(app, ["promote", "mcorec", "champion", "--json"])
        assert json.loads(done.stdout)["outcome"] == "unchanged"
        assert small.record() == small.record()
        assert (len(small.versions()), small.ablation("candidate")) == (1, "good")

        with pytest.raises(RefusedError, match="worse"):
            promote(ParamsFile(), "mcorec", "poor")
        promote(ParamsFile(), "mcorec", "poor", reason="a test")
        with locate("mcorec", None) as found:
            assert found.label == "mcorec version 2"
        assert roll_back(ParamsFile(), "mcorec").difference.verdict == "better"
        made = submit(ParamsFile(), "mcorec", Path("entry.zip"), reason="made-up scores")
    assert (made.version, made.dev_in_mlflow["wer"]) == (1, 0.11)
    assert len(list(team.glob("mlartifacts/**/model.safetensors"))) == 2
    assert not (home / "mlruns/mlflow.db").exists()
