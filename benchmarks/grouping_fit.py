"""`python -m benchmarks.grouping_fit`: cross-validates on train, and rewrites the shipped file."""

import numpy as np

from benchmarks.grouping_data import SECONDS, folds, overlays, windows
from manyvoices.grouping.coefficients import SHIPPED, Coefficients
from manyvoices.grouping.fitting import fit
from manyvoices.grouping.grouper import consult
from manyvoices.grouping.judge import Judge
from manyvoices.grouping.methods import group
from manyvoices.grouping.noise import spoilt
from manyvoices.grouping.params import FusedParams, HybridParams, JudgeParams, PairwiseParams
from manyvoices.scoring.mcorec import conversation_f1

FOLDS, OVERLAYS_A_FOLD, RATES = 3, 90, (0, 0.3)
GROUPINGS = {
    "fused": FusedParams(judges=("embeddings",)),
    "pairwise": PairwiseParams(judge="embeddings"),
    "hybrid": HybridParams(judge="embeddings"),
}
CREDIT = (
    "Overlaid transcripts, with and without injected errors, of the AMI Meeting Corpus (Carletta "
    "et al., 2005), the ICSI Meeting Corpus (Janin et al., 2003; Shriberg et al., 2004) and "
    "PriMock57 (Papadopoulos Korfiatis et al., 2022), all under CC BY 4.0."
)


def main() -> None:
    rows = [
        (fold, rate, spoilt(one, rate, seed=0))
        for fold, pool in enumerate(folds(windows("train"), FOLDS))
        for rate in RATES
        for one in overlays(pool, OVERLAYS_A_FOLD, seed=fold)
    ]
    fold_of, rate_of, examples = zip(*rows, strict=True)
    full = np.array([one.duration > 0.9 * SECONDS for one in examples])
    judges = {"embeddings": Judge(JudgeParams(embeddings={}))}
    judged = consult(judges, GROUPINGS.values(), examples)

    def fitted(params, held_out):
        kept = [n for n, fold in enumerate(fold_of) if fold != held_out]
        return fit(params, [examples[n] for n in kept], [judged[n] for n in kept], {})

    for name, params in GROUPINGS.items():
        models = [fitted(params, fold) for fold in range(FOLDS)]
        f1 = [
            conversation_f1(one, group(one, said, models[fold]))
            for one, said, fold in zip(examples, judged, fold_of, strict=True)
        ]
        for rate in RATES:
            whole, cut = (np.mean(f1, where=np.equal(rate_of, rate) & s) for s in (full, ~full))
            print(f"{name} at {rate:.0%} word errors: F1 {whole:.3f}, and {cut:.3f} if cut short")
    Coefficients(CREDIT, {name: fitted(one, None) for name, one in GROUPINGS.items()}).write(
        SHIPPED
    )


if __name__ == "__main__":
    main()
