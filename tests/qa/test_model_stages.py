"""From a pool to a registered system and `ask`, on a tiny instance of Qwen3-Omni's thinker."""

import contextlib
import json
import re
import shutil
from pathlib import Path

import mlflow
import pandas as pd
import pytest
import torch
import yaml
from safetensors.torch import load_file
from typer.testing import CliRunner

from manyvoices.cli import app
from manyvoices.core.errors import InputError
from manyvoices.core.params import ParamsFile, checked
from manyvoices.formats.questions import read_questions
from manyvoices.qa.answer_sheet import AnswerSheet
from manyvoices.qa.answering import ModelAnswerer
from manyvoices.qa.backbones.qwen3_omni import Qwen3Omni
from manyvoices.stages import (
    qa_answer,
    qa_base,
    qa_generate,
    qa_record,
    qa_score,
    qa_silence,
    qa_train,
)
from manyvoices.stages.qa_schema import QaParams
from manyvoices.tracking.results import Result
from manyvoices.tracking.store import connect
from tests.qa.corpus import QA, SECTIONS, write_corpus

DEV = QA / "questions/dev.jsonl"
MODELS = yaml.safe_load("""
filtered: {}
matched: {}
report_on: dev
rank_by: [accuracy]
keep_encodings: true
chats: {plain: {}, tagged: {tagged: true}}
bases: {base: {chat: plain, backbone: {kind: qwen3_omni, source: null, dtype: float32}}}
lora: {rank: 2, alpha: 4, dropout: 0}
schedules:
  tune:
    {steps: 3, rates: {lora: 0.01, aligner: 0.01}, batch_size: 4, warmup_steps: 1, decay: linear}
optimiser: {betas: [0.9, 0.95], weight_decay: 0, clip_norm: 1, precision: 32-true}
models: {tagged: {init: base, pool: generated, chat: tagged, schedule: tune, pack: 4}}
answering: {scored: {}, free: {method: generate, spare_tokens: 1}}
answers: {free: {model: base, answering: free}, tagged: {model: tagged, answering: scored}}
silences: {silent: {}}
ablations:
  free: {answers: answers/free}
  tagged: {answers: answers/tagged}
  silent: {answers: silences/silent}
""")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    with contextlib.chdir(folder := tmp_path_factory.mktemp("qa")):
        params = write_corpus(MODELS)
        qa_generate.run(params, "generated")
        qa_base.run(params, "base")
        qa_train.run(params, "tagged")
        for name, ablation in MODELS["ablations"].items():
            section, sheet = ablation["answers"].split("/")
            {"answers": qa_answer, "silences": qa_silence}[section].run(params, sheet)
            qa_score.run(params, name)
    return folder


@pytest.fixture
def params(built, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(built, tmp_path / "copy"))
    return ParamsFile()


def ask(*arguments):
    model = ("--model", QA / "models/tagged")
    return CliRunner().invoke(app, ["ask", *map(str, arguments + model)], catch_exceptions=False)


def pipeline_answers():
    sheet = AnswerSheet.read(QA / "answers/tagged.json").by_key
    return [("ABCD"[sheet[q.key].choice], sheet[q.key].confidence) for q in read_questions(DEV)]


def test_only_what_learnt_is_stored_and_kept_encodings_change_nothing(params):
    kept = load_file(QA / "models/tagged/model.safetensors")
    assert all("lora_" in name or ".audio_tower.proj" in name for name in kept)
    assert all(weight.any() for weight in kept.values())
    assert list((QA / "encodings").rglob("*.safetensors"))
    params.tree["qa"]["keep_encodings"] = False
    qa_train.run(params, "tagged")
    torch.testing.assert_close(load_file(QA / "models/tagged/model.safetensors"), kept)


def test_training_loads_the_base_in_the_precision_of_the_device_that_trains(params, monkeypatch):
    params.tree["qa"]["bases"]["base"]["backbone"]["dtype"] = "auto"
    params.tree["compute"]["device"] = "cuda"
    qa_base.run(params, "base")
    tasks = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    monkeypatch.setattr(qa_train.Job, "run", lambda _job, _params, task, _save: tasks.append(task))
    qa_train.run(params, "tagged")
    assert tasks[0].model.head.weight.dtype == torch.bfloat16


def test_unreadable_replies_count_as_wrong_and_the_control_takes_the_best_model(params):
    free, silent = (Result.read(QA / "results" / name) for name in ("free", "silent"))
    assert free.settings["unreadable"] == len(read_questions(DEV))
    assert free.values["accuracy"] == 0
    assert silent.control
    assert silent.settings["model"] == "tagged"
    heard, unheard = (
        AnswerSheet.read(QA / f) for f in ("answers/tagged.json", "silences/silent.json")
    )
    assert heard.answers != unheard.answers


def test_after_running_out_of_memory_only_that_recording_is_answered_again(params, monkeypatch):
    before, asked, answer = (QA / "answers/tagged.json").read_text(), [], ModelAnswerer.answer

    def failing_once(self, samples, questions):
        asked.append(questions[0].recording)
        if len(asked) == 2:
            raise torch.OutOfMemoryError
        return answer(self, samples, questions)

    monkeypatch.setattr(ModelAnswerer, "answer", failing_once)
    with pytest.raises(InputError, match=r"English_British_7 \(\d+ s\): out of memory"):
        qa_answer.run(params, "tagged")
    qa_answer.run(params, "tagged")
    assert [name[-1] for name in asked] == list("6787")
    assert (QA / "answers/tagged.json").read_text() == before


