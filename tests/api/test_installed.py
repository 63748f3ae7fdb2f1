"""manyvoices installed outside the checkout. The heavy dependencies are borrowed from here."""

import hashlib
import json
import os
import shutil
import sys
import sysconfig
import venv
from dataclasses import dataclass
from pathlib import Path

import pytest
import soundfile
import yaml

from tests.corpora.talks import buzz, write_split
from tests.pipeline.smoke import stages_run
from tests.support import PROJECT, run

pytestmark = pytest.mark.slow

IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "test"), ("EMAIL", "test@example.invalid"))
}
TINY = """\
extends: own
compute: {loader_workers: 0, threads: 1}
longform:
  backbones:
    base!: {kind: vibevoice, random: {hidden_size: 64, max_position_embeddings: 1024}}
  schedules:
    tuning!: {steps: 2, batch_size: 1, rates: {lora: 0.01}, warmup_steps: 1, decay: linear}
  decode: {temperatures: []}
  decodings!:
    lora: {model: lora}
  ablations!:
    lora: {decoding: lora}
"""


@dataclass
class Environment:
    folder: Path

    @classmethod
    def holding(cls, requirement, folder):
        venv.create(folder, symlinks=True)
        made = cls(folder)
        run("uv", "pip", "install", "--quiet", "--no-deps", "--python", folder, requirement)
        # A folder named in a .pth file brings none of its own, and so no editable install.
        (made.package.parent / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        return made

    @property
    def package(self):
        return Path(sysconfig.get_path("purelib", vars={"base": self.folder}), "manyvoices")

    def run(self, *command, cwd=None, check=True):
        env = IDENTITY | {"PATH": f"{self.folder / 'bin'}{os.pathsep}{os.environ['PATH']}"}
        return run(*command, cwd=cwd, check=check, env=env)

    def dvc(self, *arguments, cwd, check=True):
        return self.run("python", "-m", "dvc", *arguments, cwd=cwd, check=check)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the sdist, so that both must be whole."""
    folder = tmp_path_factory.mktemp("dist")
    run("uv", "build", "--quiet", "--python", sys.executable, "--out-dir", folder, PROJECT)
    return next(folder.glob("*.whl"))


def git_url(wheel, folder):
    """Of the sources that `wheel` was built from, which the checkout may not have committed."""
    shutil.unpack_archive(next(wheel.parent.glob("*.tar.gz")), folder, filter="data")
    (source,) = folder.iterdir()
    run("git", "init", "--quiet", cwd=source)
    commit(source)
    return f"git+{source.as_uri()}"


def commit(folder):
    run("git", "add", ".", cwd=folder)
    run("git", "commit", "--quiet", "--message", "All", cwd=folder, env=IDENTITY)


def own_workspace(environment, folder):
    environment.run("manyvoices", "init", folder, "--profile", "own")
    for seed, split in enumerate(("train", "dev")):
        write_split(folder / "data/own" / split, seed)
    (folder / "pipelines/tiny.yaml").write_text(TINY)
    environment.run("manyvoices", "profile", "tiny", cwd=folder)
    return folder


def test_a_wheel_trains_and_scores_on_an_own_corpus(wheel, tmp_path):
    environment = Environment.holding(wheel, tmp_path / "env")
    work = own_workspace(environment, tmp_path / "my work")
    environment.dvc("repro", cwd=work)

    assert (work / "outputs/installed/manyvoices").resolve() == environment.package.resolve()
    results = work / "outputs/own/longform"
    hypothesis = results / "results/lora/dev/hyp.stm"
    command = ("manyvoices", "score", "tcpmer", "data/own/dev", hypothesis, "--json")
    scored = json.loads(environment.run(*command, cwd=work).stdout)
    assert scored["tcpmer"] == json.loads((results / "metrics/lora.json").read_text())["tcpmer"]
    assert [row["speakers"] for row in scored["recordings"]] == [1, 2, 3]
    assert environment.run("git", "status", "--porcelain", cwd=work).stdout.split() == [
        *("M", "data.dvc", "M", "params.yaml"),
        *("??", "dvc.lock", "??", "pipelines/tiny.yaml"),
    ]


def test_a_workspace_follows_its_package_through_moves_clones_and_upgrades(wheel, tmp_path):
    target = "mlcslm-prepare@dev"
    first = Environment.holding(git_url(wheel, tmp_path / "source"), tmp_path / "first")
    work = own_workspace(first, tmp_path / "work")
    elsewhere = (work / "data/own/dev/audio/mono.wav").rename(tmp_path / "mono.wav")
    (work / "data/own/dev/audio/mono.wav").symlink_to(elsewhere)
    assert stages_run(first.dvc("repro", target, cwd=work)) == {"installed", "check", target}
    commit(work)

    work = work.rename(tmp_path / "renamed")
    assert stages_run(first.dvc("repro", target, cwd=work)) == {"installed"}
    soundfile.write(elsewhere, buzz(6, 16_000, 1, 9), 16_000)
    assert stages_run(first.dvc("repro", target, cwd=work)) == {"installed", target}

    for module, stale in {"scoring/qa.py": set(), "corpora/lhotse.py": {target}}.items():
        upgraded = first.package / module
        text = upgraded.read_text()
        upgraded.unlink()  # it may be a hard link into uv's cache
        upgraded.write_text(f"{text}# A later release.\n")
        assert stages_run(first.dvc("repro", target, cwd=work)) == {"installed", "check", *stale}

    second = Environment.holding(wheel, tmp_path / "second")
    shutil.rmtree(first.folder)
    run("git", "clone", "--quiet", work, clone := tmp_path / "clone")
    second.dvc("exp", "run", "--queue", "--name", "seven", "-S", "seed=7", "check", cwd=clone)
    second.dvc("exp", "run", "--run-all", cwd=clone)
    ref = run("git", "for-each-ref", "--format=%(refname)", "refs/exps/**/seven", cwd=clone).stdout
    params, lock = (
        run("git", "show", f"{ref.strip()}:{name}", cwd=clone).stdout
        for name in ("params.yaml", "dvc.lock")
    )
    assert yaml.safe_load(params)["seed"] == 7
    assert hashlib.md5(params.encode()).hexdigest() in lock  # so `check` ran on them
    assert "installed" in stages_run(second.dvc("repro", "check", cwd=clone))
    assert (clone / "outputs/installed/manyvoices").resolve() == second.package.resolve()
