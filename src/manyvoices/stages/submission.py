"""A challenge submission from the champion: decoded, packed, read back, and only then in place."""

import hashlib
import logging
import re
import tempfile
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

import manyvoices
from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import clear_drafts, digest_of, digest_of_files, whole, write_json
from manyvoices.core.kept import Kept
from manyvoices.core.params import ParamsFile
from manyvoices.corpora.dataset import SourceParams
from manyvoices.media.address import digest_of_media
from manyvoices.quality.lineage import Lineage
from manyvoices.stages import champions, gate, tracks
from manyvoices.stages.entries import DEV, ENTRIES, EVAL, Entry, Split
from manyvoices.stages.layout import Layout
from manyvoices.tracking import registry
from manyvoices.tracking.origin import origin_tags
from manyvoices.tracking.promotions import Promotion
from manyvoices.tracking.results import Result
from manyvoices.tracking.store import connect
from manyvoices.tracking.version_scores import SCORED_TAG, fetch_score

if TYPE_CHECKING:
    from mlflow import MlflowClient

log = logging.getLogger(__name__)

FORMAT = 1
TOLERANCE = 0.001  # another device or kernel rounds differently, and that can change a word


@dataclass(frozen=True, kw_only=True)
class Provenance:
    format: int = FORMAT
    track: str
    system: str
    files: dict[str, str]  # name: SHA-256
    version: int
    ablation: str | None
    weights_and_settings: str
    run: str  # that has the dev figures
    commit: str | None  # that the version was scored at
    decoded_by: dict[str, str | None]  # the release and the commit
    promotion: Promotion | None
    trained_on: dict[str, str]  # dataset: digest
    data: dict[str, dict[str, str | int]]  # what was decoded, by split
    external_models: list[str]
    dev: dict[str, float]  # of the submitted file, on the recordings that MLflow's figures cover
    dev_in_mlflow: dict[str, float] | None
    reason: str | None  # for submitting although those two disagree
    notes: list[str]


def provenance_file(out: Path) -> Path:
    return out.with_name(f"{out.name}.provenance.json")


def submit(
    params: ParamsFile,
    track: str,
    out: Path,
    *,
    system: str = "manyvoices",
    reason: str | None = None,
    force: bool = False,
    device: str = "auto",
) -> Provenance:
    """Write the champion's answers on dev and eval to `out`, in the challenge's format.

    Dev comes first, and must give the figures that MLflow shows unless there is a `reason`.
    `system` names the folder in MCoRec's zip, and `force` replaces an earlier submission.
    """
    today = tracks.todays_result(params, track)
    entry, reason = ENTRIES[track](params, system), (reason or "").strip() or None
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]*", system):
        raise InputError(f"{system!r} cannot name a system. Use letters, digits, `-` and `_`.")
    _require_free(entry, out, force)
    client = connect()
    standing = _with_champion(client, track)
    version = standing.champion
    assert version
    with tempfile.TemporaryDirectory() as scratch:
        shown = fetch_score(client, version, today.split_digest, Path(scratch, "score"))
    if unverifiable := _why_unverifiable(shown, today):
        _excuse(entry, unverifiable, reason)
        shown = None

    names = _datasets(params, track)
    splits = {name: _whole_split(params, track, name, dataset) for name, dataset in names.items()}
    data = {name: _described(params, track, entry, splits[name], names[name]) for name in names}
    with registry.downloaded(client, version, registry.IN_MODEL) as bundle:
        gate.require_intact(version, bundle)
        gate.require_no_leak(params, version, lineage := Lineage.read(bundle))
        loaded = tracks.load_system(track, bundle, device)

    content, files = version.tags[registry.IDENTITY_TAG], entry.files(out)
    key = [content, data, _digest_of_code()]
    resume = Layout.of(params, track).resume
    kept = {name: Kept(resume / f"submit-{name}", key, entry.shape) for name in splits}
    with ExitStack() as stack:
        # They are put in place in reverse, so `out` appears last.
        targets = dict.fromkeys([out, provenance_file(out), files[DEV]])
        for file in targets:
            clear_drafts(file)
        drafts = {file: stack.enter_context(whole(file)) for file in targets}
        for name, split in splits.items():
            entry.write(drafts[files[name]], split, entry.answer(loaded, split, kept[name]))
            read = entry.read(drafts[files[name]], split)
            if name == DEV:
                figures = entry.score(split, read, _scored(entry, split, shown))
                if shown and (apart := _apart(figures, shown.values)):
                    _excuse(
                        entry, f"The submission's dev figures are not MLflow's: {apart}.", reason
                    )
        made_by, now = client.get_run(str(version.run_id)), origin_tags()
        provenance = Provenance(
            track=track,
            system=system,
            files={file.name: _sha256(drafts[file]) for file in files.values()},
            version=int(version.version),
            ablation=version.tags.get("ablation"),
            weights_and_settings=content,
            run=version.tags.get(SCORED_TAG + today.split_digest, str(version.run_id)),
            commit=version.tags.get("commit", made_by.data.tags.get(champions.COMMIT)),
            decoded_by={
                "release": metadata.version("manyvoices"),
                "commit": now.get(champions.COMMIT),
                "uncommitted_changes": now.get("uncommitted_changes"),
            },
            promotion=standing.promotion,
            trained_on=lineage.datasets,
            data=data,
            external_models=sorted({*lineage.external, *entry.external(loaded)}),
            dev=figures,
            dev_in_mlflow={name: shown.values[name] for name in figures} if shown else None,
            reason=reason,
            notes=entry.notes,
        )
        write_json(drafts[provenance_file(out)], provenance)
        _require_free(entry, out, force)  # hours may have passed
        out.unlink(missing_ok=True)  # so that it never lies beside another's provenance
    for one in kept.values():
        one.release()
    return provenance


