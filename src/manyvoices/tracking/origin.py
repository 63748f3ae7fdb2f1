"""Where a run comes from: its commit and its DVC experiment."""

import os
import shutil
import subprocess


def origin_tags() -> dict[str, str]:
    head = _git("rev-parse", "HEAD")
    changed = _git("status", "--porcelain", "--untracked-files=no", "--", ":!dvc.lock")
    tags = {
        "mlflow.source.name": "dvc exp run" if "DVC_EXP_NAME" in os.environ else "dvc repro",
        # A temporary workspace has a commit of its own, which nobody can look up later.
        "mlflow.source.git.commit": os.environ.get("DVC_EXP_BASELINE_REV") or head,
        "uncommitted_changes": str(bool(changed)).lower() if head else "",
        "dvc_experiment": os.environ.get("DVC_EXP_NAME", ""),
    }
    return {name: value for name, value in tags.items() if value}


def _git(*arguments: str) -> str:
    if not shutil.which("git"):  # DVC does without it
        return ""
    # Without the option, a killed `git status` can leave the index locked.
    command = ["git", "--no-optional-locks", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.stdout.strip() if done.returncode == 0 else ""
