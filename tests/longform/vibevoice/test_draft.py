import pytest
from hypothesis import given
from transformers import AutoTokenizer

from manyvoices.core.hub import fetch
from manyvoices.core.types import Segment
from manyvoices.longform.vibevoice.draft import Draft
from manyvoices.longform.vibevoice.grammar import CONTENT, OPEN, after
from manyvoices.longform.vibevoice.segments import serialise
from manyvoices.longform.vibevoice.tiny import tiny_processor
from manyvoices.longform.vibevoice.vocabulary import Vocabulary
from tests.longform.vibevoice.material import CLIPS, merging_processor, transcripts


def published_processor():
    folder = fetch("HuggingFaceTB/SmolLM2-135M-Instruct", ["*.json"])
    return tiny_processor(AutoTokenizer.from_pretrained(folder))


@pytest.fixture(scope="module", params=[tiny_processor, merging_processor, published_processor])
def vocabulary(request):
    return Vocabulary(request.param().tokenizer)


def spelt(vocabulary, text, seconds=3600, budget=10_000):
    """The draft of a model that says `text` a byte at a time, and skips what is written for it."""
    draft, wanted = Draft(vocabulary, seconds, budget), text.encode()
    singles = {spelling: token for token, spelling in vocabulary.spelling.items()}
    position = len(vocabulary.fixed(OPEN))
    while not draft.ended and position < len(wanted):
        token = singles[wanted[position : position + 1]]
        following = after(draft.state, vocabulary.spelling[token])
        draft.add(token)
        position += 1 + len(vocabulary.fixed(following))
    return draft


def said(*times, text=lambda n: f"word {n}"):
    return tuple(Segment("0", start, end, text(n)) for n, (start, end) in enumerate(times))


def as_written(transcript):
    return "[" + ",".join(serialise((segment,))[1:-1] for segment in transcript) + "]"


@given(transcript=transcripts())
def test_a_model_that_follows_its_training_is_fed_exactly_those_tokens(vocabulary, transcript):
    target, draft = vocabulary.encode(serialise(transcript)), Draft(vocabulary, 3600, 10_000)
    while not draft.ended:
        assert draft.tokens == target[: len(draft.tokens)]
        assert vocabulary.allows(draft.state, target[len(draft.tokens)])
        draft.add(target[len(draft.tokens)])
    assert draft.reply().finished
    assert draft.reply().segments == transcript


def test_keys_take_no_step_of_their_own(vocabulary):
    target, draft = vocabulary.encode(serialise(CLIPS[0].transcript)), Draft(vocabulary, 9, 999)
    asked = []
    while not draft.ended:
        asked.append(target[len(draft.tokens)])
        draft.add(asked[-1])
    assert len(asked) < 0.8 * len(target)
    assert not any(
        key in b"".join(map(vocabulary.spelling.get, asked)) for key in (b"Start", b"End")
    )


def test_tokens_that_span_structure_are_covered():
    spellings = set(Vocabulary(merging_processor().tokenizer).spelling.values())
    assert {b'":', b',"', b'."},{"', '":"¿'.encode()} <= spellings


def test_other_spellings_are_rewritten_and_split_characters_survive(vocabulary):
    transcript = said((1, 2), (3, 4), text=lambda n: f"¿今日 😀 {n}.")
    text = serialise(transcript)
    draft = spelt(vocabulary, text)
    assert draft.reply().segments == transcript
    assert draft.tokens[: draft.settled] == vocabulary.encode(text[: text.index("3.0")])


def test_a_time_out_of_order_moves_to_the_nearest_in_order(vocabulary):
    draft = spelt(vocabulary, as_written(said((100.2, 90), (99.5, 103), (1700, 1900))), 1800)
    mended = said((100.2, 100.2), (100.2, 103), (1700, 1800))
    assert draft.reply().segments == mended
    assert b"".join(map(vocabulary.spelling.get, draft.tokens)).decode() == as_written(mended)


def test_the_budget_keeps_whole_segments_and_the_remnant(vocabulary):
    transcript = said((1, 2), (3, 9), text=lambda n: f"Part {n} is a b c d e f g h i j k l m")
    text = serialise(transcript)
    reply = spelt(vocabulary, text, budget=len(vocabulary.encode(text)) - 8).reply()
    assert (reply.segments, reply.finished, reply.looped) == (transcript[:1], False, False)
    assert transcript[1].text.startswith(reply.remnant.text)


def test_a_loop_of_words_ends_the_reply(vocabulary):
    transcript = said((1, 2), (3, 9), text=lambda n: "so" + " on and" * 50 * n)
    reply = spelt(vocabulary, serialise(transcript)).reply()
    assert (reply.segments, reply.finished, reply.looped) == (transcript[:1], False, True)
    assert reply.remnant.text == "so on and"


def test_a_loop_of_segments_is_said_once(vocabulary):
    transcript = said(*((n, n + 1) for n in range(9)), text=lambda _: "Thank you for watching.")
    reply = spelt(vocabulary, serialise(transcript)).reply()
    assert (reply.segments, reply.finished, reply.looped) == (transcript[:1], False, True)


def test_time_that_stands_still_is_a_loop(vocabulary):
    silence = '{"Start":5,"End":5,"Content":"[Silence]"}'
    reply = spelt(vocabulary, f"[{','.join([silence] * 99)}]").reply()
    assert (reply.segments, reply.finished, reply.looped) == ((), False, True)


def test_special_tokens_are_never_allowed():
    tokenizer = tiny_processor().tokenizer
    vocabulary, end = Vocabulary(tokenizer), tokenizer.convert_tokens_to_ids("<|im_end|>")
    assert end not in vocabulary.encode("<|im_end|>")
    assert not vocabulary.allows(CONTENT, end)