def _require_free(entry: Entry, out: Path, force: bool) -> None:
    if out.is_dir():
        raise InputError(f"{out} is a folder. Give -o a file, such as submission{entry.suffix}.")
    if (out.suffix.lower() == ".zip") != (entry.suffix == ".zip") or out.suffix.lower() == ".json":
        raise InputError(f"This track's submission is a {entry.suffix} file, so name {out} that.")
    targets = dict.fromkeys([*entry.files(out).values(), provenance_file(out)])
    if (taken := [file for file in targets if file.exists()]) and not force:
        raise InputError(f"{some_of(taken)} exists. Give -o another name, or add --force.")


def _with_champion(client: "MlflowClient", track: str) -> champions.Standing:
    standing = champions.standing(client, track)
    if standing.cause == "lost":
        raise InputError(standing.fault)
    if standing.champion is None:
        raise InputError(f"{track} has no champion. Choose one with `manyvoices promote {track}`.")
    if standing.fault:
        log.warning("%s", standing.fault)
    return standing


def _why_unverifiable(shown: Result | None, today: Result) -> str | None:
    if shown is None or shown.split_digest != today.split_digest:
        return "The champion has no figures on this profile's dev data to check against."
    if shown.normaliser != today.normaliser:
        return f"The champion was scored with {shown.normaliser}, not with {today.normaliser}."
    return None


def _excuse(entry: Entry, fault: str, reason: str | None) -> None:
    if not reason:
        raise InputError(
            f"{fault} The data, the code or the device has changed since it was scored. Return "
            'to those, or run `dvc repro` and promote again, or go on with --reason "why".'
        )
    log.warning("%s", fault)
    entry.notes.append(fault)


def _datasets(params: ParamsFile, track: str) -> dict[str, str]:
    """The dataset behind each of the challenge's splits."""
    dev = tracks.prepared(params, track, params.get(f"{track}.report_on", str))
    held = [name for name, one in tracks.sources(params, track).items() if one.role == EVAL]
    if EVAL not in held and len(held) != 1:
        raise InputError(
            f"There is nothing to submit: {tracks.CORPORA[track]}.datasets needs one dataset with "
            "`role: eval`, or among several, one named eval."
        )
    return {DEV: dev.summary.media_of or dev.name, EVAL: EVAL if EVAL in held else held[0]}


def _whole_split(params: ParamsFile, track: str, name: str, dataset: str) -> Split:
    """From the corpus itself: a challenge wants what `exclude` and `subset` leave out too."""
    source = tracks.sources(params, track)[dataset]
    whole_source = SourceParams(reader=source.reader, path=source.path, share=source.share)
    return Split(name, whole_source.read())


def _described(
    params: ParamsFile, track: str, entry: Entry, split: Split, dataset: str
) -> dict[str, str | int]:
    paths = (
        path
        for one in split.recordings
        for path in (
            *(piece.path for piece in one.audio),
            *one.video_paths,
            *(track.activity_path for track in one.tracks),
        )
    )
    return {
        "dataset": dataset,
        "digest": tracks.prepared(params, track, dataset).summary.digest,
        "recordings": len(split.recordings),
        "files": digest_of([split.recordings, digest_of_media(*filter(None, paths))]),
        **entry.inputs(split),
    }


def _scored(entry: Entry, dev: Split, shown: Result | None) -> Collection[str]:
    every = [one.id for one in dev.recordings]
    if shown is None:
        return every
    scored = {row["recording"] for row in shown.rows}
    if len(scored) < len(every):
        entry.notes.append(f"The dev figures cover {len(scored)} of its {len(every)} recordings.")
    return scored


def _apart(ours: Mapping[str, float], theirs: Mapping[str, float]) -> str:
    names = (name for name, value in ours.items() if abs(value - theirs[name]) > TOLERANCE)
    return ", ".join(f"{name} {ours[name]:.2%} against {theirs[name]:.2%}" for name in names)


def _digest_of_code() -> str:
    return digest_of_files(*sorted(Path(manyvoices.__file__).parent.rglob("*.py")))


def _sha256(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()
