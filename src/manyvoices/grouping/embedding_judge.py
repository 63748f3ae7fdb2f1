"""Topics compared by sentence embeddings. ONNX Runtime loads in a fraction of torch's time."""

import logging
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.hub import fetch
from manyvoices.core.progress import cores, progress
from manyvoices.grouping.params import EmbeddingParams
from manyvoices.grouping.talk import content_words, looks_foreign

log = logging.getLogger(__name__)

TOKENIZER = "tokenizer.json"
PASSAGE_TOKENS = 80

Cues = Mapping[str, Sequence[str]]
Pair = tuple[str, str]


class EmbeddingJudge:
    """Answers as `LlmJudge` does. A speaker is the mean of their passages' embeddings."""

    def __init__(self, params: EmbeddingParams) -> None:
        folder = fetch(params.model, [TOKENIZER, params.file])
        for name in (TOKENIZER, params.file):
            if not (folder / name).is_file():
                raise InputError(f"{params.model} has no {name}. Name a sentence model in ONNX.")
        self.params = params
        self.tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(cores(), 4)
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self.session = onnxruntime.InferenceSession(
            folder / params.file, options, ["CPUExecutionProvider"]
        )
        self._embed = lru_cache(1024)(self._embedding)

    def has_topic(self, recordings: Sequence[Cues], names: Sequence[str]) -> list[dict[str, bool]]:
        """Nobody has one in a language that the model does not know."""
        unknown = self._not_understood(dict(zip(names, recordings, strict=True)), "ignored")
        return [
            {
                who: name not in unknown
                and len(content_words(" ".join(cues))) >= self.params.min_words
                for who, cues in one.items()
            }
            for name, one in zip(names, recordings, strict=True)
        ]

    def similarity(
        self, recordings: Sequence[Cues], pairs: Sequence[Sequence[Pair]], names: Sequence[str]
    ) -> list[dict[Pair, float]]:
        asked = zip(names, recordings, pairs, strict=True)
        self._not_understood({name: one for name, one, wanted in asked if wanted}, "unreliable")
        found = []
        for cues, wanted in zip(progress(recordings, "Comparing topics"), pairs, strict=True):
            text = {who: " ".join(content_words(" ".join(said))) for who, said in cues.items()}
            found.append({(a, b): self._cosine(text[a], text[b]) for a, b in wanted})
        return found

    def _not_understood(self, recordings: Mapping[str, Cues], outcome: str) -> list[str]:
        names = [
            name
            for name, one in recordings.items()
            if not self.params.multilingual and looks_foreign(" ".join(chain(*one.values())))
        ]
        if names:
            log.warning(
                "%s: the words do not look English, so the sentence model's topics are %s. "
                "See Other languages in docs/grouping.md.",
                some_of(names),
                outcome,
            )
        return names

    def _cosine(self, first: str, second: str) -> float:
        cosine = float(self._embed(first) @ self._embed(second)) if first and second else 0.0
        return round(min(max(cosine, 0.0), 1.0), 4)

    def _embedding(self, text: str) -> NDArray[np.float32]:
        opening, *ids, closing = self.tokenizer.encode(text).ids
        passages = []
        # One at a time: a quantised model's scales span the batch, which would tie them together.
        for piece in np.array_split(ids, max(-(-len(ids) // PASSAGE_TOKENS), 1)):
            row = np.array([[opening, *piece, closing]], np.int64)
            inputs = {"input_ids": row, "attention_mask": 0 * row + 1, "token_type_ids": 0 * row}
            taken = {one.name: inputs[one.name] for one in self.session.get_inputs()}
            passages.append(_unit(self.session.run(None, taken)[0][0].mean(0)))
        return _unit(np.mean(passages, 0))


def _unit(vector: NDArray[np.float32]) -> NDArray[np.float32]:
    return vector / np.linalg.norm(vector)
