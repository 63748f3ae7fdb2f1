"""One hearing for many questions gives what the stock models give one question at a time."""

from dataclasses import replace

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from manyvoices.qa.answering import ModelAnswerer, _differences
from manyvoices.qa.backbone import load_backbone
from manyvoices.qa.chat import Chat
from manyvoices.qa.checkpoint import adapt
from manyvoices.qa.model_params import AnswerParams, ChatParams
from manyvoices.qa.objective import Batch, Pack, answer_loss
from manyvoices.training.params import LoraParams
from manyvoices.training.weights import learnt
from tests.qa.stock import DEMO, QUESTIONS, QWENS, Stock, noise, tiny

TOLERANCE = 1e-4
TEXT = ChatParams("text", tagged=True)
KINDS = [
    *QWENS,
    pytest.param(replace(DEMO, layers=1), id="demo", marks=pytest.mark.slow),
    pytest.param(DEMO, id="demo-with-all-layers", marks=pytest.mark.slow),
]


def build(kind):
    if kind in QWENS:
        return tiny(kind)
    backbone = load_backbone(kind, torch.device("cpu"))
    torch.manual_seed(0)
    for part in backbone.parts()["aligner"]:
        for weight in (weight for weight in part.parameters() if not weight.any()):
            weight.data.normal_(std=0.02)
    return backbone


def learning(backbone):
    torch.manual_seed(0)
    for adapter in adapt(backbone, LoraParams(rank=2, alpha=4, dropout=0)):
        for weight in adapter.parameters():
            weight.data.normal_(std=0.05)  # a new adapter's zeros would hide half of the gradients
    for module in (*backbone.parts()["aligner"], *backbone.parts()["encoder"]):
        module.requires_grad_()
    backbone.decoder.train()  # gradients are checkpointed only then
    return backbone


def pack_of(backbone, samples, questions):
    turns = list(map(Chat(backbone.template, TEXT).turn, questions))
    return Pack(backbone.spectrogram(samples), False, len(samples), turns)


@pytest.mark.parametrize("kind", KINDS)
@torch.no_grad()
def test_logits_and_scores_behind_a_shared_prefix_are_the_stock_ones(kind, record_property):
    backbone, samples = build(kind), noise(2.337)
    stock, answerer = Stock(backbone, TEXT), ModelAnswerer(backbone, TEXT, AnswerParams())
    exchanges = [answerer.chat.exchange(question) for question in QUESTIONS]
    heard, logits = answerer.listen(samples), []
    with backbone.head.register_forward_hook(lambda *call: logits.append(call[-1])):
        scores = answerer.score(heard, exchanges)

    expected = []
    for question, exchange, found in zip(QUESTIONS, exchanges, scores, strict=True):
        opening, tails = _differences(exchange.replies)
        for option, tail in enumerate(tails):
            rows = stock.logits(samples, question, exchange.replies[option])
            rows = rows[len(opening) :][: len(tail)]
            total = rows.log_softmax(1)[range(len(tail)), tail].sum()
            assert float(found[option]) == pytest.approx(float(total), abs=TOLERANCE * len(tail))
            expected.append(rows[1:] if option else rows)  # the options share their first row
    largest = float((torch.cat(logits) - torch.cat(expected)).abs().max())
    record_property("logits", largest)
    assert largest < TOLERANCE


@pytest.mark.parametrize("checkpointing", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_packed_loss_and_gradients_are_the_stock_ones(kind, checkpointing, record_property):
    backbone = learning(build(kind))
    stock = Stock(backbone, TEXT)
    if checkpointing:
        backbone.checkpoint_gradients()
    asked = [(noise(2.337), QUESTIONS), (noise(1.2, seed=1), QUESTIONS[2:])]
    loss = answer_loss(backbone, Batch([pack_of(backbone, *one) for one in asked]))
    loss.backward()

    chat = Chat(backbone.template, TEXT)
    expected = torch.stack(
        [
            stock.loss(samples, question, chat.exchange(question).replies[question.answer])
            for samples, questions in asked
            for question in questions
        ]
    ).mean()
    expected.backward()
    theirs = {n: w.grad for n, w in learnt(stock.backbone).items() if w.grad is not None}
    ours = {n: w.grad for n, w in learnt(backbone).items() if w.grad is not None}
    assert ours.keys() == theirs.keys()
    largest = max(float((ours[name] - theirs[name]).abs().max()) for name in theirs)
    record_property("loss", abs(loss.item() - expected.item()))
    record_property("gradients", largest)
    assert loss.item() == pytest.approx(expected.item(), abs=TOLERANCE)
    assert largest < TOLERANCE < max(float(grad.abs().max()) for grad in theirs.values()) / 100


@pytest.mark.parametrize("kind", KINDS)
def test_generated_replies_are_the_stock_ones(kind):
    backbone, samples = build(kind), noise(1.5)
    answerer = ModelAnswerer(backbone, TEXT, AnswerParams("generate", spare_tokens=2))
    limits = [answerer.chat.exchange(question).longest_reply + 2 for question in QUESTIONS]
    stock = Stock(backbone, TEXT)
    expected = [stock.generate(samples, *pair) for pair in zip(QUESTIONS, limits, strict=True)]
    assert len(set(limits)) > 1
    assert [answer.reply for answer in answerer.answer(samples, QUESTIONS)] == expected


@pytest.mark.parametrize("kind", KINDS[:3])
def test_bfloat16_stays_near_float32(kind):
    results = []
    for dtype in (torch.float32, torch.bfloat16):
        backbone = learning(build(kind))
        backbone.dtype = dtype
        for weight in backbone.parameters():
            weight.data = weight.data if weight.requires_grad else weight.data.to(dtype)
        loss = answer_loss(backbone, Batch([pack_of(backbone, noise(1), QUESTIONS)]))
        loss.backward()
        aligner = torch.nn.ModuleList(backbone.parts()["aligner"]).parameters()
        gradient = torch.cat([w.grad.flatten() for w in aligner if w.grad is not None])
        answers = ModelAnswerer(backbone, TEXT, AnswerParams()).answer(noise(1), QUESTIONS)
        results.append((loss.item(), gradient, [answer.confidence for answer in answers]))
    (loss, gradient, confidences), (half_loss, half_gradient, half_confidences) = results
    assert 0 < abs(loss - half_loss) < 0.02
    assert torch.cosine_similarity(gradient, half_gradient, 0) > 0.98
    assert half_confidences == pytest.approx(confidences, abs=0.05)


class Largest(TorchDispatchMode):
    elements = 0

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        made = operation(*arguments, **(keywords or {}))
        for tensor in made if isinstance(made, tuple | list) else [made]:
            if isinstance(tensor, torch.Tensor):
                self.elements = max(self.elements, tensor.numel())
        return made


@pytest.mark.parametrize("minutes", [3, pytest.param(30, marks=pytest.mark.slow)])
def test_no_tensor_pairs_the_prefix_with_itself_or_with_the_questions(minutes):
    backbone, samples = learning(tiny("qwen3_omni")), minutes * 60 * 16_000
    backbone.checkpoint_gradients()
    positions = backbone.audio_positions(samples)
    turns = pack_of(backbone, noise(1), QUESTIONS).turns * 4
    batch = Batch([Pack(torch.randn(positions, 16), True, samples, turns)])
    with Largest() as largest:
        answer_loss(backbone, batch).backward()
    assert largest.elements < positions * sum(len(turn.prompt) for turn in turns)
