"""The thinker of Qwen3-Omni: a mixture of experts that takes 13 positions a second."""

from typing import Any, ClassVar

from transformers import Qwen3OmniMoeProcessor, Qwen3OmniMoeThinkerForConditionalGeneration

from manyvoices.qa.omni import AudioOnly, Omni

CHUNK_FRAMES, CHUNK_POSITIONS, STRIDE = 100, 13, 8


class Processor(AudioOnly, Qwen3OmniMoeProcessor):
    pass


class Qwen3Omni(Omni):
    thinker_class = Qwen3OmniMoeThinkerForConditionalGeneration
    processor_class = Processor
    aligner_names = ("proj1", "act", "proj2")
    trailing_zeros = 0
    random_extras: ClassVar[dict[str, dict[str, Any]]] = {
        "text_config": {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 128},
        "audio_config": {"downsample_hidden_size": 8},
        "vision_config": {"deepstack_visual_indexes": [0], "num_position_embeddings": 4},
    }

    def audio_positions(self, samples: int) -> int:
        chunks, rest = divmod(self.mel_frames(samples), CHUNK_FRAMES)
        return chunks * CHUNK_POSITIONS + -(-rest // STRIDE)


load = Qwen3Omni.load
