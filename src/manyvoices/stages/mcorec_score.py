"""Turns one decoding's words into a submission folder, and scores it."""

from dataclasses import asdict

from manyvoices.avasr.cues import CueParams
from manyvoices.avasr.params import DecodeParams
from manyvoices.core.files import whole_folder, write_json
from manyvoices.core.params import ParamsFile
from manyvoices.corpora.dataset import Dataset
from manyvoices.formats.mcorec import read_answers, write_answers
from manyvoices.formats.seglst import read_seglst
from manyvoices.grouping.overlap import OverlapParams
from manyvoices.scoring.intervals import estimate
from manyvoices.scoring.mcorec import NORMALISER, score_recording, tally
from manyvoices.stages.layout import Layout
from manyvoices.stages.mcorec_params import AblationParams, DecodingParams
from manyvoices.systems.mcorec_settings import Settings
from manyvoices.tracking.results import CLEANED, Result


def run(params: ParamsFile, name: str) -> None:
    layout = Layout.of(params, "mcorec")
    ablation = params.get(f"mcorec.ablations.{name}", AblationParams)
    decoding = params.get(f"mcorec.decodings.{ablation.decoding}", DecodingParams)
    settings = Settings(
        decode=params.get(f"mcorec.decode.{decoding.decode}", DecodeParams),
        cues=params.get("mcorec.cues", CueParams),
        grouping=params.get(f"mcorec.groupings.{ablation.grouping}", OverlapParams),
    )
    dev = Dataset(layout.data / params.get("mcorec.report_on", str))
    cleaned = Dataset(layout.data / params.get("mcorec.select_on", str))
    words = read_seglst(layout.words / f"{ablation.decoding}.seglst.json")

    with whole_folder(layout.results / name) as folder:
        answers = {}
        for recording in dev.recordings:
            answer = settings.answer(recording, words.get(recording.id, ()))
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
        result = Result(
            track="mcorec",
            ablation=name,
            control=ablation.control,
            split=dev.name,
            split_digest=dev.summary.digest,
            normaliser=NORMALISER,
            metrics={metric: estimate(counts) for metric, counts in tallies.items()},
            rows=[asdict(score) for score in scores],
            settings={"model": decoding.model, "system": settings.model_dump(mode="json")},
        )
        result.write(folder)
    write_json(layout.metrics / f"{name}.json", result.values)
