"""Making a workspace from the installed package, and bringing it up to a new release."""

import logging
import shlex
import shutil
import subprocess
import tempfile
from contextlib import chdir
from dataclasses import dataclass, field
from importlib import metadata, util
from pathlib import Path

from manyvoices.api.common import PathArgument
from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import read_text, whole
from manyvoices.core.params import PARAMS_FILE, read_yaml
from manyvoices.stages import profiles, template
from manyvoices.stages.template import OFFERED, RECORD, Record

log = logging.getLogger(__name__)

IGNORE_FILES = (".gitignore", ".dvcignore")  # where these exist, lines are added
README = "README.md"
INTRODUCTION = """\
# A manyvoices workspace

With the environment in which manyvoices is installed activated:

```sh
dvc repro            # builds the profile in params.yaml, and later only what a change reaches
manyvoices compare   # the ablations, with intervals
manyvoices ui        # the runs, in MLflow
manyvoices profile   # lists the profiles in pipelines/; add a name to switch
```

Put corpora under `data/`. Commit `params.yaml` and `dvc.lock` to keep a result.

| Page | Topic |
|---|---|
| [docs/workspace.md](docs/workspace.md) | Cloning, moving and upgrading this folder |
| [docs/own-corpus.md](docs/own-corpus.md) | Training on Lhotse manifests, or audio with SegLST |
| [docs/parameters.md](docs/parameters.md) | Profiles and parameters |
| [docs/commands.md](docs/commands.md) | All commands |
"""


@dataclass(frozen=True)
class Workspace:
    folder: Path
    profile: str
    committed: bool  # False inside a repository of the user's own
    missing: list[str]  # requirements that the profile needs and the environment lacks


@dataclass(frozen=True)
class Upgrade:
    release: str
    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)  # unedited, and no longer shipped
    offered: list[str] = field(default_factory=list)  # edited, so the new one is `<name>.new`


def init(folder: PathArgument, profile: str = "demo") -> Workspace:
    """Make `folder` a workspace in which `dvc repro` builds `profile`. Overwrites nothing."""
    folder = Path(folder)
    if not shutil.which("git"):
        raise InputError("git is not installed, and DVC needs it. Install it first.")
    released = template.release_files()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        _write(Path(), released)
        profiles.activate(profile)
        Record.of(released).write(Path())
        files = released | {name: Path(name).read_bytes() for name in (str(PARAMS_FILE), RECORD)}
        missing = _missing_extra()
    files |= {
        name: template.shipped(name) for name in ("data.dvc", ".dvc/config", ".dvc/.gitignore")
    }
    _require_free(folder, [*files, "outputs", "dvc.lock"])
    if not (folder / README).exists():
        files[README] = INTRODUCTION.encode()

    ignored = {name: template.shipped(name).decode().splitlines() for name in IGNORE_FILES}
    additions = {name: _lacking(folder / name, lines) for name, lines in ignored.items()}
    _write(folder, files)
    for name, text in additions.items():
        with (folder / name).open("a", encoding="utf-8") as file:
            file.write(text)
    (folder / "data").mkdir(exist_ok=True)
    template.link_package(folder)
    return Workspace(folder, profile, _start_history(folder, [*files, *ignored]), missing)


def upgrade(folder: PathArgument = ".") -> Upgrade:
    """Give a workspace the installed release's graph, profiles and manual. A file that the user
    has edited stays, and gets the new one beside it."""
    folder = Path(folder)
    given, released = Record.read(folder).files, template.release_files()
    record, done = Record.of(released), Upgrade(template.release())
    for name in given | record.files:
        path, old, new = folder / name, given.get(name), record.files.get(name)
        held = template.digest(path.read_bytes()) if path.exists() else None
        if new is None:
            # The record is a file like any other, so it may not name what lies outside.
            if held == old and path.resolve().is_relative_to(folder.resolve()):
                done.removed.append(name)
        elif new not in (old, held):
            (done.written if held in (old, None) else done.offered).append(name)
    offers = {name + OFFERED: released[name] for name in done.offered}
    _require_free(folder, list(offers))

    with chdir(folder):
        is_edited = bool(profiles.edited_keys())
        _write(Path(), {name: released[name] for name in done.written} | offers)
        for name in done.removed:
            Path(name).unlink()
        record.write(Path())
        template.link_package(Path())
        if is_edited:
            log.warning(
                "%s has your edits, so it stays. If this release needs new keys, `dvc repro` names "
                "them; `manyvoices profile NAME --force` starts afresh and keeps a copy.",
                PARAMS_FILE,
            )
        elif PARAMS_FILE.exists():
            before = read_text(PARAMS_FILE)
            profiles.activate(read_yaml(PARAMS_FILE)["profile"])
            if read_text(PARAMS_FILE) != before:
                done.written.append(str(PARAMS_FILE))
    return done


def _require_free(folder: Path, names: list[str]) -> None:
    paths = [folder / name for name in names]
    taken = [path for path in paths if path.exists() or path.is_symlink()]
    parents = {parent for path in paths for parent in path.parents} | {folder / "data"}
    taken += sorted(parent for parent in parents if parent.is_file())
    if not taken:
        return
    way_out = "Move them away, or give a new folder."
    if folder / RECORD in taken:
        way_out = "It is a workspace already; --upgrade gives it this release's files."
    raise InputError(f"Nothing was written, since these exist: {some_of(taken, 5)}. {way_out}")


def _write(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        with whole(folder / name) as draft:
            draft.write_bytes(content)


def _lacking(file: Path, lines: list[str]) -> str:
    """The text to append to `file`, so that it has all of `lines`."""
    held = read_text(file) if file.exists() else ""
    new = "".join(f"{line}\n" for line in lines if line not in held.splitlines())
    return "\n" + new if held and not held.endswith("\n") else new


def _missing_extra() -> list[str]:
    tree = read_yaml(PARAMS_FILE)
    synthesises = tree["synthesise"] or tree["mlcslm"]["synthesise"]
    if not synthesises or all(map(util.find_spec, ("piper", "parselmouth"))):
        return []
    split = (line.partition(";") for line in metadata.requires("manyvoices") or ())
    missing = [requirement for requirement, _, marker in split if "demo" in marker]
    log.warning(
        "The profile %s synthesises its corpus, which needs the extra `demo`. Before `dvc repro`, "
        "run: pip install %s",
        tree["profile"],
        shlex.join(missing),
    )
    return missing


def _start_history(folder: Path, names: list[str]) -> bool:
    """A repository and a first commit, which `dvc exp` needs. The user's own is left to them."""

    def git(*arguments: str) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)

    # It answers 1 only inside a repository that would track the file.
    if git("check-ignore", "--quiet", template.GRAPH).returncode == 1 or (folder / ".git").exists():
        return False
    identity = []
    for key, value in {"user.name": "manyvoices", "user.email": "manyvoices@localhost"}.items():
        if git("config", key).returncode:
            identity += ["-c", f"{key}={value}"]
    commit = [*identity, "commit", "--quiet", "--message", "Start a manyvoices workspace"]
    for step in (["init", "--quiet"], ["add", "--force", "--", *names], commit):
        if (done := git(*step)).returncode:
            log.warning("The files are written, but git failed: %s", done.stderr.strip())
            return False
    return True
