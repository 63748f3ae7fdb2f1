"""The thinker of Qwen2.5-Omni, which takes 25 positions a second."""

from typing import Any, ClassVar

from transformers import Qwen2_5OmniProcessor, Qwen2_5OmniThinkerForConditionalGeneration

from manyvoices.qa.omni import AudioOnly, Omni


class Processor(AudioOnly, Qwen2_5OmniProcessor):
    pass


class Qwen25Omni(Omni):
    thinker_class = Qwen2_5OmniThinkerForConditionalGeneration
    processor_class = Processor
    aligner_names = ("proj",)
    trailing_zeros = 400
    random_extras: ClassVar[dict[str, dict[str, Any]]] = {
        "text_config": {},
        "audio_config": {},
        "vision_config": {"fullatt_block_indexes": [0]},
    }

    def audio_positions(self, samples: int) -> int:
        return (self.mel_frames(samples) + 1) // 4  # a stride of 2, then the means of whole pairs


load = Qwen25Omni.load
