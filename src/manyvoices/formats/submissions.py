"""Finds a split's answers in a folder or a zip, such as `<system>/<split>/<recording>/`."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import inside
from manyvoices.core.limits import MAX_LABEL_BYTES, MAX_TEXT_BYTES
from manyvoices.formats.mcorec import CONVERSATIONS
from manyvoices.formats.names import as_stored, composed, subfolders

SUFFIXES = (".vtt", ".json")
DEPTH = 3  # a folder that was zipped, a system and a split


@contextmanager
def answer_folders(path: Path, ids: Sequence[str], split: str) -> Iterator[dict[str, Path]]:
    """For those of `ids` that `path` answers. It may lead on into a zip: `all.zip/system`."""
    archive = next((part for part in (path, *path.parents) if part.is_file()), None)
    if archive is None:
        yield _found(path, ids, split)
        return
    with _unzipped(archive) as folder:
        yield _found(inside(folder, str(path.relative_to(archive)), path), ids, split)


def _found(root: Path, ids: Sequence[str], split: str) -> dict[str, Path]:
    if len(ids) == 1 and as_stored(root / CONVERSATIONS).is_file():
        return {ids[0]: root}
    wanted, level = set(ids), [root]
    for _ in range(DEPTH + 1):
        inner = {one: {composed(sub.name): sub for sub in subfolders(one)} for one in level}
        holders = [one for one in level if wanted & inner[one].keys()]
        holders = [one for one in holders if one.name == split] or holders
        if len(holders) > 1:
            raise InputError(
                f"{root} has several sets of answers: {some_of(holders)}. Give one of these paths."
            )
        if holders:
            return {name: sub for name, sub in inner[holders[0]].items() if name in wanted}
        level = [sub for subs in inner.values() for sub in subs.values()]
    return {}


@contextmanager
def _unzipped(archive: Path) -> Iterator[Path]:
    """A temporary folder with the archive's name and its text files. Errors that are raised
    meanwhile name the archive in its place."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, archive.name)
        folder.mkdir()
        try:
            _extract(archive, folder)
            yield folder
        except InputError as error:
            raise InputError(str(error).replace(str(folder), str(archive))) from None


def _extract(archive: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(archive) as file:
            members = [one for one in file.infolist() if one.filename.lower().endswith(SUFFIXES)]
            sizes = [member.file_size for member in members]  # zipfile never gives more than that
            if sum(sizes) > MAX_TEXT_BYTES or max(sizes, default=0) > MAX_LABEL_BYTES:
                raise InputError(
                    f"{archive} unpacks to more than the limit, {MAX_LABEL_BYTES >> 20} MiB a file "
                    f"and {MAX_TEXT_BYTES >> 20} MiB in all. Check that it is the right file."
                )
            for member in members:
                target = inside(folder, member.filename, archive)
                if target.exists():
                    raise InputError(f"{archive} has {member.filename} twice. Zip it again.")
                target.parent.mkdir(parents=True, exist_ok=True)
                with file.open(member) as source, target.open("wb") as copy:
                    shutil.copyfileobj(source, copy)
    # RuntimeError stands for a password or an unknown compression.
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError) as error:
        raise InputError(
            f"Cannot unzip {archive} ({error}). Give a whole zip without a password, or a folder."
        ) from None
