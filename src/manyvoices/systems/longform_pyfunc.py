"""The longform system as an MLflow model. MLflow stores this file and runs it to load the model."""

import logging
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import ModelSignature, set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

from manyvoices.core.varieties import language_of
from manyvoices.corpora.sound_files import sound_files
from manyvoices.longform.transcriber import Input
from manyvoices.media.sound import spooled
from manyvoices.systems.longform import load_system
from manyvoices.tracking.registry import BUNDLE

log = logging.getLogger("manyvoices")

OUTPUTS = {
    "recording": "string",
    "speaker": "string",
    "start": "double",
    "end": "double",
    "text": "string",
}
# Left at these, each is as in the pipeline.
PARAMS = {"language": ("string", ""), "min_speakers": ("long", 0), "max_speakers": ("long", 0)}
SIGNATURE = ModelSignature(
    Schema([ColSpec("string", "path")]),
    Schema([ColSpec(kind, name) for name, kind in OUTPUTS.items()]),
    ParamSchema([ParamSpec(name, kind, default) for name, (kind, default) in PARAMS.items()]),
)


class LongformModel(PythonModel):
    """Takes the `path` of audio files or of folders. Gives one row a segment."""

    def load_context(self, context: PythonModelContext) -> None:
        self.system = load_system(context.artifacts[BUNDLE])

    def predict(
        self, context: Any, model_input: pd.DataFrame, params: dict[str, Any] | None = None
    ) -> pd.DataFrame:
        language, least, most = ((params or {}).get(name) for name in PARAMS)
        system = self.system.expecting(least, most) if least or most else self.system
        rows = []
        for path in model_input["path"]:
            files = sound_files(Path(path))
            inputs = (Input(n, spooled(f), language or language_of(n)) for n, f in files.items())
            outcomes = dict(system.transcribe_all(inputs))
            for name in files:
                if isinstance(found := outcomes[name], Exception):
                    raise found
                for warning in found.report.warnings():
                    log.warning("%s: %s", name, warning)
                rows += [(name, s.speaker, s.start, s.end, s.text) for s in found.transcript]
        return pd.DataFrame(rows, columns=list(OUTPUTS))


set_model(LongformModel())
