"""The dev questions, checked against the recordings that they ask about."""

from pathlib import Path

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.params import ParamsFile
from manyvoices.core.questions import Question
from manyvoices.corpora.dataset import Dataset
from manyvoices.formats.questions import read_questions
from manyvoices.stages.layout import Layout
from manyvoices.stages.qa_params import CORPUS, TRACK


def dev_dataset(params: ParamsFile) -> Dataset:
    return Dataset(Layout.of(params, CORPUS).data / params.get(f"{TRACK}.report_on", str))


def dev_questions(params: ParamsFile, dev: Dataset) -> list[Question]:
    """Under `subset`, only those on the recordings that are left."""
    file = params.get(f"{TRACK}.questions.dev", Path)
    questions, known = read_questions(file), {recording.id for recording in dev.recordings}
    answerable = [one for one in questions if one.recording in known]
    absent = sorted({one.recording for one in questions} - known)
    if absent and not (answerable and params.tree.get("subset")):
        raise InputError(
            f"{file} asks about {some_of(map(repr, absent))}, which dataset {dev.name} lacks. Its "
            f"ids look like {dev.recordings[0].id}. Mend the file, or {TRACK}.report_on."
        )
    return answerable
