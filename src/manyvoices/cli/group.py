"""`manyvoices group`, and `manyvoices fit-groups`, which refits its coefficients."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

import typer

from manyvoices.cli.output import AsJson, print_json, print_table
from manyvoices.core.errors import InputError

if TYPE_CHECKING:
    from manyvoices.grouping.params import GroupingParams, JudgeParams

PUBLISHED_THRESHOLDS = {"pairwise": 0.2, "hybrid": 0.3}  # for an LLM's scores
WORD_ERRORS = (0, 0.3)  # the rates at which each recording is fitted on

Transcripts = Annotated[
    Path,
    typer.Argument(help="SegLST, STM, a folder with a VTT for each speaker, or a folder of those."),
]
Embeddings = Annotated[
    str | None,
    typer.Option(help="Folder or hub id of the sentence model, or `none`. Default: MiniLM."),
]
Llm = Annotated[str | None, typer.Option(help="A language model to judge topics, at --api-base.")]
ApiBase = Annotated[str | None, typer.Option(help="Such as http://127.0.0.1:8000/v1.")]
ApiKeyEnv = Annotated[str | None, typer.Option(help="The variable that holds the endpoint's key.")]
MaxTokens = Annotated[
    int | None, typer.Option(help="Of one reply. Raise it for an LLM that thinks first.")
]
Multilingual = Annotated[
    bool, typer.Option("--multilingual", help="The sentence model knows more than English.")
]
SizePrior = Annotated[
    str | None,
    typer.Option(help="How common conversations of 1, 2, 3 ... people are, such as 1,20,15,10."),
]


def group(
    transcript: Transcripts,
    method: Annotated[
        Literal["fused", "hybrid", "pairwise", "joint", "overlap"] | None,
        typer.Option(help="Default: fused, or hybrid with --llm."),
    ] = None,
    coefficients: Annotated[Path | None, typer.Option(help="A file from fit-groups.")] = None,
    min_similarity: Annotated[
        float | None, typer.Option(help="The threshold of hybrid, pairwise or overlap.")
    ] = None,
    size_prior: SizePrior = None,
    embeddings: Embeddings = None,
    multilingual: Multilingual = False,
    llm: Llm = None,
    api_base: ApiBase = None,
    api_key_env: ApiKeyEnv = None,
    max_tokens: MaxTokens = None,
    as_json: AsJson = False,
) -> None:
    """Say who talks with whom. Needs no training or key."""
    from manyvoices.grouping.grouper import Grouper
    from manyvoices.grouping.inputs import read_recordings

    judges = _judges(
        embeddings,
        multilingual,
        llm,
        api_base=api_base,
        api_key_env=api_key_env,
        max_tokens=max_tokens,
    )
    method = method or ("hybrid" if llm and not coefficients else "fused")
    changes = {"min_similarity": min_similarity, "size_prior": size_prior}
    params = _grouping(method, _settings(method, judges, coefficients), changes)
    recordings = read_recordings(transcript)
    found = Grouper(params, judges).group(recordings)
    answers = {one.id: groups for one, groups in zip(recordings, found, strict=True)}
    if as_json:
        print_json(answers)
        return
    rows = [
        [name, str(number), ", ".join(who for who in groups if groups[who] == number)]
        for name, groups in answers.items()
        for number in sorted(set(groups.values()))
    ]
    print_table([["recording", "conversation", "speakers"], *rows])


def fit_groups(
    transcript: Transcripts,
    out: Annotated[Path, typer.Option("--out", "-o", help="A new file, for --coefficients.")],
    truth: Annotated[
        Path | None,
        typer.Option(help="As `group --json` prints. Default: each speaker_to_cluster.json."),
    ] = None,
    size_prior: SizePrior = None,
    embeddings: Embeddings = None,
    multilingual: Multilingual = False,
    llm: Llm = None,
    api_base: ApiBase = None,
    api_key_env: ApiKeyEnv = None,
    max_tokens: MaxTokens = None,
) -> None:
    """Refit `group` on transcripts whose conversations are known."""
    from manyvoices.grouping.coefficients import Coefficients, shipped_weights
    from manyvoices.grouping.fitting import fit
    from manyvoices.grouping.grouper import consult
    from manyvoices.grouping.inputs import read_labelled
    from manyvoices.grouping.judge import Judge
    from manyvoices.grouping.noise import spoilt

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
    recordings = read_labelled(transcript, truth)
    examples = [spoilt(one, rate, seed=0) for rate in WORD_ERRORS for one in recordings]
    panel = {name: Judge(params) for name, params in judges.items()}
    judged, prior = consult(panel, groupings.values(), examples), shipped_weights()
    groupings = {name: fit(one, examples, judged, prior) for name, one in groupings.items()}
    fitted_on = f"{len(recordings)} recordings of {transcript.resolve().name}"
    Coefficients(fitted_on, groupings).write(out)
    print(f"Fitted on {fitted_on}, and wrote {out}")


def _judges(
    embeddings: str | None, multilingual: bool, llm: str | None, **endpoint: object
) -> "dict[str, JudgeParams]":
    """Named by their kind. Only the command line can name an endpoint, never a file."""
    from manyvoices.core.params import checked
    from manyvoices.grouping.params import JudgeParams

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


def _settings(method: str, judges: "dict[str, JudgeParams]", file: Path | None) -> dict[str, Any]:
    from manyvoices.grouping.coefficients import SHIPPED, Coefficients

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


def _grouping(method: str, settings: dict[str, Any], options: dict[str, Any]) -> "GroupingParams":
    from manyvoices.core.params import checked
    from manyvoices.grouping.params import METHODS

    given = {key: value for key, value in options.items() if value is not None}
    for key in given.keys() - METHODS[method].model_fields.keys():
        raise InputError(f"--{key.replace('_', '-')} has no effect on {method}. Leave it out.")
    if "size_prior" in given:
        given["size_prior"] = given["size_prior"].split(",")
    return cast("GroupingParams", checked(settings | given, METHODS[method], "the options"))
