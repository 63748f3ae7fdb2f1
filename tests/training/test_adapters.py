import pytest
import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode

from manyvoices.core.errors import InputError
from manyvoices.training import reply_loss
from manyvoices.training.lora import add_lora, merge_lora
from manyvoices.training.weights import load_learnt, save_learnt
from tests.training.adapted import fit, new_task


def test_a_stored_adapter_gives_the_same_outputs_merged_or_not(tmp_path):
    tuned, fresh, points = new_task(), new_task(), torch.randn(5, 8)
    fit(tuned, tmp_path)
    expected = tuned.model["body"](points)
    assert not torch.allclose(fresh.model["body"](points), expected)
    save_learnt(tuned.model, tmp_path / "model.safetensors")
    load_learnt(fresh.model, tmp_path / "model.safetensors")
    assert torch.equal(fresh.model["body"](points), expected)
    merge_lora(fresh.model)
    assert type(fresh.model["body"][0]) is nn.Linear
    torch.testing.assert_close(fresh.model["body"](points), expected)
    with pytest.raises(InputError, match="weights that its model lacks"):
        load_learnt(fresh.model, tmp_path / "model.safetensors")


def test_what_was_adapted_is_logged_once_and_only_in_training(caplog):
    model = nn.Sequential(nn.Linear(2, 2))
    with caplog.at_level("INFO", "manyvoices.training.lora"):
        add_lora(model, ["0"], 1, 1, 0)
        model(torch.ones(2))
        assert not caplog.text
        for _ in range(2):
            model(torch.ones(2)).sum().backward()
    assert caplog.text.count("LoRA: 4 weights in 1 layers") == 1


def test_one_target_that_matches_nothing_is_an_error():
    model = nn.ModuleDict({"q_proj": nn.Linear(2, 2), "experts": nn.Embedding(2, 2)})
    with pytest.raises(InputError, match=r"experts matches no linear layer.*q_proj"):
        add_lora(model, ["q_proj", "experts"], 1, 1, 0)


@pytest.mark.parametrize("head_learns", [False, True])
def test_the_chunked_loss_and_its_gradients_are_the_plain_ones(monkeypatch, head_learns):
    monkeypatch.setattr(reply_loss, "CHUNK_LOGITS", 200)
    torch.manual_seed(0)
    head = nn.Linear(8, 50, bias=False).requires_grad_(head_learns)
    hidden, targets = torch.randn(23, 8, requires_grad=True), torch.randint(50, (23,))
    weights, inputs = torch.rand(23), [hidden, head.weight][: 1 + head_learns]
    ours = reply_loss.reply_loss(hidden, head, targets, weights)
    plain = nn.functional.cross_entropy(head(hidden), targets, reduction="none") @ weights
    torch.testing.assert_close(ours, plain)
    torch.testing.assert_close(*(torch.autograd.grad(3 * loss, inputs) for loss in (ours, plain)))


def test_the_chunked_loss_never_holds_the_logits_of_every_position(monkeypatch):
    sizes = []

    class Sizes(TorchDispatchMode):
        def __torch_dispatch__(self, operation, _types, arguments=(), options=None):
            result = operation(*arguments, **options or {})
            sizes.append(result.numel() if isinstance(result, torch.Tensor) else 0)
            return result

    monkeypatch.setattr(reply_loss, "CHUNK_LOGITS", 5000)
    head, hidden = nn.Linear(4, 500, bias=False), torch.randn(300, 4, requires_grad=True)
    with Sizes():
        reply_loss.reply_loss(hidden, head, torch.randint(500, (300,)), torch.ones(300)).backward()
    assert max(sizes) == 5000
