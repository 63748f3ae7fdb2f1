"""Our method: a linear score for each pair, over timing, echoes and each judge's similarity."""

from collections.abc import Iterable

import numpy as np

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.types import Recording
from manyvoices.grouping.echoes import echoes
from manyvoices.grouping.judgements import Judgement, Judgements
from manyvoices.grouping.params import FusedParams
from manyvoices.grouping.partitions import Posterior
from manyvoices.grouping.talk import cues_by_speaker
from manyvoices.grouping.turn_taking import Matrix, turn_taking

SIMILARITY_SCALE = 5  # gives it about the spread of the other features, as they share a penalty


def posterior(recording: Recording, judgements: Judgements, params: FusedParams) -> Posterior:
    found = features(recording, (judgements[judge] for judge in params.judges))
    weights = params.weights or {}
    if unweighted := [name for name in found if name not in weights]:
        raise InputError(f"`fused` has no weight for {some_of(unweighted)}. Fit it again.")
    scores = np.sum([weights[name] * matrix for name, matrix in found.items()], 0, float)
    return Posterior.of(scores, params.size_prior)


def features(recording: Recording, judgements: Iterable[Judgement]) -> dict[str, Matrix]:
    """Symmetric (speakers, speakers) matrices. All but `bias` are 0 for a silent speaker."""
    talk, cues = list(cues_by_speaker(recording).values()), recording.transcript or ()
    start = min((cue.start for cue in cues), default=0.0)
    end = max((cue.end for cue in cues), default=0.0)
    found: dict[str, Matrix] = {"bias": np.ones((len(talk), len(talk)))}
    found |= turn_taking(talk, start, end)
    found["echoes"] = echoes(talk, end - start)
    for judgement in judgements:
        active = judgement.active(recording).astype(float)
        both = found[f"{judgement.kind}_topics"] = np.outer(active, active)
        centred = SIMILARITY_SCALE * (judgement.similarities(recording) - 0.5)
        found[f"{judgement.kind}_similarity"] = both * centred
    return found
