import json
import shutil
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file, save_file

from manyvoices.core.errors import InputError
from manyvoices.qa.answering import ModelAnswerer
from manyvoices.qa.backbone import load_backbone
from manyvoices.qa.checkpoint import Description, adapt, load_answerer
from manyvoices.qa.model_params import AnswerParams, BackboneParams, ChatParams
from manyvoices.quality.lineage import Lineage
from manyvoices.systems.qa import QaSystem, bundle
from manyvoices.training.params import LoraParams
from manyvoices.training.weights import learnt
from tests.qa.stock import DEMO, QUESTIONS, QWENS, noise, tiny


def answerer(backbone, **settings):
    return ModelAnswerer(backbone, ChatParams(), AnswerParams(**settings))


def release(backbone, folder):
    """In the layout of a whole Omni checkpoint, whose thinker lies beside a talker."""
    backbone.model.config.save_pretrained(folder)
    thinker = json.loads((folder / "config.json").read_text())
    whole = {"model_type": thinker["model_type"].removesuffix("_thinker")}
    (folder / "config.json").write_text(json.dumps(whole | {"thinker_config": thinker}))
    backbone.model.save_pretrained(folder / "thinker")
    weights = load_file(folder / "thinker/model.safetensors")
    weights = {f"thinker.{name.removeprefix('thinker.')}": x for name, x in weights.items()}
    save_file(weights | {"talker.weight": torch.ones(1)}, folder / "model.safetensors")
    backbone.processor.tokenizer.save_pretrained(folder)
    backbone.processor.feature_extractor.save_pretrained(folder)
    template = {"chat_template": backbone.processor.chat_template}
    (folder / "chat_template.json").write_text(json.dumps(template))


@pytest.mark.parametrize("kind", QWENS)
def test_a_released_checkpoint_answers_as_its_weights_do_until_they_change(kind, tmp_path):
    backbone, base, model = tiny(kind), tmp_path / "base", tmp_path / "model"
    release(backbone, base)
    Description.untuned(BackboneParams(kind, str(base), dtype="float32"), ChatParams()).write(model)
    expected = answerer(backbone).answer(noise(1), QUESTIONS)
    assert load_answerer(model).answer(noise(1), QUESTIONS) == expected

    save_file({"other": torch.ones(1)}, base / "model.safetensors")
    with pytest.raises(InputError, match="have changed since"):
        load_answerer(model)
    with pytest.raises(InputError, match="have changed since"):
        bundle(tmp_path, model, AnswerParams())


def test_a_bundle_needs_no_folder_but_its_own(tmp_path):
    backbone, base, model = tiny("qwen3_omni"), tmp_path / "base", tmp_path / "model"
    release(backbone, base)
    params = BackboneParams("qwen3_omni", str(base), dtype="float32")
    Description.untuned(params, ChatParams()).write(model)
    Lineage().write(model)
    (tmp_path / "bundle").mkdir()
    bundle(tmp_path / "bundle", model, AnswerParams())
    shutil.rmtree(base)
    system = QaSystem.load((tmp_path / "bundle").rename(tmp_path / "moved"), "cpu")
    expected = answerer(backbone).answer(noise(1), QUESTIONS)
    assert system.answerer.answer(noise(1), QUESTIONS) == expected


def test_a_checkpoint_of_another_kind_or_without_all_weights_is_refused(tmp_path):
    release(tiny("qwen3_omni"), tmp_path)
    weights = load_file(tmp_path / "model.safetensors")
    kept = {name: weight for name, weight in weights.items() if "audio_tower.proj1" not in name}
    save_file(kept, tmp_path / "model.safetensors")

    def load(kind):
        load_backbone(BackboneParams(kind, str(tmp_path)), torch.device("cpu"))

    with pytest.raises(InputError, match=r"lacks weights .*proj1"):
        load("qwen3_omni")
    with pytest.raises(InputError, match="is a qwen3_omni_moe model"):
        load("qwen25_omni")
    (tmp_path / "model.safetensors").write_bytes(b"half a download")
    with pytest.raises(InputError, match="Cannot read the weights"):
        load("qwen3_omni")


@pytest.mark.parametrize(("kind", "rate"), [("qwen3_omni", 13), ("qwen25_omni", 25)])
def test_all_of_the_sound_is_heard_whatever_its_length(kind, rate):
    backbone = tiny(kind)
    for samples in (1600, 15_999, 16_000, 16_161, 33_333, 305 * 16_000):
        heard = backbone.align(backbone.hear(noise(samples / 16_000)))
        assert len(heard) == backbone.audio_positions(samples)
        assert len(heard) == pytest.approx(rate * samples / 16_000, abs=1)


