"""Ways to look at the project in which the `smoke` profile has run."""

import json
import re
import shutil
import sys
import tempfile
from contextlib import contextmanager

import pytest
from mlflow import MlflowClient

from manyvoices.core.hub import fetch
from manyvoices.grouping.embedding_judge import EmbeddingJudge
from manyvoices.grouping.params import EmbeddingParams
from tests.support import resolved, run

MCOREC_DEV = "outputs/smoke/corpus/mcorec/dev"
CONVERSATIONS_DEV = "outputs/smoke/conversations/dev"
ABLATIONS = {
    "mcorec": {"system2", "per-asd-segment"},
    "longform": {"alternate", "lora-crop-ema"},
    "qa": {"tagged", "silent"},
}
RECORDS = {"mcorec-record@joint_error_cleaned", "longform-record@tcpmer", "qa-record@accuracy"}


def cache_models():
    """All that the profile takes from the hub."""
    corpus = resolved("smoke")["synthesise"]["corpus"]
    fetch(corpus["voice_source"], [f"{voice}.onnx*" for voice in corpus["voices"]])
    EmbeddingJudge(EmbeddingParams())


def offline(project):
    """What to put before a command so that it has no network, and `attempts` lists its tries.
    System calls are traced, since native libraries connect behind Python's back."""
    trace = ("-f", "--seccomp-bpf", "-e", "trace=connect,sendto", "-o", _trace(project))
    prefix = ("unshare", "--map-root-user", "--net", "strace", *trace)
    if shutil.which("unshare") and run(*prefix, "true", check=False).returncode == 0:
        return prefix
    _trace(project).unlink(missing_ok=True)
    return ()


def attempts(project):
    if not _trace(project).exists():
        pytest.skip("needs strace and user namespaces")
    return [line for line in _trace(project).read_text().splitlines() if "AF_INET" in line]


def _trace(project):
    return project.with_name("connections.txt")


def stages_run(done):
    return set(re.findall(r"Running stage '(.+)'", done.stdout))


def repro(project, *targets):
    return stages_run(run("dvc", "repro", *targets, cwd=project))


def store(project, track):
    """A copy, since MLflow keeps one connection for each address even if its file is replaced."""
    copy = shutil.copy(project / "mlruns/mlflow.db", tempfile.mkdtemp(dir=project.parent))
    client = MlflowClient(f"sqlite:///{copy}", f"sqlite:///{copy}")
    return client, client.search_runs([client.get_experiment_by_name(track).experiment_id])


def predicted(project, track, columns):
    """The candidate's rows, from a new process in another folder."""
    script = f"""
import mlflow, pandas
model = mlflow.pyfunc.load_model("models:/{track}@candidate")
print(model.predict(pandas.DataFrame({columns!r})).to_json(orient="records"))
"""
    tracking = {"MLFLOW_TRACKING_URI": f"sqlite:///{project}/mlruns/mlflow.db"}
    return json.loads(run(sys.executable, "-c", script, cwd=project.parent, env=tracking).stdout)


@contextmanager
def edited(path, old, new):
    before = path.read_text()
    assert old in before
    path.write_text(before.replace(old, new, 1))
    try:
        yield
    finally:
        path.write_text(before)
