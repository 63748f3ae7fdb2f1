"""Where the project lies. A queued or `--temp` DVC experiment runs in a throwaway copy of it."""

import os
from pathlib import Path


def project_root() -> Path:
    """The real project, also from such a copy."""
    return Path(os.environ.get("DVC_ROOT", ".")).resolve()


def is_throwaway_copy() -> bool:
    return Path.cwd().is_relative_to(project_root() / ".dvc")
