"""Methods joined with live judges, for use outside the pipeline."""

from collections.abc import Iterable, Mapping, Sequence

from manyvoices.core.types import Recording
from manyvoices.grouping.judge import Judge
from manyvoices.grouping.judgements import Judgements
from manyvoices.grouping.methods import group
from manyvoices.grouping.params import GroupingParams, JudgeParams
from manyvoices.grouping.talk import Groups


class Grouper:
    def __init__(self, params: GroupingParams, judges: Mapping[str, JudgeParams]) -> None:
        self.params = params
        self.judges = {name: Judge(judges[name]) for name in params.asks}

    def group(self, recordings: Sequence[Recording]) -> list[Groups]:
        judged = consult(self.judges, [self.params], recordings)
        return [group(one, said, self.params) for one, said in zip(recordings, judged, strict=True)]


def consult(
    judges: Mapping[str, Judge],
    groupings: Iterable[GroupingParams],
    recordings: Sequence[Recording],
) -> list[Judgements]:
    """For each recording, all that `groupings` ask of their judges."""
    asked = [grouping.asks for grouping in groupings]
    found = {
        name: judge.judge(recordings, {asks[name] for asks in asked if name in asks})
        for name, judge in judges.items()
    }
    return [{name: found[name][index] for name in found} for index in range(len(recordings))]
