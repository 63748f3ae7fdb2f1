from dataclasses import replace

import pytest

from manyvoices.core.errors import InputError
from manyvoices.core.questions import Question
from manyvoices.qa.generator import Rewrite
from manyvoices.qa.llm_params import LlmRewriterParams
from manyvoices.qa.llm_rewriter import LlmRewriter
from tests.llm.server import Raw, ScriptedServer

FREE = {"cap": 0, "input_per_million": 0, "audio_per_million": 0, "output_per_million": 0}
QUESTION = Question(
    "call", "Q1", 'Why say "not now" at [12.30, 15.80]?', ("busy", "tired", "late"), 1, "en"
)


def mangler(asked):
    """Changes every letter and digit that it is given, and pads options to the wanted length."""

    def changed(word):
        return word if "{{" in word else word.upper().translate(str.maketrans("12358", "99999"))

    texts = asked.inputs["original"]
    reply = {field: " ".join(map(changed, text.split())) for field, text in texts.items()}
    length = asked.inputs["option_characters"] or 0
    return {
        f: f"Nun {text}" if f == "stem" else text.ljust(length, "o") for f, text in reply.items()
    }


@pytest.fixture
def server():
    with ScriptedServer(mangler) as running:
        yield running


@pytest.fixture
def rewriter(server, tmp_path):
    return LlmRewriter(LlmRewriterParams(llm=server.params(attempts=2), cost=FREE), tmp_path)


@pytest.mark.parametrize(
    "cited",
    [
        *("[12.30, 15.80]", "[12.300-15.800]", "(12.300 - 15.800)", "(12-15s)", "12.30 - 15.80"),
        *("12.3-15.8s", "12.300", "(12.30s)", "\uff0812.30-15.80\uff09"),
        *('"not at 3.5"', "「そうですね」", "«bien sûr»", "{{1}}", '"say {{7}} now"'),
    ],
)
def test_times_and_quotes_never_pass_through_the_model(server, rewriter, cited):
    options = (f"so {cited} a", f"so {cited} b")
    question = replace(QUESTION, stem=f"what of {cited} here", options=options)
    (written,) = rewriter.rewrite([Rewrite(question, "de", None)])
    assert written.stem == f"Nun WHAT OF {cited} HERE"
    assert written.options == (f"SO {cited} A", f"SO {cited} B")
    assert server.asked[0].inputs["original"]["stem"] == "what of {{1}} here"


def test_a_unit_in_words_is_translated(server, rewriter):
    question = replace(QUESTION, stem="12.30秒から15.80秒で、なぜ", language="ja")
    server.script = lambda asked: mangler(asked) | {"stem": "Why, from {{1}} to {{2}} seconds?"}
    (written,) = rewriter.rewrite([Rewrite(question, "en", None)])
    assert written.stem == "Why, from 12.30 to 15.80 seconds?"


def test_long_options_keep_the_answer_without_showing_it_to_the_model(server, rewriter):
    other = replace(QUESTION, id="Q2", answer=2)
    requests = [Rewrite(QUESTION, "en", 78), Rewrite(other, "en", 78), Rewrite(other, "en", 78, 1)]
    written = rewriter.rewrite(requests)
    assert [one.options[one.answer].rstrip("o") for one in written] == ["TIRED", "LATE", "LATE"]
    assert {len(option) for one in written for option in one.options} == {78}
    assert len(server.asked) == 2  # the first two requests have one prompt


@pytest.mark.parametrize(
    ("change", "chars", "complaint"),
    [
        ({"stem": "Warum {{1}}?"}, None, "exactly these markers"),
        ({"option_1": "BUSY {{2}}"}, None, "exactly these markers"),
        ({"stem": "Warum {{1}} {{2}} und 7.5s?"}, None, "a time was added"),
        ({"stem": "Why say {{1}} at {{2}}?"}, None, "not translated"),
        ({"option_1": "tired", "option_2": "busy"}, None, "changed places"),
        ({"option_1": "x", "option_2": "X"}, None, "same options"),
        ({"option_2": "x" * 100}, 78, "alike in length"),
        ({"option_2": "x" * 55}, 78, "alike in length"),
        ({"option_1": "a", "option_2": "b", "option_3": "c"}, 78, "about 78"),
    ],
)
def test_a_bad_rewrite_is_none(server, rewriter, caplog, change, chars, complaint):
    server.script = lambda asked: mangler(asked) | change
    assert rewriter.rewrite([Rewrite(QUESTION, "de", chars)]) == [None]
    assert complaint in server.asked[1].text
    assert "call Q1" in caplog.text


def test_a_failing_endpoint_is_an_error_and_not_a_smaller_pool(server, rewriter):
    server.script = lambda asked: Raw(503)
    with pytest.raises(InputError, match=r"call Q1 in de \(HTTP 503"):
        rewriter.rewrite([Rewrite(QUESTION, "de", None)])
