"""Whether this machine has what the active profile needs. Nothing is downloaded or changed."""

import importlib.util
import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from huggingface_hub import HfApi, snapshot_download
from huggingface_hub.errors import HfHubHTTPError

from manyvoices.core.errors import InputError
from manyvoices.core.files import visible
from manyvoices.corpora.dataset import SourceParams
from manyvoices.formats.questions import read_questions
from manyvoices.qa.llm_params import LlmGeneratorParams, LlmRewriterParams
from manyvoices.stages.schema import Profile
from manyvoices.tracking.store import local_store
from manyvoices.training.ranks import launcher_of

HOW_TO_GET = {
    "mcorec": "Sign the CHiME-9 MCoRec data agreement, then unpack this split's archives there.",
    "mlcslm": "Sign the MLC-SLM data agreement, then unpack this split there (docs/mlc-slm.md).",
    "lrs3": "Put clips there as <talker>/<clip>.mp4 and .txt (docs/corpora.md).",
    "avyt": "Download the shards of the dataset nguyenvulebinh/AVYT there; do not unpack them.",
    "ami": "Download AMI's Array1-01 audio, close-ups and manual annotations there (docs/ami.md).",
}
# A checkpoint of the published size takes 4.9 GB, and DVC's cache holds a second copy.
FULL_SIZE_MODEL_GB, SMALL_RUN_GB = 10, 2
FULL_SIZE_STEP_GB_A_SECOND, FULL_SIZE_STATE_GB = 43.1 / 800, 12.3  # docs/results.md


@dataclass(frozen=True)
class Finding:
    status: Literal["ok", "note", "missing"]
    subject: str
    detail: str


def examine(profile: Profile) -> list[Finding]:
    inputs = (_corpora, _questions, _checkpoints, _endpoints)
    machine = (_packages, _launcher, _device, _disk, _record)
    return [finding for check in (*inputs, *machine) for finding in check(profile)]


def _corpora(profile: Profile) -> Iterator[Finding]:
    sources = [*profile.sources, *(simulation.clips for simulation in profile.simulate.values())]
    for path, reader in {source.path: source.reader for source in sources}.items():
        if path.is_relative_to(profile.out):
            continue  # a stage makes it
        if path.is_file() or (path.is_dir() and visible(path)):
            yield _readable(path, reader)
        else:
            advice = HOW_TO_GET.get(reader, "See docs/corpora.md.")
            yield Finding("missing", f"corpus {path}", advice)


def _readable(path: Path, reader: str) -> Finding:
    if reader not in ("mcorec", "mlcslm"):  # listing a corpus of clips takes minutes
        return Finding("ok", f"corpus {path}", "is there")
    try:
        recordings = SourceParams(reader=reader, path=path).read()
    except InputError as error:
        return Finding("missing", f"corpus {path}", str(error))
    return Finding("ok", f"corpus {path}", f"{len(recordings)} recordings")


def _questions(profile: Profile) -> Iterator[Finding]:
    held_out = profile.qa.questions
    for path in (held_out.dev, held_out.eval) if profile.qa.rank_by else ():
        if path.is_relative_to(profile.out):
            continue  # a stage makes it
        try:
            yield Finding("ok", f"questions {path}", f"{len(read_questions(path))} questions")
        except InputError as error:
            yield Finding("missing", f"questions {path}", f"{error} See docs/qa-data.md.")


def _checkpoints(profile: Profile) -> Iterator[Finding]:
    for source in dict.fromkeys(one.source for one in profile.mcorec.local_imports.values()):
        if Path(source).exists():
            yield Finding("ok", f"checkpoint {source}", "is there")
        else:
            yield Finding("missing", f"checkpoint {source}", "Download it to that path.")
    hearing = [base.backbone for base in profile.qa.bases.values()]
    sources = [
        *(one.source for one in profile.mcorec.imports.values()),
        *(one.embeddings.model for one in profile.mcorec.judges.values() if one.embeddings),
        *(one.source for one in profile.longform.backbones.values()),
        *(source for one in hearing for source in (one.source, one.encoder)),
        *(one.voice_source for one in profile.synthesise.values()),
        *(one.voice_source for one in profile.mlcslm.synthesise.values()),
    ]
    yield from map(_on_hub, filter(None, dict.fromkeys(sources)))


def _endpoints(profile: Profile) -> Iterator[Finding]:
    """Each is asked for its list of models, which costs no tokens."""
    track = profile.qa
    writers = [
        *(track.generators[pool.generator] for pool in track.generated.values()),
        *(track.rewriters[pool.rewriter] for pool in track.matched.values()),
    ]
    paid = [one for one in writers if isinstance(one, LlmGeneratorParams | LlmRewriterParams)]
    named = [judge.llm for judge in profile.mcorec.judges.values() if judge.llm]
    for llm in {
        (one.api_base, one.model): one for one in [*named, *(p.llm for p in paid)]
    }.values():
        from manyvoices.llm.endpoint import reachable

        subject = f"language model {llm.model}"
        try:
            doubt = reachable(llm)
        except InputError as error:
            yield Finding("missing", subject, str(error))
        else:
            yield Finding("note" if doubt else "ok", subject, doubt or f"is at {llm.api_base}")
    if any(one.cost.cap == 0 for one in paid):
        advice = "A cost.cap under qa is 0, so that stage will state its estimate and stop."
        yield Finding("note", "spending", advice)


