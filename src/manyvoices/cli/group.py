"""`manyvoices group`, and `manyvoices fit-groups`, which refits its coefficients."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import manyvoices
from manyvoices.cli.output import AsJson, print_json, print_table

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
    answers = manyvoices.group(
        transcript,
        method=method,
        coefficients=coefficients,
        min_similarity=min_similarity,
        size_prior=size_prior,
        embeddings=embeddings,
        multilingual=multilingual,
        llm=llm,
        api_base=api_base,
        api_key_env=api_key_env,
        max_tokens=max_tokens,
    )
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
    fitted = manyvoices.fit_groups(
        transcript,
        out,
        truth=truth,
        size_prior=size_prior,
        embeddings=embeddings,
        multilingual=multilingual,
        llm=llm,
        api_base=api_base,
        api_key_env=api_key_env,
        max_tokens=max_tokens,
    )
    print(f"Fitted on {fitted.fitted_on}, and wrote {out}")
