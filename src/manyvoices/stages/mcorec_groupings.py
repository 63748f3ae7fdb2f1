"""A grouping by its name, as the parameters state it and as it was fitted."""

from typing import Any, cast

from manyvoices.core.params import ParamsFile
from manyvoices.grouping.coefficients import Coefficients
from manyvoices.grouping.params import GroupingParams
from manyvoices.stages.mcorec_transcripts import Transcripts


def stated(params: ParamsFile, name: str) -> GroupingParams:
    grouping: GroupingParams = params.get(f"mcorec.groupings.{name}", cast("Any", GroupingParams))
    return grouping


def fitted(params: ParamsFile, name: str) -> tuple[GroupingParams, str]:
    """With the dataset that it was fitted on, if it needed one."""
    if (grouping := stated(params, name)).is_fitted:
        return grouping, ""
    stored = Coefficients.read(Transcripts(params).fitted(name))
    return stored.groupings[name], stored.fitted_on
