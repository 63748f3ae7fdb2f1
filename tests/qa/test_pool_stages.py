"""The stages that make pools, one after another, on a corpus on disk."""

import json
from itertools import count

import pytest

from manyvoices.core.errors import InputError
from manyvoices.formats.questions import read_questions, write_eval_questions
from manyvoices.qa.measured import is_planted
from manyvoices.qa.pool import Pool
from manyvoices.qa.silence import ORIGIN
from manyvoices.stages import qa_base, qa_filter, qa_generate, qa_match
from manyvoices.stages.qa_pool_schema import PoolSections
from tests.llm.server import ScriptedServer
from tests.qa.corpus import DATA, QA, SECTIONS, write_corpus

TAKES = count()  # a model that samples never writes the same twice
MODEL = {
    "bases": {"filter": {"backbone": {"kind": "qwen25_omni", "source": None}, "chat": "plain"}},
    "chats": {"plain": {}},
}


@pytest.fixture
def params(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_corpus(MODEL)


def test_from_recordings_to_a_matched_pool(params):
    qa_generate.run(params, "generated")
    qa_base.run(params, "filter")
    qa_filter.run(params, "filtered")
    qa_match.run(params, "matched")

    generated, filtered, matched = (
        Pool.read(QA / "pools" / name) for name in ("generated", "filtered", "matched")
    )
    sizes = [len(pool.questions) for pool in (generated, filtered, matched)]
    assert [step.questions for step in matched.funnel] == sizes
    assert sizes[1] < sizes[0] < sizes[2]
    assert all(ORIGIN in one.origin for one in matched.questions)
    assert list(matched.lineage.datasets) == ["train"]
    assert sum(len(asked) for _, _, asked in matched.by_recording(DATA)) == sizes[2]
    assert not (QA / "resume/filter-filtered").exists()

    funnel = json.loads((QA / "funnels/matched.json").read_text())
    planted = [sum(map(is_planted, pool.questions)) for pool in (generated, filtered)]
    assert funnel["filtered.planted.removed"] == planted[0] - planted[1]
    plotted = json.loads((QA / "plots/matched/option-length.json").read_text())
    before, after, target = (row["characters"] for row in plotted)
    assert before < 0.7 * target
    assert after == pytest.approx(target, rel=0.1)
    assert {one.answer for one in read_questions(QA / "questions/eval.jsonl")} == {None}


def test_no_pool_is_stored_that_repeats_the_evaluation_file(params):
    qa_generate.run(params, "generated")
    qa_base.run(params, "filter")
    write_eval_questions(QA / "questions/eval.jsonl", Pool.read(QA / "pools/generated").questions)
    with pytest.raises(InputError, match="more than chance explains"):
        qa_generate.run(params, "generated")
    with pytest.raises(InputError, match="has the stem or the options of a held-out question"):
        qa_filter.run(params, "filtered")
    assert not (QA / "pools/filtered").exists()


def writer(asked):
    """Writes short English questions, and long English or German ones from them."""
    if "original" not in asked.inputs:
        usual = {"type": "speaker distinction", "difficulty": "Easy", "right": "Ann"}
        stems = (f"Who is the one that laughs at {n}.5 s?" for n in range(12))
        return {"questions": [usual | {"stem": one, "wrong": ["Bob", "Cyd"]} for one in stems]}
    words = {"en": " is the one who laughs", "de": " ist die Person, die lacht"}
    ending, length = words[asked.inputs["language"]], asked.inputs["option_characters"]
    original = asked.inputs["original"]
    options = {field: (text + ending * 5)[:length] for field, text in original.items()}
    return options | {"stem": f"{{{{1}}}}:{ending}, take {next(TAKES)}?"}


@pytest.mark.slow
def test_a_language_model_may_write_and_rewrite_instead(params):
    free = {"cap": 0, "input_per_million": 0, "audio_per_million": 0, "output_per_million": 0}
    with ScriptedServer(writer) as server:
        llm = {"kind": "llm", "llm": server.params().model_dump(), "cost": free}
        params.tree["qa"]["generators"]["measured"] = llm | {"samples": 1}
        params.tree["qa"]["rewriters"]["wordings"] = llm
        params.tree["qa"]["generated"]["generated"]["planted"] = 0
        params.tree["qa"]["filtered"]["filtered"]["across_orders"] = True
        qa_generate.run(params, "generated")
        qa_base.run(params, "filter")
        qa_filter.run(params, "filtered")
        qa_match.run(params, "matched")
    questions = Pool.read(QA / "pools/matched").questions
    assert {one.language for one in questions} == {"en", "de"}
    assert {one.origin[0] for one in questions} == {"llm:scripted"}
    assert Pool.read(QA / "pools/matched").lineage.external == ["scripted"]
    assert all(one.options[one.answer].startswith("Ann") for one in questions)


def test_only_a_filtered_pool_may_be_matched():
    assert PoolSections(**SECTIONS).pools == ["generated", "filtered", "matched"]
    unfiltered = {"matched": {"matched": {"pool": "generated", "rewriter": "wordings"}}}
    with pytest.raises(ValueError, match=r"matched\.matched\.pool is 'generated'"):
        PoolSections(**SECTIONS | unfiltered)
