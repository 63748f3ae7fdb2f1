"""One import, from its parameters to a checkpoint folder."""

from dataclasses import dataclass
from pathlib import Path

from manyvoices.avasr import checkpoint
from manyvoices.avasr.importing import av_hubert, av_parakeet, parakeet
from manyvoices.avasr.importing.sources import locate
from manyvoices.avasr.importing.weights import read_weights
from manyvoices.avasr.params import ImportParams
from manyvoices.core.files import digest_of_files


@dataclass(frozen=True)
class Origin:
    """Names an import without saying where on this machine it lay."""

    source: str  # the hub id, or the last part of the path
    file: str  # of the weights, inside the source
    digest: str  # of the converted weights

    def __str__(self) -> str:
        inside = f"/{self.file}" if self.file else ""
        return f"{self.source}{inside} ({self.digest[:12]})"


def import_checkpoint(params: ImportParams, folder: Path) -> Origin:
    source = locate(params.source, params.member)
    weights = read_weights(source)
    if params.kind == "av-hubert":
        checkpoint.save_visual(folder, av_hubert.convert(source, weights))
    else:
        convert = parakeet.convert if params.kind == "parakeet" else av_parakeet.convert
        checkpoint.save_model(folder, *convert(source, weights))

    path = Path(params.source)
    return Origin(
        path.absolute().name if path.exists() else params.source,
        "/".join(source.weights.parts[path.is_file() :]),
        digest_of_files(folder / checkpoint.WEIGHTS),
    )
