"""The files of a corpus's folder that DVC watches. A change to any other would go unnoticed."""

import filecmp
import shlex
from collections import deque
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from manyvoices.core.errors import InputError
from manyvoices.core.files import visible
from manyvoices.formats.names import as_stored


def watched_files(folder: Path) -> Iterator[Path]:
    """DVC follows a link to a file, but does not look into a linked folder below a dependency."""
    for path in visible(folder):
        if not path.is_dir():
            yield path
        elif path.is_symlink():
            raise InputError(
                f"{path} is a link to a folder, in which DVC would not notice changes. Remove the "
                f"link, and link each file instead: {_linking(path.resolve(), path)}"
            )
        else:
            yield from watched_files(path)


def require_watched(corpus: Path) -> None:
    """For a stage, which would otherwise look current after its corpus had changed."""
    if corpus.is_dir():
        deque(watched_files(corpus), maxlen=0)


class Watched:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files = dict.fromkeys(watched_files(folder))
        self.by_target = {file.resolve(): file for file in self.files}

    def find(self, named: str) -> Path:
        """The file of the folder that a manifest in it calls `named`."""
        if "\0" in named:
            raise InputError(f"{named!r} is no path. Mend the manifest.")
        # Lhotse takes a relative path from the working directory.
        there = next(filter(Path.is_file, (self.folder / named, Path(named))), None)
        if there and there.resolve() in self.by_target:
            return self.by_target[there.resolve()]

        # A folder that was moved or copied still has its old place in the manifests.
        parts = PurePosixPath(named.replace("\\", "/")).parts
        ends = (as_stored(self.folder.joinpath(*parts[cut:])) for cut in range(len(parts)))
        moved = next((end for end in ends if end in self.files and end.is_file()), None)
        if moved and (there is None or filecmp.cmp(there, moved, shallow=False)):
            return moved
        if there is None:
            raise InputError(f"{named} does not exist. Put it in {self.folder}, or mend the path.")
        raise InputError(
            f"{named} lies outside {self.folder}, where DVC would not notice a change to it. Link "
            f"the audio into the folder: {_linking(there.resolve().parent, self.folder)}"
        )


def _linking(source: Path, target: Path) -> str:
    return shlex.join(["cp", "-rs", str(source), str(target)])
