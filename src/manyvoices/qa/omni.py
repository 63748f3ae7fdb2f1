"""What the thinkers of Qwen2.5-Omni and Qwen3-Omni have in common."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import torch
from tokenizers.pre_tokenizers import ByteLevel
from torch import Tensor, nn
from transformers import Qwen2Tokenizer, WhisperFeatureExtractor
from transformers.processing_utils import ProcessorMixin

from manyvoices.core.clock import SAMPLE_RATE
from manyvoices.core.errors import InputError
from manyvoices.qa.backbone import Backbone, Samples
from manyvoices.qa.chat import WORDS, Template
from manyvoices.qa.model_params import BackboneParams
from manyvoices.qa.sources import folder_of_type
from manyvoices.training.pretrained import load_pretrained

MARKS = ("image", "audio", "video", "vision_bos", "vision_eos", "audio_bos", "audio_eos")
TINY_TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n"
    "{% for part in message.content %}"
    "{{ part.text if part.type == 'text' else '<|audio_bos|><|audio|><|audio_eos|>' }}"
    "{% endfor %}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


class AudioOnly(ProcessorMixin):
    """Comes before an Omni processor among a class's bases, and leaves out its picture parts,
    which need torchvision."""

    @classmethod
    def get_attributes(cls) -> list[str]:
        return ["feature_extractor", "tokenizer"]

    def __init__(self, feature_extractor: Any, tokenizer: Any, chat_template: Any = None) -> None:
        ProcessorMixin.__init__(self, feature_extractor, tokenizer, chat_template=chat_template)
        for name in (f"{mark}_token{end}" for mark in MARKS for end in ("", "_id")):
            setattr(self, name, getattr(tokenizer, name))


class Omni(Backbone):
    # Attention only: Qwen3's experts are fused weights, and the audio tower has a q_proj too.
    lora_targets = (r".*\.language_model\.layers\.\d+\.self_attn\.[qkvo]_proj",)

    thinker_class: ClassVar[Any]
    processor_class: ClassVar[Any]
    aligner_names: ClassVar[tuple[str, ...]]  # the audio tower's modules after `ln_post`, in order
    trailing_zeros: ClassVar[int]  # of those that its processor appends, how many reach a frame
    random_extras: ClassVar[dict[str, dict[str, Any]]]  # for each part's configuration

    def __init__(self, params: BackboneParams, model: Any, processor: Any) -> None:
        content = [{"type": "audio", "audio": ""}, {"type": "text", "text": WORDS}]
        rendered = processor.tokenizer.apply_chat_template(
            [{"role": "user", "content": content}],
            chat_template=processor.chat_template,
            add_generation_prompt=True,
            tokenize=False,
        )
        template = Template.of(processor.tokenizer, rendered, processor.audio_token)
        super().__init__(params, model, template)
        self.processor = processor

    @classmethod
    def load(cls, params: BackboneParams, dtype: torch.dtype) -> Self:
        if params.encoder or params.layers:
            raise InputError(f"A {params.kind} backbone takes neither encoder nor layers.")
        if params.source is None:
            return cls.random(params, dtype)
        folder = folder_of_type(params.source, cls.thinker_class.config_class.model_type)
        processor = cls.processor_class.from_pretrained(folder)
        return cls(params, load_pretrained(cls.thinker_class, folder, dtype), processor)

    @classmethod
    def random(
        cls, params: BackboneParams, dtype: torch.dtype, width: int = 32, layers: int = 2
    ) -> Self:
        """The real class, narrow, with a token for each byte."""
        tokenizer = Qwen2Tokenizer(
            vocab={symbol: n for n, symbol in enumerate(sorted(ByteLevel.alphabet()))},
            merges=[],
            extra_special_tokens={f"{mark}_token": f"<|{mark}|>" for mark in MARKS},
        )
        tokenizer.add_tokens(["<|im_start|>", "<|im_end|>"], special_tokens=True)
        extractor = WhisperFeatureExtractor(128, chunk_length=300)
        head = min(width // 4, 64)
        rope = {"rope_type": "default", "mrope_section": [head // 4, head // 8, head // 8]}
        parts: dict[str, dict[str, Any]] = {
            "text_config": {
                "vocab_size": len(tokenizer),
                "hidden_size": width,
                "intermediate_size": 3 * width,
                "num_hidden_layers": layers,
                "num_attention_heads": width // head,
                "num_key_value_heads": 2,
                "rope_parameters": rope,
                "initializer_range": width**-0.5,
            },
            "audio_config": {
                "d_model": width // 2,
                "encoder_ffn_dim": 2 * width,
                "encoder_layers": layers // 2,
                "encoder_attention_heads": 2,
                "output_dim": width,
                "initializer_range": width**-0.5,
            },
            "vision_config": {
                "depth": 1,
                "hidden_size": 8,
                "intermediate_size": 8,
                "num_heads": 1,
                "out_hidden_size": width,
            },
        }
        config = cls.thinker_class.config_class(
            **{name: part | cls.random_extras[name] for name, part in parts.items()},
            **{f"{mark}_token_id": getattr(tokenizer, f"{mark}_token_id") for mark in MARKS[:3]},
            audio_start_token_id=tokenizer.audio_bos_token_id,
            vision_start_token_id=tokenizer.vision_bos_token_id,
        )
        model = cls.thinker_class._from_config(config, dtype=dtype)
        return cls(params, model, cls.processor_class(extractor, tokenizer, TINY_TEMPLATE))

    @property
    def tower(self) -> Any:
        return self.model.model.audio_tower

    def mel_frames(self, samples: int) -> int:
        hop: int = self.processor.feature_extractor.hop_length
        return -(-samples // hop) if self.trailing_zeros else samples // hop

    def spectrogram(self, samples: Samples) -> Tensor:
        extracted = self.processor.feature_extractor(
            samples,
            sampling_rate=SAMPLE_RATE,
            truncation=False,
            max_length=len(samples) + self.trailing_zeros,
            return_tensors="pt",
        )
        spectrogram: Tensor = extracted["input_features"][0, :, : self.mel_frames(len(samples))]
        return spectrogram

    def encode(self, spectrogram: Tensor) -> Tensor:
        caught: list[Tensor] = []
        with self.tower.ln_post.register_forward_hook(lambda *call: caught.append(call[-1])):
            frames = torch.tensor(spectrogram.shape[1:], device=self.device)
            self.tower(spectrogram, feature_lens=frames)
        return caught[0]

    def align(self, encoded: Tensor) -> Tensor:
        for module in self.parts()["aligner"]:
            encoded = module(encoded)
        return encoded

    def parts(self) -> dict[str, Sequence[nn.Module]]:
        aligner = [getattr(self.tower, name) for name in self.aligner_names]
        encoder = [module for module in self.tower.children() if module not in aligner]
        return {"encoder": encoder, "aligner": aligner, "vit": [self.model.model.visual]}