def test_the_time_for_each_question_is_logged(params, capsys):
    qa_answer.run(params, "tagged")
    said = capsys.readouterr().err
    assert re.search(rf"Answered {len(read_questions(DEV))} questions in \d+ ms each", said)


def test_what_exceeds_the_context_is_refused_unless_a_cut_is_asked_for(params, monkeypatch):
    monkeypatch.setitem(Qwen3Omni.random_extras["text_config"], "max_position_embeddings", 260)
    with pytest.raises(InputError, match="too few for English_British_0"):
        qa_train.run(params, "tagged")
    with pytest.raises(InputError, match="too few for English_British_6"):
        qa_answer.run(params, "tagged")

    monkeypatch.setitem(Qwen3Omni.random_extras["text_config"], "max_position_embeddings", 400)
    params.tree["qa"]["bases"]["base"]["backbone"]["cut_seconds"] = 1
    qa_base.run(params, "base")
    qa_train.run(params, "tagged")
    qa_answer.run(params, "tagged")
    qa_score.run(params, "tagged")
    assert len(json.loads((QA / "models/tagged/pool.json").read_text())["cut"]) == 6
    assert [row["cut"] for row in Result.read(QA / "results/tagged").rows] == [True] * 3


@pytest.mark.slow
def test_the_registered_system_gives_the_pipelines_answers(params):
    qa_record.run(params, "accuracy")
    client = connect()
    run = client.get_run(client.get_model_version_by_alias("qa", "candidate").run_id)
    assert run.info.run_name == "tagged"
    assert run.data.metrics["funnel/generated.questions"] > 0

    rows = [
        (f"dev/English/British/{one.recording[-1]}.wav", one.stem, list(one.options))
        for one in read_questions(DEV)
    ]
    table = pd.DataFrame(rows, columns=["path", "question", "options"])
    source = client.get_model_version_download_uri("qa", "1")
    found = mlflow.pyfunc.load_model(source).predict(table)
    assert list(zip(found["letter"], found["confidence"], strict=True)) == pipeline_answers()


def test_ask_gives_the_pipelines_answers_for_a_split_and_for_a_file(params):
    rows = json.loads(ask("dev", DEV, "--json", "-o", "answers.txt").stdout)
    assert [(row["letter"], row["confidence"]) for row in rows] == pipeline_answers()
    assert Path("answers.txt").read_text() == (QA / "results/tagged/dev/answers.txt").read_text()
    own = json.loads(ask("dev/English/British/7.wav", DEV, "--json").stdout)
    assert own == [row for row in rows if row["recording"] == "English_British_7"]

    Path("mine.json").write_text('{"question_stem": "Who?", "options": ["Ann", "Bob"]}')
    assert "Q001: Who?" in ask("dev/English/British/7.wav", "mine.json").stdout


def test_ask_knows_a_file_out_of_its_folder_but_not_in_another_varietys(params):
    shutil.copy("dev/English/British/7.wav", "7.wav")
    rows = json.loads(ask("7.wav", DEV, "--json").stdout)
    assert {row["recording"] for row in rows} == {"English_British_7"}
    Path("French").mkdir()
    with pytest.raises(InputError, match="not clear which"):
        ask(shutil.move("7.wav", "French"), DEV)


@pytest.mark.parametrize(
    ("step", "cause"), [("__init__", "model does not fit"), ("answer", "7.wav ran out of memory")]
)
def test_ask_explains_a_lack_of_memory(params, monkeypatch, step, cause):
    monkeypatch.setattr(ModelAnswerer, step, lambda *_, **__: torch.empty(1 << 58))
    with pytest.raises(InputError, match=cause):
        ask("dev/English/British/7.wav", DEV)


def test_ask_reads_no_labels(params):
    Path("dev/English/British/7.txt").write_text("my notes")
    assert len(json.loads(ask("dev", DEV, "--json").stdout)) == len(read_questions(DEV))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("nothing.wav", DEV), "does not exist"),
        (("train/English/British/0.wav", DEV), "not clear which"),
        (("train", DEV), "which train lacks"),
        (("out/code", DEV), "holds no audio"),
        (("dev", DEV, "-o", DEV), "one of the inputs"),
    ],
)
def test_ask_names_what_it_cannot_use(params, arguments, message):
    with pytest.raises(InputError, match=message):
        ask(*arguments)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rank_by": []}, "ablations need rank_by"),
        ({"chats": {"plain": {"list_options": False}}}, "a letter means nothing"),
        ({"chats": {"plain": {"tags": True}}}, "chats.plain.tags: unknown key"),
        ({"silences": {}}, "ablations.silent.answers is 'silences/silent'"),
        ({"models": {"tagged": MODELS["models"]["tagged"] | {"pack": 5}}}, "must not exceed"),
        (
            {"bases": {"base": {"chat": "plain", "backbone": {"kind": "x", "source": None}}}},
            "one of",
        ),
    ],
)
def test_inconsistent_parameters_are_named(changes, message):
    checked(SECTIONS | MODELS, QaParams, "params.yaml")
    with pytest.raises(InputError, match=message):
        checked(SECTIONS | MODELS | changes, QaParams, "params.yaml")
