"""The MCoRec system as an MLflow model. MLflow stores this file and runs it to load the model."""

from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import ModelSignature, set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext
from mlflow.types import ColSpec, Schema

from manyvoices.corpora.mcorec import read_recording, recording_folders
from manyvoices.systems.mcorec import McorecSystem
from manyvoices.tracking.registry import BUNDLE

OUTPUTS = {
    "recording": "string",
    "speaker": "string",
    "conversation": "long",
    "start": "double",
    "end": "double",
    "text": "string",
}
SIGNATURE = ModelSignature(
    Schema([ColSpec("string", "path")]),
    Schema([ColSpec(kind, name) for name, kind in OUTPUTS.items()]),
)


class McorecModel(PythonModel):
    """Takes the `path` of recordings or splits. Gives one row a cue, and one with empty text for a
    speaker who says nothing."""

    def load_context(self, context: PythonModelContext) -> None:
        self.system = McorecSystem.load(Path(context.artifacts[BUNDLE]), trusted=True)

    def predict(
        self, context: Any, model_input: pd.DataFrame, params: dict[str, Any] | None = None
    ) -> pd.DataFrame:
        rows = []
        for folder in (f for path in model_input["path"] for f in recording_folders(Path(path))):
            recording = read_recording(folder, labels=False)
            answer = self.system.transcribe(recording)
            for speaker, conversation in answer.conversations.items():
                cues = [(c.start, c.end, c.text) for c in answer.transcript if c.speaker == speaker]
                rows += [
                    (recording.id, speaker, conversation, *c) for c in cues or [(0.0, 0.0, "")]
                ]
        return pd.DataFrame(rows, columns=list(OUTPUTS))


set_model(McorecModel())
