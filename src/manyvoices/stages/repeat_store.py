"""What the repeats of one track with one seed have finished, and what each part was made from."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from manyvoices.core.files import Header, digest_of_files, read_versioned, write_json
from manyvoices.core.params import ParamsFile
from manyvoices.stages.layout import Layout
from manyvoices.tracking.results import Result

FORMAT = 1
INDEX = "made-from.json"


@dataclass(frozen=True)
class Origin:
    sources: str  # a digest of the code, the settings and the earlier steps
    original: str  # of the profile's own output, which it repeats


@dataclass(frozen=True)
class Index(Header):
    outputs: dict[str, Origin]


def digest_of_output(path: Path) -> str:
    """A model's averaged weights follow from the rest, and a result's other files too."""
    files = sorted(file for file in path.glob("[!.]*") if file.is_file())
    return digest_of_files(*files or [path])


class RepeatStore:
    def __init__(self, params: ParamsFile, track: str, seed: int) -> None:
        self.originals = Layout.of(params, track).root
        self.folder = params.get("out", Path) / "repeats" / str(seed) / track
        index = self.folder / INDEX
        self._origins = read_versioned(index, Index, FORMAT).outputs if index.exists() else {}

    def origin(self, output: str) -> Origin | None:
        return self._origins.get(output) if (self.folder / output).exists() else None

    def take(self, made: Path, output: str, origin: Origin) -> None:
        """Moves `made` here. After a crash on the way, the output counts as missing."""
        target = self.folder / output
        self._origins.pop(output, None)
        self._save()
        if target.is_dir():
            shutil.rmtree(target)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(made, target)
        self._origins[output] = origin
        self._save()

    def result(self, ablation: str) -> Result | None:
        """None also if the ablation has been scored otherwise since it was repeated."""
        output = f"results/{ablation}"
        origin, original = self.origin(output), self.originals / output
        if origin and original.exists() and origin.original == digest_of_output(original):
            return Result.read(self.folder / output)
        return None

    def _save(self) -> None:
        write_json(self.folder / INDEX, Index(FORMAT, dict(sorted(self._origins.items()))))
