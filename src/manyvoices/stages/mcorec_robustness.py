"""Conversation F1 on dev against injected word errors, as a table for `dvc plots`."""

import csv

from manyvoices.core.files import whole
from manyvoices.core.params import ParamsFile
from manyvoices.grouping.judgements import read_judged
from manyvoices.grouping.methods import group
from manyvoices.scoring.intervals import estimate
from manyvoices.scoring.mcorec import conversation_f1
from manyvoices.stages.mcorec_groupings import fitted
from manyvoices.stages.mcorec_transcripts import Transcripts

COLUMNS = ("grouping", "speakers", "word_errors", "conversation_f1", "low", "high")


def run(params: ParamsFile, name: str) -> None:
    transcripts = Transcripts(params)
    lines = {n: fitted(params, n)[0] for n in params.get(f"mcorec.robustness.{name}", list[str])}
    rows = []
    for rate, passive, recordings in transcripts.spoilt():
        speakers = "one passive in each conversation" if passive else "as they spoke"
        for line, grouping in lines.items():
            judged = read_judged(transcripts.judged(grouping.asks, "spoilt"), recordings)
            f1 = estimate(
                {
                    one.id: (conversation_f1(one, group(one, judgements, grouping)), 1)
                    for one, judgements in zip(recordings, judged, strict=True)
                }
            )
            rows.append((line, speakers, rate, f1.value, f1.low, f1.high))
    with (
        whole(transcripts.layout.root / "plots" / f"{name}.csv") as draft,
        draft.open("w", encoding="utf-8", newline="") as file,
    ):
        csv.writer(file).writerows([COLUMNS, *sorted(rows)])
