"""Word pieces in SentencePiece's style, where a mark starts each word."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from manyvoices.core.errors import InputError

FILE = "tokenizer.json"
UNKNOWN = "<unk>"
WORD_START = "\N{LOWER ONE EIGHTH BLOCK}"


def new_tokenizer(model: models.Model) -> Tokenizer:
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.decoder = decoders.Metaspace()
    return tokenizer


def train_tokenizer(texts: Iterable[str], size: int) -> Tokenizer:
    """At most `size` pieces, found by BPE. Text is then cut into the fewest of them.

    Pieces that were only steps towards longer ones are left out: each costs an output of the joint.
    """
    words = Counter(word for text in texts for word in text.split())
    tokenizer = new_tokenizer(models.BPE(unk_token=UNKNOWN))
    trainer = trainers.BpeTrainer(vocab_size=size, special_tokens=[UNKNOWN], show_progress=False)
    tokenizer.train_from_iterator(words.elements(), trainer)
    used = {piece for word in words for piece in tokenizer.encode(word).tokens}
    letters = {WORD_START, *(letter for word in words for letter in word)}
    pieces = [UNKNOWN, *sorted((used | letters) - {UNKNOWN})]
    return new_tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=0))


def load_tokenizer(folder: Path) -> Tokenizer:
    try:
        return Tokenizer.from_file(str(folder / FILE))
    except Exception as error:  # the library raises nothing more specific
        raise InputError(f"Cannot read {folder / FILE} ({error}). Restore the file.") from None


def save_tokenizer(tokenizer: Tokenizer, folder: Path) -> None:
    tokenizer.save(str(folder / FILE))
