"""The files that a workspace gets from the installed package, and its record of them."""

import re
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Self

import manyvoices
from manyvoices.core.errors import InputError
from manyvoices.core.files import Header, digest_of, read_versioned, write_json

PACKAGE = Path(manyvoices.__file__).parent
FORMAT = 1
RECORD = ".manyvoices.json"
GRAPH = "dvc.yaml"
OFFERED = ".new"  # ends the name of a new release's file, where the user has edited the old one
LINK = Path("outputs/installed/manyvoices")

# An absolute path in the parameters would fail in a clone, and a link that no stage makes would be
# missing from a clone and from the copy in which a queued experiment runs.
LINK_STAGE = f"""\
  installed:
    desc: Links the installed package, wherever this machine has it.
    cmd: ${{stage}} installed
    always_changed: true
    outs:
      - {LINK.parent}:
          cache: false

"""


def release_files() -> dict[str, bytes]:
    """What each release brings anew: the graph, the profiles and the manual."""
    root = _root()
    found = (path for name in ("pipelines", "docs") for path in sorted((root / name).rglob("*")))
    files = {
        path.relative_to(root).as_posix(): path.read_bytes()
        for path in found
        if path.is_file() and not path.name.startswith(".")
    }
    base = "pipelines/paper.yaml"
    files[base] = re.sub(rb"(?m)^code: .*", f"code: {LINK}".encode(), files[base])
    return {GRAPH: graph(), **files}


def graph() -> bytes:
    return shipped(GRAPH).replace(b"\nstages:\n", b"\nstages:\n" + LINK_STAGE.encode(), 1)


def shipped(name: str) -> bytes:
    return (_root() / name).read_bytes()


def _root() -> Path:
    """A wheel has the files beside the package. An editable install has them in its checkout."""
    for root in (PACKAGE.with_name("manyvoices_workspace"), PACKAGE.parent.parent):
        if (root / GRAPH).is_file():
            return root
    raise InputError(f"{PACKAGE} was installed without its {GRAPH}. Install manyvoices again.")


def release() -> str:
    return metadata.version("manyvoices")


def digest(content: bytes) -> str:
    return digest_of(content.hex())


@dataclass(frozen=True)
class Record(Header):
    release: str
    files: dict[str, str]  # a digest of each as it was given, by which the user's edits show

    @classmethod
    def of(cls, files: dict[str, bytes]) -> Self:
        return cls(FORMAT, release(), {name: digest(content) for name, content in files.items()})

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not (folder / RECORD).is_file():
            raise InputError(
                f"{folder.resolve()} has no {RECORD}, so `manyvoices init` did not make it. Give a "
                "workspace's folder, or restore that file from git."
            )
        return read_versioned(folder / RECORD, cls, FORMAT)

    def write(self, folder: Path) -> None:
        write_json(folder / RECORD, self)


def link_package(folder: Path) -> None:
    link = folder / LINK
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(PACKAGE, target_is_directory=True)
    # DVC does not look into the link here, and warns of an empty output.
    (link.parent / "release").write_text(release() + "\n")