def _on_hub(source: str) -> Finding:
    subject, (repository, _, revision) = f"checkpoint {source}", source.partition("@")
    if Path(source).exists():
        return Finding("ok", subject, "is there")
    try:
        HfApi().model_info(repository, revision=revision or None, timeout=10)
    except HfHubHTTPError as error:
        cause = f"The hub answers {error.response.status_code}; if it is gated, run `hf auth login`"
    except Exception as error:  # the hub's client raises many kinds for "no connection"
        cause = f"The hub cannot be reached ({type(error).__name__})"
    else:
        return Finding("ok", subject, "is on the hub")
    try:
        snapshot_download(
            repository, revision=revision or None, local_files_only=True, allow_patterns=[]
        )
    except (OSError, ValueError):
        return Finding("missing", subject, f"{cause}. Or give a copy's path (docs/checkpoints.md).")
    return Finding("note", subject, f"{cause}, but files of it are cached here.")


def _packages(profile: Profile) -> Iterator[Finding]:
    synthesises = profile.synthesise or profile.mlcslm.synthesise
    if synthesises and not all(map(importlib.util.find_spec, ("piper", "parselmouth"))):
        yield Finding("missing", "extra demo", "The demo corpus needs it. Run `make install`.")
    if _is_full_size(profile) and not importlib.util.find_spec("nemo"):
        yield Finding(
            "note", "extra nemo", "Without it, Parakeet's import is not checked against NeMo."
        )


def _launcher(profile: Profile) -> Iterator[Finding]:
    if not (launcher := launcher_of(profile.compute.launcher)):
        return
    if not shutil.which(launcher[0]):
        yield Finding("missing", f"launcher {launcher[0]}", "It is not on PATH (docs/training.md).")
    if profile.compute.strategy == "zero2" and not importlib.util.find_spec("deepspeed"):
        yield Finding("missing", "extra deepspeed", "zero2 needs it (docs/training.md).")


def _device(profile: Profile) -> Iterator[Finding]:
    import torch

    if profile.compute.device == "cpu" or not torch.cuda.is_available():
        if profile.compute.device == "cuda" or _is_full_size(profile):
            yield Finding("missing", "GPU", "This profile needs one, and a CUDA build of torch.")
        else:
            yield Finding("ok", "device", "CPU")
        return
    card = torch.cuda.get_device_properties(0)
    seconds = max(schedule.budget for schedule in profile.mcorec.schedules.values())
    needed = FULL_SIZE_STATE_GB + FULL_SIZE_STEP_GB_A_SECOND * seconds
    if _is_full_size(profile) and card.total_memory / 1e9 < needed:
        advice = f"A batch takes about {needed:.0f} GB. Lower the schedules' batch_seconds."
        yield Finding("missing", f"memory on {card.name}", advice)
    else:
        yield Finding("ok", "device", f"{card.name}, {card.total_memory / 1e9:.0f} GB")


def _disk(profile: Profile) -> Iterator[Finding]:
    track = profile.mcorec
    unbuilt = [
        name
        for name in (*track.imports, *track.local_imports, *track.fused, *track.tuned)
        if not (profile.out / "mcorec/models" / name).exists()
    ]
    needed = SMALL_RUN_GB + FULL_SIZE_MODEL_GB * len(unbuilt) * _is_full_size(profile)
    existing = next(path for path in (profile.out, *profile.out.parents) if path.exists())
    free = shutil.disk_usage(existing).free / 1e9
    detail = f"{free:.0f} GB free; models need about {needed} GB, and prepared data more"
    if free < needed:
        yield Finding("missing", "disk", f"{detail}. Free some, or move to a larger disk.")
    else:
        yield Finding("ok", "disk", detail)


def _record(profile: Profile) -> Iterator[Finding]:
    if store := local_store():
        if os.access(store if store.exists() else store.parent, os.W_OK):
            yield Finding("ok", "MLflow store", str(store))
        else:
            yield Finding("missing", "MLflow store", f"Make {store} writable.")
        return

    from mlflow.exceptions import MlflowException

    from manyvoices.tracking.store import ServerAwayError, connect

    try:
        connect().search_experiments(max_results=1)
    except (MlflowException, ServerAwayError):
        yield Finding("missing", "MLflow store", "MLFLOW_TRACKING_URI does not answer. Check it.")
    else:
        yield Finding("ok", "MLflow store", "MLFLOW_TRACKING_URI answers")


def _is_full_size(profile: Profile) -> bool:
    return profile.mcorec.audio_backbone not in profile.mcorec.backbones
