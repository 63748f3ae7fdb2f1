"""Grouping the speakers of a user's transcripts, and refitting the coefficients of that."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, cast

from manyvoices.api.common import PathArgument
from manyvoices.core.errors import InputError, some_of
from manyvoices.core.params import checked
from manyvoices.grouping.coefficients import SHIPPED, Coefficients, shipped_weights
from manyvoices.grouping.grouper import Grouper, consult
from manyvoices.grouping.inputs import read_labelled, read_recordings
from manyvoices.grouping.params import METHODS, GroupingParams, JudgeParams

PUBLISHED_THRESHOLDS = {"pairwise": 0.2, "hybrid": 0.3}  # for an LLM's scores
WORD_ERRORS = (0, 0.3)  # the rates at which each recording is fitted on


def group(
    transcript: PathArgument,
    *,
    method: Literal["fused", "hybrid", "pairwise", "joint", "overlap"] | None = None,
    coefficients: PathArgument | None = None,
    min_similarity: float | None = None,
    size_prior: Sequence[float] | str | None = None,
    embeddings: str | None = None,
    multilingual: bool = False,
    llm: str | None = None,
    api_base: str | None = None,
    api_key_env: str | None = None,
    max_tokens: int | None = None,
) -> dict[str, dict[str, int]]:
    """For each recording of a SegLST, an STM or a folder of VTTs, each speaker's conversation."""
    judges = _judges(
        embeddings,
        multilingual,
        llm,
        api_base=api_base,
        api_key_env=api_key_env,
        max_tokens=max_tokens,
    )
    method = method or ("hybrid" if llm and not coefficients else "fused")
    if method not in METHODS:
        raise InputError(f"There is no method {method}. Choose from {some_of(METHODS)}.")
    file = Path(coefficients) if coefficients else None
    changes = {"min_similarity": min_similarity, "size_prior": size_prior}
    params = _grouping(method, _settings(method, judges, file), changes)
    recordings = read_recordings(Path(transcript))
    found = Grouper(params, judges).group(recordings)
    return {one.id: groups for one, groups in zip(recordings, found, strict=True)}


def fit_groups(
    transcript: PathArgument,
    out: PathArgument,
    *,
    truth: PathArgument | None = None,
    size_prior: Sequence[float] | str | None = None,
    embeddings: str | None = None,
    multilingual: bool = False,
    llm: str | None = None,
    api_base: str | None = None,
    api_key_env: str | None = None,
    max_tokens: int | None = None,
) -> Coefficients:
    """Refit `group` on transcripts whose conversations are known, and write the new file `out`."""
    from manyvoices.grouping.fitting import fit
    from manyvoices.grouping.judge import Judge
    from manyvoices.grouping.noise import spoilt

    transcript, out = Path(transcript), Path(out)
    if out.exists():
        raise InputError(f"{out} exists. Remove it, or give another --out.")
    judges = _judges(
        embeddings,
        multilingual,
        llm,
        api_base=api_base,
        api_key_env=api_key_env,
        max_tokens=max_tokens,
    )
    groupings = {"fused": _grouping("fused", {"judges": list(judges)}, {"size_prior": size_prior})}
    for method in PUBLISHED_THRESHOLDS if "embeddings" in judges else ():
        groupings[method] = _grouping(method, {"judge": "embeddings"}, {})
    recordings = read_labelled(transcript, Path(truth) if truth else None)
    examples = [spoilt(one, rate, seed=0) for rate in WORD_ERRORS for one in recordings]
    panel = {name: Judge(params) for name, params in judges.items()}
    judged, prior = consult(panel, groupings.values(), examples), shipped_weights()
    groupings = {name: fit(one, examples, judged, prior) for name, one in groupings.items()}
    fitted_on = f"{len(recordings)} recordings of {transcript.resolve().name}"
    fitted = Coefficients(fitted_on, groupings)
    fitted.write(out)
    return fitted


def _judges(
    embeddings: str | None, multilingual: bool, llm: str | None, **endpoint: object
) -> dict[str, JudgeParams]:
    """Named by their kind. Only the caller can name an endpoint, never a file."""
    endpoint = {key: value for key, value in endpoint.items() if value is not None}
    if (llm or endpoint) and not (llm and "api_base" in endpoint):
        raise InputError("An LLM needs both --llm and --api-base. There is no default endpoint.")
    if multilingual and embeddings in (None, "none"):
        raise InputError("--multilingual describes the model in --embeddings. Name one.")
    given: dict[str, Any] = {}
    if embeddings != "none":
        given["embeddings"] = (
            {"model": embeddings, "multilingual": multilingual} if embeddings else {}
        )
    if llm:
        given["llm"] = {"model": llm, **endpoint}
    return {kind: checked({kind: one}, JudgeParams, "the options") for kind, one in given.items()}


def _settings(method: str, judges: dict[str, JudgeParams], file: Path | None) -> dict[str, Any]:
    if file and method != "fused" and (method == "overlap" or "llm" in judges):
        raise InputError(
            f"--coefficients has no effect on {method} here. Leave it out, or use --method fused."
        )
    if method == "overlap":
        if "llm" in judges:
            raise InputError("overlap asks no judge. Leave out --llm, or choose another --method.")
        return {"times": "cues"}
    if method != "fused" and "llm" in judges:
        published = PUBLISHED_THRESHOLDS.get(method)
        return {"judge": "llm"} | ({"min_similarity": published} if published else {})
    if method == "joint" or (method != "fused" and not judges):
        raise InputError(f"{method} has no judge. Name an LLM with --llm and --api-base.")
    file = file or SHIPPED
    stored = Coefficients.read(file).groupings.get(method)
    if stored is None or stored.method != method:
        raise InputError(f"{file} has no grouping named {method}. Make a file with fit-groups.")
    if method != "fused":
        return stored.model_dump() | {"judge": "embeddings"}
    weights = stored.model_dump()["weights"]
    if "llm" in judges and "llm_similarity" not in weights:
        raise InputError(
            f"{file.name} has no weight for an LLM's scores. Fit one with `fit-groups --llm`, or "
            "use --method hybrid."
        )
    if "llm" not in judges and "llm_similarity" in weights:
        raise InputError(f"{file} was fitted with an LLM. Name it with --llm and --api-base.")
    return stored.model_dump() | {"judges": [j for j in judges if f"{j}_similarity" in weights]}


def _grouping(method: str, settings: dict[str, Any], options: dict[str, Any]) -> GroupingParams:
    given = {key: value for key, value in options.items() if value is not None}
    for key in given.keys() - METHODS[method].model_fields.keys():
        raise InputError(f"--{key.replace('_', '-')} has no effect on {method}. Leave it out.")
    if isinstance(given.get("size_prior"), str):
        given["size_prior"] = given["size_prior"].split(",")
    return cast("GroupingParams", checked(settings | given, METHODS[method], "the options"))
