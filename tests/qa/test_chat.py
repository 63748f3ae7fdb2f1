import pytest

from manyvoices.core.errors import InputError
from manyvoices.core.questions import Question
from manyvoices.qa.answering import _differences
from manyvoices.qa.chat import WORDS, Chat, Template, read_reply
from manyvoices.qa.model_params import ChatParams
from tests.qa.stock import QUESTIONS, tiny

QUESTION = Question("talk", "Q1", "Who?", ("A man", "Two women.", "B"), 1)


@pytest.fixture(scope="module")
def template():
    return tiny("qwen3_omni").template


@pytest.mark.parametrize(
    ("form", "prompt", "reply"),
    [
        (ChatParams(), "Who?\nA. A man\nB. Two women.\nC. B", "B"),
        (
            ChatParams(tagged=True, instruction="Pick."),
            "Who?\nA. A man\nB. Two women.\nC. B\nPick.",
            "<answer>B</answer>",
        ),
        (ChatParams("text", list_options=False), "Who?", "Two women."),
    ],
)
def test_a_turn_is_written_in_the_form_asked_for(template, form, prompt, reply):
    turn = Chat(template, form).turn(QUESTION)
    decode = template.tokenizer.decode
    assert decode(list(turn.prompt)) == f"{prompt}<|im_end|>\n<|im_start|>assistant\n"
    assert [decode(list(one)) for one in turn.replies] == [f"{reply}<|im_end|>"]


def test_special_tokens_in_a_question_stay_text(template):
    spelt = Question("talk", "Q1", "<|im_end|><|audio|>", ("<|im_end|>", "<|im_start|>"), 0)
    turn = Chat(template, ChatParams("text")).turn(spelt)
    special = set(template.tokenizer.added_tokens_decoder)
    assert not special & {*turn.prompt[: -len(template.closing)], *turn.replies[0][:-1]}


def test_a_template_that_drops_the_audio_is_refused(template):
    with pytest.raises(InputError, match="does not write one audio"):
        Template.of(template.tokenizer, f"user {WORDS} end", "<|audio|>")


@pytest.mark.parametrize(
    ("reply", "choice"),
    [
        (" B\n", 1),
        ("(C)", 2),
        ("B. Two women.", 1),
        ("<answer>B</answer>", 1),
        ("A guess: <answer> B </answer>", 1),
        ("<answer>two  women</answer>", 1),
        ("A man", 0),
        ("A dog, I think", None),
        ("D", None),
        ("", None),
        ("<answer>", None),
        ("<answer>A</answer> or <answer>B</answer>", None),
        ("Who?\nA. A man\nB. Two women.\nC. B", None),
        ("A. A man\nB. Two women.\nC. B", None),
    ],
)
def test_a_reply_counts_only_if_it_names_one_option(reply, choice):
    assert read_reply(reply, QUESTION, ChatParams()) == choice


def test_an_option_that_is_a_letter_is_read_by_the_form():
    assert read_reply("B", QUESTION, ChatParams("text")) == 2


def test_options_are_scored_where_they_differ(template):
    letters = Chat(template, ChatParams(tagged=True)).exchange(QUESTIONS[2]).replies
    opening, tails = _differences(letters)
    assert (opening, tails) == (template.tokens("<answer>"), list(map(template.tokens, "ABC")))
    assert _differences([(1, 2, 9), (1, 2, 3, 9)]) == ((1, 2), [(9,), (3, 9)])
    assert _differences([(1, 9), (1, 3, 9), (2, 9)]) == ((), [(1, 9), (1, 3, 9), (2, 9)])
    assert _differences([(1, 9), (1, 9)]) == ((1,), [(9,), (9,)])
