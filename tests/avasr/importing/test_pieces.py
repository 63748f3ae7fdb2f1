import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer

from manyvoices.avasr.importing.pieces import from_sentencepiece
from manyvoices.core.errors import InputError
from tests.avasr.importing.published import PIECES, sentencepiece_model
from tests.support import PROJECT


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("", []),
        ("   ", []),
        ("  the   cats ", ["▁the", "▁cat", "s"]),
        ("aaat", ["▁", "aa", "at"]),
        ("aat", ["▁", "a", "at"]),  # the better piece wins over the earlier one
        ("the 42 cat", ["▁the", "▁", "<unk>", "▁cat"]),
    ],
)
def test_pieces_keep_their_ids_and_ranks(text, pieces):
    tokenizer = from_sentencepiece(sentencepiece_model(), "t.model")
    assert tokenizer.encode(text).ids == [PIECES.index(piece) for piece in pieces]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is not a SentencePiece model"),
        (b"\xff text", "is not a SentencePiece model"),
        (sentencepiece_model(model_type="UNIGRAM"), "other than BPE"),
        (sentencepiece_model(byte_fallback=True), "byte fallback"),
    ],
    ids=["empty", "text", "unigram", "bytes"],
)
def test_what_cannot_be_converted_exactly_is_refused(content, message):
    with pytest.raises(InputError, match=f"t.model .*{message}"):
        from_sentencepiece(content, "t.model")


@pytest.mark.parametrize(
    "options",
    [
        {"bos_id": -1, "eos_id": -1},
        {"normalization_rule_name": "nmt_nfkc_cf", "user_defined_symbols": ["<|x|>", "1", "10"]},
        {"split_by_whitespace": False, "add_dummy_prefix": False},
    ],
)
def test_ids_equal_those_of_sentencepiece(options):
    sentencepiece = pytest.importorskip("sentencepiece")
    lines, model = (PROJECT / "LICENSE").read_text().splitlines(), io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        model_type="bpe",
        vocab_size=1024,
        minloglevel=2,
        **options,
    )
    theirs = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    ours = Tokenizer.from_str(from_sentencepiece(model.getvalue(), "t.model").to_str())
    assert [ours.encode(line).ids for line in lines] == theirs.encode(lines)

    odd = [*"ÉéñßŁ½ﬁ²…€語😀▁\t\n\xa0\u200b", "e\u0301", "<|x|>", "10", "  "]
    if "user_defined_symbols" not in options:  # beside one of those, we take these for the pieces
        odd += ["<unk>", "<s>"]
    parts = st.sampled_from(odd) | st.sampled_from(" ".join(lines).split()) | st.just(" ")

    @settings(max_examples=300)
    @given(st.lists(parts | st.text("aeilnst01 '.$", max_size=8), max_size=12).map("".join))
    def agree(text):
        assert ours.encode(text).ids == theirs.encode(text)

    agree()
