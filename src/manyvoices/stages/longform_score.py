"""Scores one ablation's transcripts by tcpMER."""

from dataclasses import asdict

from manyvoices.core.files import whole_folder, write_json
from manyvoices.core.params import ParamsFile
from manyvoices.corpora.dataset import Dataset
from manyvoices.formats.seglst import write_seglst
from manyvoices.formats.stm import write_stm
from manyvoices.longform.alternate import alternate
from manyvoices.longform.decode_params import DecodeParams
from manyvoices.longform.report import Report, read_transcriptions
from manyvoices.scoring.tcpmer import score_transcripts
from manyvoices.stages.layout import Layout
from manyvoices.stages.longform_params import AblationParams, DecodingParams
from manyvoices.stages.scored import Scored


def run(params: ParamsFile, name: str) -> None:
    layout = Layout.of(params, "longform")
    ablation = params.get(f"longform.ablations.{name}", AblationParams)
    decoding = params.get(f"longform.decodings.{ablation.decoding}", DecodingParams)
    dev = Dataset(Layout.of(params, "mlcslm").data / params.get("longform.report_on", str))
    found = read_transcriptions(layout.words / f"{ablation.decoding}.json")

    transcripts = {
        recording: alternate(one.transcript) if ablation.alternate else one.transcript
        for recording, one in found.items()
    }
    references = {recording.id: recording.transcript or () for recording in dev.recordings}
    scores = score_transcripts(references, transcripts, params.get("longform.normaliser", str))
    counts = {recording: one.report.counts for recording, one in found.items()}
    totals = {key: round(sum(own[key] for own in counts.values()), 2) for key in Report().counts}
    scored = Scored(
        track="longform",
        ablation=name,
        control=ablation.control,
        dev=dev,
        normaliser=scores.normaliser,
        tallies=scores.tallies,
        rows=[asdict(row) | counts[row.recording] for row in scores.recordings],
        settings={
            "model": decoding.folder.as_posix(),
            "system": params.get("longform.decode", DecodeParams).model_dump(mode="json"),
            "alternate": ablation.alternate,
        },
        counts={"decoding": totals},
    )
    uncovered = {key: one.report.uncovered for key, one in found.items() if one.report.uncovered}
    with whole_folder(layout.results / name) as folder:
        write_seglst(folder / dev.name / "hyp.json", transcripts)
        write_stm(folder / dev.name / "hyp.stm", transcripts)
        write_json(folder / "artifacts/tcpmer_by_variety.json", scores.by_variety)
        write_json(folder / "artifacts/decoding.json", totals | {"uncovered": uncovered})
        scored.store(params, folder)
