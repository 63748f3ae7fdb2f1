"""What registering, promoting and submitting need to know of each track."""

from pathlib import Path
from typing import TYPE_CHECKING

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.params import ParamsFile
from manyvoices.corpora.dataset import Dataset, DatasetParams
from manyvoices.stages import tables
from manyvoices.stages.layout import Layout
from manyvoices.tracking.results import Result

if TYPE_CHECKING:
    from manyvoices.longform.transcriber import Transcriber
    from manyvoices.systems.mcorec import McorecSystem
    from manyvoices.systems.qa import QaSystem

CORPORA = {"mcorec": "mcorec", "longform": "mlcslm", "qa": "mlcslm"}


def ablations(params: ParamsFile, track: str) -> list[str]:
    if track not in CORPORA:
        raise InputError(f"There is no track {track}. Choose from {some_of(CORPORA)}.")
    return tables.ablation_names(params, track)


def ranked_by(params: ParamsFile, track: str) -> str:
    if metric := tables.ranked_by(params, track):
        return metric
    raise InputError(f"{track}.rank_by is empty in {params.path}. Name the metric that decides.")


def todays_result(params: ParamsFile, track: str) -> Result:
    """Any result of the active profile, which says what the dev data and the normaliser are."""
    folders = (Layout.of(params, track).results / name for name in ablations(params, track))
    if folder := next(filter(Path.is_dir, folders), None):
        return Result.read(folder)
    raise InputError(
        f"The profile {params.get('profile', str)} has no {track} results. Run `dvc repro`, in a "
        "profile that has the track."
    )


def sources(params: ParamsFile, track: str) -> dict[str, DatasetParams]:
    return params.get(f"{CORPORA[track]}.datasets", dict[str, DatasetParams])


def prepared(params: ParamsFile, track: str, name: str) -> Dataset:
    return Dataset(Layout.of(params, CORPORA[track]).data / name)


def load_system(
    track: str, bundle: Path, device: str = "auto"
) -> "McorecSystem | Transcriber | QaSystem":
    """With this release's code. The bundle must be from the project's own registry."""
    if track == "mcorec":
        from manyvoices.systems.mcorec import McorecSystem

        return McorecSystem.load(bundle, device, trusted=True)
    if track == "longform":
        from manyvoices.systems import longform

        return longform.load_system(bundle, device)
    from manyvoices.systems.qa import QaSystem

    return QaSystem.load(bundle, device)
