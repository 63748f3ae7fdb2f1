"""The stages that lead to an ablation's result and depend on the seed of its training."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from manyvoices.corpora.dataset import SUMMARY
from manyvoices.stages.compare_schema import Track
from manyvoices.stages.layout import Layout
from manyvoices.stages.schema import Profile


@dataclass(frozen=True)
class Step:
    """The profile's own output of a step stands for what the step reads. That is all that a model
    or a result needs, as they state their settings and data. Other steps add what they read."""

    stage: str
    arguments: tuple[str, ...]
    output: str  # within the track's folder
    after: list[str]  # the outputs of the earlier steps that it builds on
    settings: list[object] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)


def steps(profile: Profile, track: Track, ablation: str) -> list[Step]:
    """In the order in which they must run."""
    before = list({"mcorec": _mcorec, "longform": _longform, "qa": _qa}[track](profile, ablation))
    outputs = [step.output for step in before]
    return [*before, Step(f"{track}_score", (ablation,), f"results/{ablation}", outputs)]


def _models(names: list[str]) -> list[str]:
    return [f"models/{name}" for name in names]


def _mcorec(profile: Profile, name: str) -> Iterator[Step]:
    track = profile.mcorec
    models = track.retrained(name)
    for n, model in enumerate(models):
        kind = "tuned" if model in track.tuned else "fused"
        yield Step("mcorec_train", (kind, model), f"models/{model}", _models(models[:n]))
    ablation = track.ablations[name]
    decoding = track.decodings[ablation.decoding]
    words = f"words/{ablation.decoding}.seglst.json"
    yield Step(
        "mcorec_decode",
        (ablation.decoding,),
        words,
        _models(models),
        [decoding, track.decode[decoding.decode]],
        [_summary(profile, "mcorec", track.report_on)],
    )
    judges = track.groupings[ablation.grouping].asks if ablation.transcripts == "recognised" else ()
    for key, one in track.judgements.recognised.items():
        if one.decoding == ablation.decoding and one.judge in judges:
            output = f"judged/dev/recognised/{one.decoding}/{one.judge}.json"
            settings = [one, track.judges[one.judge], track.cues]
            yield Step("mcorec_judge", ("recognised", key), output, [words], [*settings])


def _longform(profile: Profile, name: str) -> Iterator[Step]:
    track = profile.longform
    (model,) = track.retrained(name)
    yield Step("longform_train", (model,), f"models/{model}", [])
    decoding = track.ablations[name].decoding
    yield Step(
        "longform_decode",
        (decoding,),
        f"words/{decoding}.json",
        _models([model]),
        [track.decodings[decoding], track.decode],
        [_summary(profile, "mlcslm", track.report_on)],
    )


def _qa(profile: Profile, name: str) -> Iterator[Step]:
    track = profile.qa
    models = track.retrained(name)
    for n, model in enumerate(models):
        yield Step("qa_train", (model,), f"models/{model}", _models(models[:n]))
    sheet = Path(track.ablations[name].answers)
    answers = track.answers[sheet.name]
    yield Step(
        "qa_answer",
        (sheet.name,),
        f"{sheet}.json",
        _models(models),
        [answers, track.answering[answers.answering]],
        [_summary(profile, "mlcslm", track.report_on), track.questions.dev],
    )


def _summary(profile: Profile, corpus: str, dataset: str) -> Path:
    return Layout(profile.out / corpus).data / dataset / SUMMARY
