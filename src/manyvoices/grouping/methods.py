"""Every method behind one function. It asks no judge: it is given what they said."""

from collections.abc import Callable

from manyvoices.core.types import Recording
from manyvoices.grouping import fused, overlap
from manyvoices.grouping.judgements import Judgements
from manyvoices.grouping.linkage import complete_linkage, hybrid_linkage
from manyvoices.grouping.params import (
    FusedParams,
    GroupingParams,
    HybridParams,
    JointParams,
    OverlapParams,
    PairwiseParams,
)
from manyvoices.grouping.talk import Groups, numbered


def group(recording: Recording, judgements: Judgements, params: GroupingParams) -> Groups:
    """Group the speakers by the recording's transcript, be it labels or a recogniser's cues."""
    if isinstance(params, FusedParams):
        labels = fused.posterior(recording, judgements, params).best()
    elif isinstance(params, JointParams):
        labels = [judgements[params.judge].joint[speaker.name] for speaker in recording.speakers]
    else:
        assert params.min_similarity is not None, "fit it first"
        labels = linker(recording, judgements, params)(params.min_similarity)
    return numbered(recording, labels)


def linker(
    recording: Recording,
    judgements: Judgements,
    params: OverlapParams | PairwiseParams | HybridParams,
) -> Callable[[float], list[int]]:
    """The speakers' labels as a function of `min_similarity`."""
    if isinstance(params, OverlapParams):
        similarities = overlap.similarities(recording, params)
    else:
        similarities = judgements[params.judge].similarities(recording)
    if not isinstance(params, HybridParams):
        return lambda threshold: complete_linkage(similarities, threshold)
    active = judgements[params.judge].active(recording)
    passive = overlap.similarities(recording, params.passive), params.passive.min_similarity
    return lambda threshold: hybrid_linkage(active, similarities, threshold, *passive)
