"""Turns one decoding's words into a submission folder, and scores it."""

from dataclasses import asdict

from manyvoices.avasr.cues import CueParams
from manyvoices.avasr.params import DecodeParams
from manyvoices.core.files import whole_folder
from manyvoices.core.params import ParamsFile
from manyvoices.core.types import Hypothesis
from manyvoices.formats.mcorec import read_answers, write_answers
from manyvoices.grouping.judgements import read_judged
from manyvoices.grouping.methods import group
from manyvoices.grouping.params import JudgeParams
from manyvoices.scoring.intervals import ungrouped
from manyvoices.scoring.mcorec import NORMALISER, score_recording, tally
from manyvoices.stages.layout import Layout
from manyvoices.stages.mcorec_groupings import fitted
from manyvoices.stages.mcorec_params import AblationParams, DecodingParams
from manyvoices.stages.mcorec_transcripts import Transcripts
from manyvoices.stages.scored import Scored
from manyvoices.systems.mcorec_settings import Settings
from manyvoices.tracking.results import CLEANED


def run(params: ParamsFile, name: str) -> None:
    layout = Layout.of(params, "mcorec")
    ablation = params.get(f"mcorec.ablations.{name}", AblationParams)
    decoding = params.get(f"mcorec.decodings.{ablation.decoding}", DecodingParams)
    grouping, fitted_on = fitted(params, ablation.grouping)
    settings = Settings(
        decode=params.get(f"mcorec.decode.{decoding.decode}", DecodeParams),
        cues=params.get("mcorec.cues", CueParams),
        grouping=grouping,
        judges={
            judge: params.get(f"mcorec.judges.{judge}", JudgeParams) for judge in grouping.asks
        },
    )
    transcripts = Transcripts(params)
    dev, cleaned = transcripts.dataset("report_on"), transcripts.dataset("select_on")
    recognised = transcripts.recognised(ablation.decoding)
    grouped = dev.recordings if ablation.transcripts == "reference" else recognised
    files = transcripts.judged(grouping.asks, ablation.transcripts, ablation.decoding)

    with whole_folder(layout.results / name) as folder:
        answers = {}
        for recording, read, judgements in zip(
            recognised, grouped, read_judged(files, grouped), strict=True
        ):
            answer = Hypothesis(recording.transcript or (), group(read, judgements, grouping))
            written = folder / dev.name / recording.id
            write_answers(written, answer)
            # What is scored is what a submission would hold.
            answers[recording.id] = read_answers(written, list(answer.conversations))
        scores, cleaned_scores = (
            [score for one in labels.recordings for score in score_recording(one, answers[one.id])]
            for labels in (dev, cleaned)
        )
        on_cleaned = tally(cleaned_scores)
        tallies = tally(scores) | {f"{m}{CLEANED}": on_cleaned[m] for m in ("wer", "joint_error")}
        Scored(
            track="mcorec",
            ablation=name,
            control=ablation.control,
            dev=dev,
            normaliser=NORMALISER,
            tallies={metric: ungrouped(counts) for metric, counts in tallies.items()},
            rows=[asdict(score) for score in scores],
            settings={
                "model": decoding.model,
                "system": settings.model_dump(mode="json"),
                "grouping": {"transcripts": ablation.transcripts, "fitted_on": fitted_on or None},
            },
            cleaned_digest=cleaned.summary.digest,
            language="en",  # the official normaliser knows no other
        ).store(params, folder)
