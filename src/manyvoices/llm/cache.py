"""Valid replies, one file each, so that a run that is killed keeps all that it finished."""

import os
import tempfile
from pathlib import Path

from manyvoices.core.errors import InputError
from manyvoices.core.files import read_json, write_json

FORMAT = 1


def project_cache() -> Path:
    # Queued DVC experiments run in a throwaway copy; DVC_ROOT still names the real project.
    return Path(os.environ.get("DVC_ROOT", ".")).resolve() / "outputs" / "llm-cache"


class ReplyCache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder / f"v{FORMAT}"

    def get(self, key: str) -> str | None:
        try:
            return read_json(self._file(key), str)
        except InputError:  # absent, or left empty by a power cut
            return None

    def put(self, key: str, reply: str) -> None:
        write_json(self._file(key), reply)

    def require_writable(self) -> None:
        """To be known before anything is paid for."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.folder).close()
        except OSError as error:
            raise InputError(
                f"Cannot keep replies in {self.folder}: {error.strerror}. Make it writable."
            ) from None

    def _file(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.json"
