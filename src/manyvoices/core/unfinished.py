"""Where a stage keeps its unfinished work, and for how long.

DVC deletes a stage's output before it runs the stage, and records it only some time after the stage
has ended. So the work must outlast the stage: a later one removes it, if DVC got that far.
"""

import os
import shutil
from pathlib import Path

from manyvoices.core.project import is_throwaway_copy, project_root

FINISHED = "finished"
DVC_LOCK = Path("dvc.lock")


def state_folder(root: Path, key: str) -> Path:
    """`root` is one stage's, under `Layout.resume`. `key` is a digest of all that it reads."""
    if is_throwaway_copy():
        # The workspace is thrown away, and other experiments run this stage at the same time.
        root = project_root() / root.with_name(f"{root.name}-{key}")
    (root / key).mkdir(parents=True, exist_ok=True)
    return root / key


def release(folder: Path) -> None:
    """The output is written. What earlier attempts left under other keys goes with `folder`."""
    if awaits_dvc():
        (folder.parent / FINISHED).touch()
    else:
        shutil.rmtree(folder.parent, ignore_errors=True)


def sweep(out: Path) -> None:
    """Called before every stage. A lock file that was written since the last stage finished can
    therefore only be the record of that stage."""
    for mark in out.glob(f"*/resume/*/{FINISHED}"):
        if DVC_LOCK.exists() and DVC_LOCK.stat().st_mtime_ns >= mark.stat().st_mtime_ns:
            for folder in mark.parent.glob("*/"):  # the mark goes last, in case of a kill
                shutil.rmtree(folder)
            shutil.rmtree(mark.parent)
        else:
            mark.unlink()


def awaits_dvc() -> bool:
    return is_run_by_dvc() and not is_throwaway_copy()


def is_run_by_dvc() -> bool:
    return "DVC_STAGE" in os.environ
