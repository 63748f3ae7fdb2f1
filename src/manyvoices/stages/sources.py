"""What a stage's unfinished work was made from, so that it is never taken up with anything else."""

from pathlib import Path

from manyvoices.core.files import digest_of, digest_of_files
from manyvoices.core.params import ParamsFile


def digest_of_sources(params: ParamsFile, stage: str, *folders: Path) -> str:
    """Of the code that `stage` runs, and the name and content of every file under `folders`."""
    contents = [
        {
            file.relative_to(folder).as_posix(): digest_of_files(file)
            for file in folder.rglob("[!.]*")
            if file.is_file()
        }
        for folder in folders
    ]
    return digest_of([digest_of_files(params.get("out", Path) / "code" / stage), contents])
