"""Stores what one judge says of one source of transcripts, so that no later stage needs it."""

from manyvoices.core.params import ParamsFile
from manyvoices.grouping.judge import Judge
from manyvoices.grouping.judgements import write_judged
from manyvoices.grouping.params import Ask, JudgeParams
from manyvoices.stages.mcorec_transcripts import RecognisedParams, Transcripts


def run(params: ParamsFile, source: str, name: str) -> None:
    transcripts, key = Transcripts(params), f"mcorec.judgements.{source}.{name}"
    if source == "recognised":
        entry = params.get(key, RecognisedParams)
        judge, asks, decoding = entry.judge, entry.asks, entry.decoding
        recordings = transcripts.recognised(decoding)
    else:
        judge, asks, decoding = name, params.get(key, tuple[Ask, ...]), ""
        if source == "spoilt":
            recordings = [one for *_, some in transcripts.spoilt() for one in some]
        else:
            recordings = transcripts.train() if source == "train" else transcripts.reference()
    found = Judge(params.get(f"mcorec.judges.{judge}", JudgeParams), "mcorec").judge(
        recordings, asks
    )
    write_judged(
        transcripts.judged([judge], source, decoding)[judge],
        {one.id: judgement for one, judgement in zip(recordings, found, strict=True)},
    )
