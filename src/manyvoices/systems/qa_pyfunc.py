"""The qa system as an MLflow model. MLflow stores this file and runs it to load the model."""

from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import ModelSignature, set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext
from mlflow.types import ColSpec, DataType, Schema
from mlflow.types.schema import Array

from manyvoices.core.errors import InputError
from manyvoices.core.questions import LETTERS, Question
from manyvoices.systems.qa import QaSystem
from manyvoices.tracking.registry import BUNDLE

INPUTS = [
    ColSpec("string", "path"),
    ColSpec("string", "question"),
    ColSpec(Array(DataType.string), "options"),
]
OUTPUTS = {"letter": "string", "answer": "string", "confidence": "double"}
SIGNATURE = ModelSignature(
    Schema(list(INPUTS)), Schema([ColSpec(kind, name) for name, kind in OUTPUTS.items()])
)


class QaModel(PythonModel):
    """Takes a row for each question, and hears each `path` once. Gives a row for each, in order.
    An unreadable reply has empty text, and a generated one has no confidence."""

    def load_context(self, context: PythonModelContext) -> None:
        self.system = QaSystem.load(Path(context.artifacts[BUNDLE]))

    def predict(
        self, context: Any, model_input: pd.DataFrame, params: dict[str, Any] | None = None
    ) -> pd.DataFrame:
        asked: dict[str, list[Question]] = {}
        for number, row in enumerate(model_input.itertuples()):
            if not 2 <= len(row.options) <= len(LETTERS):
                raise InputError(f"Row {number} must have 2 to {len(LETTERS)} options.")
            question = Question(row.path, str(number), row.question, tuple(row.options))
            asked.setdefault(row.path, []).append(question)
        rows = {}
        for path, questions in asked.items():
            for one, answer in zip(questions, self.system.ask(Path(path), questions), strict=True):
                n = answer.choice
                chosen = ("", "") if n is None else (LETTERS[n], one.options[n])
                rows[int(one.id)] = (*chosen, answer.confidence)
        table = pd.DataFrame([rows[n] for n in sorted(rows)], columns=list(OUTPUTS))
        return table.astype({"confidence": float})


set_model(QaModel())
