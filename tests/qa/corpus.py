"""A prepared corpus of buzzes with its question files, for the track's stages to run on."""

from pathlib import Path

import yaml

from manyvoices.core.files import whole_folder
from manyvoices.core.params import ParamsFile
from manyvoices.formats.mlcslm import write_label_file
from manyvoices.media.encode import write_wav
from manyvoices.simulation.sets import PartParams, SetParams, write_set
from manyvoices.stages import qa_questions
from manyvoices.stages.mlcslm_params import PART
from tests.qa.buzzes import conversation
from tests.support import prepared

DATA, QA = Path("out/mlcslm/data"), Path("out/qa")
SECTIONS = yaml.safe_load("""
questions: {dev: out/qa/questions/dev.jsonl, eval: out/qa/questions/eval.jsonl, language: en}
written:
  dev: {dataset: dev, labels: dev, generator: measured}
  eval:
    {dataset: eval, labels: eval, generator: measured, languages: {en: 1, de: 1}, option_chars: 48}
generators: {measured: {kind: measured, per_recording: 12}}
rewriters: {wordings: {kind: wordings}}
generated: {generated: {set: train, generator: measured, planted: 4}}
filtered: {filtered: {pool: generated, model: filter, silence_seconds: 1}}
matched: {matched: {pool: filtered, rewriter: wordings}}
""")


def write_corpus(sections):
    """In the current folder."""
    for role, numbers in {"train": range(6), "dev": range(6, 9), "eval": range(9, 12)}.items():
        for number in numbers:
            subject, audio = conversation(number), Path(role, f"English/British/{number}.wav")
            write_wav(audio, subject.samples())
            write_label_file(audio.with_suffix(".txt"), subject.recording.transcript)
        prepared(DATA / role, Path(role), "mlcslm", role, packed=False)
    with whole_folder(Path("out/mlcslm/sets/train")) as folder:
        write_set(folder, SetParams(parts={PART: PartParams(datasets=["train"])}), DATA, 0)
    Path("out/code").mkdir()
    for stage in ("qa_filter", "qa_train", "qa_answer", "qa_silence"):
        Path("out/code", stage).touch()
    tree = {
        "profile": "test",
        "out": "out",
        "seed": 0,
        "compute": {"device": "cpu"},
        "mcorec": {"ablations": {}},
        "longform": {"ablations": {}},
        "qa": SECTIONS | sections,
    }
    Path("params.yaml").write_text(yaml.safe_dump(tree))
    for name in SECTIONS["written"]:
        qa_questions.run(ParamsFile(), name)
    return ParamsFile()
