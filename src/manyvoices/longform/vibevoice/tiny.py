"""The real classes at a tiny size and with random weights, made without a download."""

from collections.abc import Mapping
from typing import Any

import torch
from tokenizers.pre_tokenizers import ByteLevel
from transformers import (
    Qwen2Tokenizer,
    VibeVoiceAcousticTokenizerFeatureExtractor,
    VibeVoiceAsrConfig,
    VibeVoiceAsrForConditionalGeneration,
    VibeVoiceAsrProcessor,
)

AUDIO_TOKENS = ["<|object_ref_start|>", "<|box_start|>", "<|object_ref_end|>"]
TEMPLATE = (
    "<|im_start|>system\nTranscribe.<|im_end|>\n"
    f"<|im_start|>user\n{''.join(AUDIO_TOKENS)}\n<|AUDIO_DURATION|> s<|im_end|>{{{{ '\\n' }}}}"
)
TEXT_SHAPE = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 2048,
}
ENCODER = {
    "hidden_size": 16,
    "num_filters": 1,
    "depths": [0, 0, 0, 0, 0, 0, 1],
    # At the default, the latents of an untrained encoder drown in their noise: the model is deaf.
    "initializer_range": 0.3,
}


def tiny_processor(tokenizer: Any = None) -> Any:
    """With `tokenizer` and the model's special tokens, or else with a token for each byte."""
    if tokenizer is None:
        symbols = sorted(ByteLevel.alphabet())
        tokenizer = Qwen2Tokenizer({symbol: index for index, symbol in enumerate(symbols)}, [])
    tokenizer.add_tokens(["<|im_start|>", "<|im_end|>", *AUDIO_TOKENS], special_tokens=True)
    return VibeVoiceAsrProcessor(VibeVoiceAcousticTokenizerFeatureExtractor(), tokenizer, TEMPLATE)


def tiny_model(
    processor: Any, shape: Mapping[str, int], seed: int, encoder: Mapping[str, Any] = ENCODER
) -> Any:
    """`shape` holds sizes of `Qwen2Config`."""
    text = {"vocab_size": len(processor.tokenizer), **TEXT_SHAPE, **shape}
    config = VibeVoiceAsrConfig(
        acoustic_tokenizer_encoder_config=dict(encoder),
        semantic_tokenizer_encoder_config=dict(encoder),
        # Wide enough that adapters can make a frozen output layer sure of a token.
        text_config={"initializer_range": text["hidden_size"] ** -0.5, **text},
        audio_token_id=processor.audio_token_id,
        audio_bos_token_id=processor.audio_bos_token_id,
        audio_eos_token_id=processor.audio_eos_token_id,
    )
    with torch.random.fork_rng(()):
        torch.manual_seed(seed)
        return VibeVoiceAsrForConditionalGeneration(config).eval()
