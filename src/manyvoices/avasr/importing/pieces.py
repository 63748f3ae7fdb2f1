"""A SentencePiece BPE model as a `tokenizers` tokenizer that gives the same ids."""

import re
from typing import Any

from google.protobuf.message import DecodeError
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers
from transformers.convert_slow_tokenizer import import_protobuf

from manyvoices.avasr.tokenizer import UNKNOWN, WORD_START
from manyvoices.core.errors import InputError, some_of


def from_sentencepiece(content: bytes, source: object) -> Tokenizer:
    proto = _parse(content, source)
    kinds = proto.SentencePiece
    scores = {p.piece: p.score for p in proto.pieces if p.type == kinds.NORMAL}
    whole = [p.piece for p in proto.pieces if p.type == kinds.USER_DEFINED]
    # SentencePiece joins whichever neighbours make the best piece, so every split is a merge.
    merges = [
        (piece[:cut], piece[cut:])
        for piece in sorted(scores, key=lambda piece: -scores[piece])
        for cut in range(1, len(piece))
        if piece[:cut] in scores and piece[cut:] in scores
    ]
    ids = {p.piece: index for index, p in enumerate(proto.pieces)}
    tokenizer = Tokenizer(
        models.BPE(ids, merges, unk_token=UNKNOWN, fuse_unk=True, ignore_merges=bool(whole))
    )
    tokenizer.normalizer = _normalizer(proto.normalizer_spec)
    if whole:
        longest_first = "|".join(map(re.escape, sorted(whole, key=len, reverse=True)))
        tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(longest_first), "isolated")
    tokenizer.decoder = decoders.Metaspace()
    return tokenizer


def _parse(content: bytes, source: object) -> Any:
    proto = import_protobuf().ModelProto()
    try:
        proto.ParseFromString(content)
    except DecodeError:
        proto.Clear()
    if not proto.pieces:
        raise InputError(f"{source} is not a SentencePiece model. Download the checkpoint again.")
    trainer = proto.trainer_spec
    unsupported = {
        "a model other than BPE": trainer.model_type != trainer.BPE,
        "byte fallback": trainer.byte_fallback,
        "marks at the ends of words": trainer.treat_whitespace_as_suffix,
        f"no {UNKNOWN} piece": all(p.piece != UNKNOWN for p in proto.pieces),
    }
    if found := [what for what, present in unsupported.items() if present]:
        raise InputError(
            f"{source} has {some_of(found)}. Import a model with a tokenizer like Parakeet-TDT's."
        )
    return proto


def _normalizer(spec: Any) -> normalizers.Normalizer:
    steps: list[normalizers.Normalizer] = []
    if spec.precompiled_charsmap:
        steps.append(normalizers.Precompiled(spec.precompiled_charsmap))
    if spec.remove_extra_whitespaces:
        steps.append(normalizers.Replace(Regex(r"\A +| +\z|(?<= ) +"), ""))
    if spec.add_dummy_prefix:
        steps.append(normalizers.Prepend(WORD_START))
    return normalizers.Sequence([*steps, normalizers.Replace(" ", WORD_START)])
