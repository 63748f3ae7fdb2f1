"""The parameters of the conversations that the longform and qa tracks share."""

from typing import Self

from pydantic import model_validator

from manyvoices.core.params import Params
from manyvoices.corpora.dataset import DatasetParams, Role
from manyvoices.simulation.demo.params import ConversationParams
from manyvoices.stages.mlcslm_params import WholeSetParams
from manyvoices.stages.references import Name, require_known


class MlcslmParams(Params):
    synthesise: dict[Name, ConversationParams]
    datasets: dict[Name, DatasetParams]
    sets: dict[Name, WholeSetParams]

    def named(self, role: Role) -> list[str]:
        return [name for name, dataset in self.datasets.items() if dataset.role == role]

    @model_validator(mode="after")
    def _trains_on_train(self) -> Self:
        require_known(
            (f"sets.{name}.datasets", dataset, self.named("train"))
            for name, training_set in self.sets.items()
            for dataset in training_set.datasets
        )
        return self