def test_an_encoder_that_cuts_the_sound_is_caught():
    backbone = tiny("qwen3_omni")
    with pytest.raises(InputError, match=r"made 13 positions of 2\.00 s"):
        backbone.prefix(backbone.hear(noise(1)), 32_000)


def test_half_an_hour_fits_qwen3_and_is_refused_by_name_for_qwen25():
    asked = [("short", 16_000, QUESTIONS), ("long", 1800 * 16_000, QUESTIONS)]
    answerer(tiny("qwen3_omni")).require_room(asked)
    with pytest.raises(InputError, match=r"too few for long \(1800 s, 45\d+ positions\).*cut_sec"):
        answerer(tiny("qwen25_omni")).require_room(asked)
    answerer(tiny("qwen25_omni", cut_seconds=1200)).require_room(asked)
    with pytest.raises(InputError, match=r"talk: under 0\.1 s"):
        answerer(tiny("qwen3_omni")).answer(noise(0.01), QUESTIONS)


def test_a_cut_hears_just_the_start():
    cut, whole = answerer(tiny("qwen3_omni", cut_seconds=1)), answerer(tiny("qwen3_omni"))
    assert cut.answer(noise(2), QUESTIONS) == whole.answer(noise(2)[:16_000], QUESTIONS)
    assert cut.answer(noise(2), QUESTIONS) != whole.answer(noise(2), QUESTIONS)


@pytest.mark.parametrize("method", ["score", "generate"])
def test_one_sound_is_heard_once_and_batches_change_no_answer(method):
    backbone, hearings = tiny("qwen25_omni"), []
    backbone.tower.register_forward_hook(lambda *_: hearings.append(1))
    alone = answerer(backbone, method=method, batch_tokens=1)
    expected = [alone.answer(noise(1), [question])[0] for question in QUESTIONS * 2]
    assert len(hearings) == 1
    assert answerer(backbone, method=method).answer(noise(1), QUESTIONS * 2) == expected
    assert alone.answer(noise(1, seed=1), QUESTIONS) != expected[:3]


def test_a_reply_is_bounded_and_made_from_the_cache_by_the_thinker_alone(tmp_path):
    release(tiny("qwen3_omni"), tmp_path)
    params = BackboneParams("qwen3_omni", str(tmp_path), dtype="float32")
    backbone, fed = load_backbone(params, torch.device("cpu")), []
    assert not any("talker" in name for name, _ in backbone.named_parameters())
    backbone.decoder.layers[0].register_forward_pre_hook(lambda _, x: fed.append(x[0].shape[1]))
    endless = answerer(backbone, method="generate", spare_tokens=3)
    backbone.head.weight.data.zero_()  # so the end of the turn never wins
    endless.answer(noise(1), QUESTIONS[:1])
    _sound, _question, *steps = fed
    assert steps == [1] * (endless.chat.exchange(QUESTIONS[0]).longest_reply + 3 - 1)


@pytest.mark.parametrize("kind", QWENS)
def test_lora_adapts_only_the_decoders_attention(kind):
    backbone = tiny(kind)
    adapt(backbone, LoraParams(rank=2, alpha=2, dropout=0.05))
    assert len(learnt(backbone)) == 2 * 4 * 2
    assert all(".language_model." in name and ".self_attn." in name for name in learnt(backbone))
    with pytest.raises(InputError, match="matches no linear layer"):
        adapt(tiny("qwen3_omni"), LoraParams(rank=2, alpha=2, dropout=0, targets=[".*gate_proj"]))


@pytest.mark.slow
@torch.no_grad()
def test_the_demo_model_runs_whispers_encoder_and_finds_the_cited_frames():
    backbone = load_backbone(replace(DEMO, layers=1), torch.device("cpu"))
    spectrogram = backbone.spectrogram(noise(30))
    stock = backbone.encoder(spectrogram[None]).last_hidden_state[0].unflatten(0, (75, 20)).mean(1)
    assert torch.allclose(backbone._window(spectrogram), stock, atol=1e-4)

    encoded = backbone.hear(noise(31))
    assert len(encoded) == 78
    torch.nn.init.normal_(backbone.aligner.cited[1].weight)
    changed = encoded.clone()
    changed[10] += 1  # 4.0 s to 4.4 s
    texts = ["In [3.00, 5.00]?", "At 0:04.2?", "At 9.5 s?", "At 99 s?", "Who?"]
    moved = (backbone.direct(changed, texts) - backbone.direct(encoded, texts)).abs().amax(1) > 0
    assert moved.tolist() == [True, True, False, False, False]
