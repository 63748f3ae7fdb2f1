"""The qa system: a recording and its questions in; an answer to each out."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from manyvoices.core.clock import SAMPLES_PER_FRAME
from manyvoices.core.errors import InputError
from manyvoices.core.files import Header, read_versioned, write_json
from manyvoices.core.limits import MAX_SECONDS
from manyvoices.core.questions import Answer, Question
from manyvoices.media.decode import Samples, duration_of, read_audio
from manyvoices.qa import checkpoint
from manyvoices.qa.answering import ModelAnswerer
from manyvoices.qa.examples import cut_recordings
from manyvoices.qa.model_params import AnswerParams
from manyvoices.quality import lineage

FORMAT = 1
SETTINGS = "system.json"


@dataclass(frozen=True)
class Stored(Header):
    settings: AnswerParams


def bundle(folder: Path, model: Path, settings: AnswerParams) -> None:
    """Fill `folder` with all that `QaSystem.load` needs, apart from a base on the hub."""
    checkpoint.copy_model(model, folder)
    shutil.copyfile(model / lineage.FILE, folder / lineage.FILE)
    write_json(folder / SETTINGS, Stored(FORMAT, settings))


@dataclass(frozen=True)
class QaSystem:
    answerer: ModelAnswerer

    @classmethod
    def load(cls, folder: Path, device: str = "auto") -> "QaSystem":
        """`folder` is a bundle, or a bare model, which gets the default settings."""
        settings = None
        if (path := folder / SETTINGS).exists():
            settings = read_versioned(path, Stored, FORMAT).settings
        return cls(checkpoint.load_answerer(folder, settings, device))

    def ask(self, audio: Path, questions: Sequence[Question]) -> list[Answer]:
        if (seconds := duration_of(audio, "audio")) > MAX_SECONDS:
            raise InputError(f"{audio} has {seconds:.0f} s; the limit is {MAX_SECONDS}. Split it.")
        samples = read_audio(audio)
        samples = np.pad(samples, (0, -len(samples) % SAMPLES_PER_FRAME))  # as a dataset gives it
        return self.hear(str(audio), samples, questions)

    def hear(self, name: str, samples: Samples, questions: Sequence[Question]) -> list[Answer]:
        self.answerer.require_room([(name, len(samples), questions)])
        cut_recordings(self.answerer.backbone, {name: len(samples)})
        return self.answerer.answer(samples, questions)
