"""Fits one grouping on train. One with nothing left open is written as it is."""

from manyvoices.core.params import ParamsFile
from manyvoices.grouping.coefficients import Coefficients, shipped_weights
from manyvoices.grouping.judgements import read_judged
from manyvoices.quality.lineage import Lineage
from manyvoices.stages.mcorec_groupings import stated
from manyvoices.stages.mcorec_transcripts import Transcripts


def run(params: ParamsFile, name: str) -> None:
    transcripts, grouping, fitted_on = Transcripts(params), stated(params, name), ""
    if not grouping.is_fitted:
        from manyvoices.grouping.fitting import fit

        [(dataset, digest)] = Lineage.of(transcripts.dataset("fit_on")).datasets.items()
        recordings = transcripts.train()
        judged = read_judged(transcripts.judged(grouping.asks, "train"), recordings)
        grouping = fit(grouping, recordings, judged, shipped_weights())
        fitted_on = f"{dataset} ({digest})"
    Coefficients(fitted_on, {name: grouping}).write(transcripts.fitted(name))
