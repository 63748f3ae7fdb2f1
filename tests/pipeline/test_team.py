"""Two clones that share an MLflow server and a DVC remote on S3, both on loopback."""

import json
import shutil
import sys

import boto3
import pytest
from mlflow import MlflowClient
from moto.server import ThreadedMotoServer

from tests.pipeline.smoke import ABLATIONS, CONVERSATIONS_DEV, stages_run
from tests.support import commit, run
from tests.tracking.server import free_port, serving

pytestmark = pytest.mark.slow

AWS = {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}
LOAD = """
import sys, mlflow, pandas
model = mlflow.pyfunc.load_model("models:/longform@champion")
print(model.predict(pandas.DataFrame({"path": sys.argv[1:]})).to_json(orient="records"))
"""


@pytest.fixture
def s3(monkeypatch):
    for name, value in AWS.items():
        monkeypatch.setenv(name, value)
    server = ThreadedMotoServer("127.0.0.1", port := free_port(), verbose=False)
    server.start()
    boto3.client("s3", endpoint_url=f"http://127.0.0.1:{port}").create_bucket(Bucket="team")
    yield f"http://127.0.0.1:{port}"
    server.stop()


@pytest.fixture
def tracking(tmp_path):
    (folder := tmp_path / "server").mkdir()
    options = ["--host", "127.0.0.1", "--workers", "1", "--backend-store-uri", "sqlite:///team.db"]
    with serving([sys.executable, "-m", "mlflow", "server", *options], port := free_port(), folder):
        yield f"http://127.0.0.1:{port}"


def record(address):
    client = MlflowClient(address, address)
    return {
        track: (
            sorted(
                (one.info.run_name, one.info.run_id, one.info.status)
                for one in client.search_runs([client.get_experiment_by_name(track).experiment_id])
            ),
            [one.version for one in client.search_model_versions(f"name = '{track}'")],
            client.get_registered_model(track).aliases,
        )
        for track in ABLATIONS
    }


def test_a_second_clone_reproduces_without_training_and_loads_the_champion(
    own_project, s3, tracking, tmp_path
):
    first, second, shared = own_project, tmp_path / "second", {"MLFLOW_TRACKING_URI": tracking}
    shutil.rmtree(first / "mlruns")
    run("dvc", "remote", "add", "--default", "team", "s3://team/dvc", cwd=first)
    run("dvc", "remote", "modify", "team", "endpointurl", s3, cwd=first)
    run("dvc", "repro", cwd=first, env=shared)
    run("manyvoices", "promote", "longform", cwd=first, env=shared)
    commit(first)
    run("dvc", "push", cwd=first)
    before = record(tracking)
    assert {track: {one[0] for one in before[track][0]} for track in before} == ABLATIONS

    run("git", "clone", "--quiet", first, second)
    shutil.rmtree(first)
    run("dvc", "pull", "--allow-missing", cwd=second)
    assert not (second / "outputs/smoke/mcorec/data/dev").exists()  # faces are never pushed
    ran = stages_run(run("dvc", "repro", cwd=second, env=shared))
    kinds = {stage.partition("@")[0].partition("-")[2] for stage in ran}
    assert kinds == {"prepare", "clean", "validate", "report", "record"}
    assert record(tracking) == before
    assert not (second / "mlruns/mlflow.db").exists()

    found = run(sys.executable, "-c", LOAD, CONVERSATIONS_DEV, cwd=second, env=shared)
    scored = json.loads(
        (second / "outputs/smoke/longform/results/lora-crop-ema/dev/hyp.json").read_text()
    )
    assert [row["text"] for row in json.loads(found.stdout) if row["text"]] == [
        segment["words"] for segment in scored if segment["words"]
    ]
