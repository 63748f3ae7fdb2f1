"""The models as their makers run them: one question at a time, with their own position ids."""

import copy

import numpy as np
import torch

from manyvoices.core.questions import Question
from manyvoices.qa.backbone import load_backbone
from manyvoices.qa.chat import prompt_text
from manyvoices.qa.model_params import BackboneParams

QWENS = ("qwen3_omni", "qwen25_omni")
DEMO = BackboneParams(
    "whisper_llm", "HuggingFaceTB/SmolLM2-135M-Instruct", "openai/whisper-tiny", dtype="float32"
)
QUESTIONS = [
    Question("talk", "Q1", "Who speaks first?", ("the higher voice", "the lower one"), 1),
    Question("talk", "Q2", "What is said in [0.30, 1.20]?", ("yes", "yes, two", "no", "四つ"), 3),
    Question("talk", "Q3", "Why?", ("rain", "a late train", "nobody knows"), 0),
]


def tiny(kind, **changes):
    return load_backbone(
        BackboneParams(kind, None, **{"dtype": "float32"} | changes), torch.device("cpu")
    )


def noise(seconds, seed=0):
    samples = np.random.default_rng(seed).normal(0, 0.1, round(seconds * 16_000))
    return (samples * np.sin(np.arange(len(samples)) / (900 + 500 * seed))).astype(np.float32)


class Stock:
    """A copy of a backbone, with transformers' own attention."""

    def __init__(self, backbone, form):
        self.backbone, self.form = copy.deepcopy(backbone), form
        self.backbone.decoder.set_attn_implementation("eager")
        self.backbone.decoder.config.num_hidden_layers = len(self.backbone.decoder.layers)
        self.model, self.direct = self.backbone.model, 0
        self.model.lm_head.register_forward_pre_hook(lambda _, states: states[0] + self.direct)

    def inputs(self, samples, question, reply=()):
        backbone, text = self.backbone, prompt_text(question, self.form)
        if backbone.params.kind not in QWENS:
            tokens = backbone.template.tokens(text) + backbone.template.closing + reply
            encoded = backbone.hear(samples)
            prefix, self.direct = (
                backbone.prefix(encoded, len(samples)),
                backbone.direct(encoded, [text]),
            )
            return {"inputs_embeds": torch.cat([prefix, backbone.embed(tokens)])[None]}
        content = [{"type": "audio", "audio": ""}, {"type": "text", "text": text}]
        chat = backbone.processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        chat += backbone.processor.tokenizer.decode(list(reply))
        inputs = backbone.processor(text=chat, audio=[samples], return_tensors="pt")
        inputs.pop("num_audio_tokens", None)
        return inputs

    def logits(self, samples, question, reply):
        """Those that predict each token of `reply`."""
        return self.model(**self.inputs(samples, question, reply)).logits[0, -len(reply) - 1 : -1]

    def loss(self, samples, question, reply):
        inputs = self.inputs(samples, question, reply)
        labels = torch.full(inputs.get("input_ids", inputs.get("inputs_embeds")).shape[:2], -100)
        labels[0, -len(reply) :] = torch.tensor(reply)
        return self.model(**inputs, labels=labels).loss

    def generate(self, samples, question, limit):
        inputs, end = self.inputs(samples, question), self.backbone.template.end_of_turn
        made = self.model.generate(
            **inputs, max_new_tokens=limit, do_sample=False, eos_token_id=end, pad_token_id=end
        )
        new = made[0, inputs["input_ids"].shape[1] if "input_ids" in inputs else 0 :].tolist()
        return self.backbone.template.tokenizer.decode([token for token in new if token != end])
