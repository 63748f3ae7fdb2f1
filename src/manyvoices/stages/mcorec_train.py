"""Trains one model of the mcorec track. `kind` is the section of the parameters that names it."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

import torch
from tokenizers import Tokenizer

from manyvoices.avasr import checkpoint
from manyvoices.avasr.batches import Batches
from manyvoices.avasr.config import FusionConfig, ModelConfig, parakeet_arguments
from manyvoices.avasr.examples import examples_of
from manyvoices.avasr.model import AVParakeet, LipReader, join
from manyvoices.avasr.objectives import lip_reading_loss, transducer_loss
from manyvoices.avasr.params import (
    AugmentParams,
    BackboneParams,
    FusedParams,
    LipsParams,
    LossParams,
    TrainedParams,
    TunedParams,
)
from manyvoices.avasr.selection import dev_wer
from manyvoices.avasr.tokenizer import load_tokenizer, train_tokenizer
from manyvoices.avasr.visual import VisualEncoder
from manyvoices.core.files import digest_of
from manyvoices.core.params import ParamsFile
from manyvoices.corpora.dataset import Dataset
from manyvoices.scoring.normalise import normalise
from manyvoices.simulation.sets import TrainingSet
from manyvoices.stages.layout import Layout
from manyvoices.stages.training_job import Job
from manyvoices.training.device import pick_device
from manyvoices.training.params import ComputeParams, ScheduleParams
from manyvoices.training.runner import Task

TRACK = "mcorec"
P = TypeVar("P", bound=TrainedParams)


class Stage(Generic[P]):
    def __init__(self, params: ParamsFile, key: str, shape: type[P]) -> None:
        self.params, self.name = params, key.rpartition(".")[2]
        self.layout = Layout.of(params, TRACK)
        self.own = params.get(key, shape)
        self.set = TrainingSet(self.layout.sets / self.own.set, self.layout.data)
        self.augment = params.get(f"{TRACK}.augment.{self.own.augment}", AugmentParams)
        torch.manual_seed(params.get("seed", int))

    @property
    def backbone(self) -> Path:
        return self.layout.models / self.params.get(f"{TRACK}.audio_backbone", str)

    def train_recogniser(
        self, model: AVParakeet, tokenizer: Tokenizer, parents: Sequence[Path], **settings: Any
    ) -> None:
        config, loss = model.config, self.params.get(f"{TRACK}.loss", LossParams)
        rates = self.params.get(f"{TRACK}.schedules.{self.own.schedule}", ScheduleParams).rates
        on_cpu = pick_device(self.params.get("compute", ComputeParams).device).type == "cpu"
        batches = Batches(
            examples_of(self.set),
            tokenizer,
            self.augment,
            mel_bins=model.mel_bins if "audio" in config.senses else None,
            crop_size=config.visual.crop_size
            if config.visual and "video" in config.senses
            else None,
            frozen_visual=model.visual if on_cpu and "visual" not in rates else None,
        )
        judge = None
        if dev := self.set.params.select_on:
            judge = partial(dev_wer, model, tokenizer, Dataset(self.layout.data / dev))
        objective = partial(transducer_loss, model, **loss.model_dump())
        task = Task(self.name, model, model.parts(), objective, batches, judge)
        save = partial(checkpoint.save_model, model=model, tokenizer=tokenizer)
        self._run(task, save, parents, loss=loss, **settings)

    def train_lips(self, visual: VisualEncoder, parents: Sequence[Path]) -> None:
        tokenizer = load_tokenizer(self.backbone)
        model = LipReader(visual, tokenizer.get_vocab_size())
        crop_size = visual.config.crop_size
        batches = Batches(
            examples_of(self.set), tokenizer, self.augment, mel_bins=None, crop_size=crop_size
        )
        task = Task(self.name, model, model.parts(), partial(lip_reading_loss, model), batches)
        save = partial(checkpoint.save_visual, encoder=visual)
        self._run(task, save, parents, tokenizer=digest_of(tokenizer.to_str()))

    def _run(
        self,
        task: Task[Any],
        save: Callable[[Path], None],
        parents: Sequence[Path],
        **settings: Any,
    ) -> None:
        own = self.own.model_dump(exclude={"schedule", "augment"})
        settings |= {**own, "augment": self.augment, "data": self.set.params}
        Job(TRACK, self.own.schedule, self.set.folder, parents, settings).run(
            self.params, task, save
        )


def run(params: ParamsFile, kind: str, name: str) -> None:
    trainers = {
        "backbones": _backbone,
        "lips": _lips,
        "tuned_lips": _tuned_lips,
        "fused": _fused,
        "tuned": _tuned,
    }
    trainers[kind](params, f"{TRACK}.{kind}.{name}")


def _backbone(params: ParamsFile, key: str) -> None:
    stage = Stage(params, key, BackboneParams)
    recordings = (r for part in stage.set.params.parts for r, _ in stage.set.recordings(part))
    texts = (normalise(cue.text) for recording in recordings for cue in recording.transcript or ())
    tokenizer = train_tokenizer(texts, stage.own.tokens)
    model = AVParakeet(
        ModelConfig(
            parakeet_arguments(stage.own.shape, tokenizer.get_vocab_size()),
            attention_reach=stage.own.attention_reach,
            ctc_head=params.get(f"{TRACK}.loss", LossParams).ctc_weight > 0,
        )
    )
    model.reset_backbone()
    stage.train_recogniser(model, tokenizer, [])


def _lips(params: ParamsFile, key: str) -> None:
    stage = Stage(params, key, LipsParams)
    stage.train_lips(VisualEncoder(stage.own.shape), [])


def _tuned_lips(params: ParamsFile, key: str) -> None:
    stage = Stage(params, key, TunedParams)
    parent = stage.layout.models / stage.own.init
    stage.train_lips(checkpoint.load_visual(parent), [parent])


def _fused(params: ParamsFile, key: str) -> None:
    stage = Stage(params, key, FusedParams)
    lips, fusion = stage.layout.models / stage.own.lips, params.get(f"{TRACK}.fusion", FusionConfig)
    backbone, tokenizer = checkpoint.load_model(stage.backbone)
    model = join(backbone, checkpoint.load_visual(lips), fusion, stage.own.senses)
    stage.train_recogniser(model, tokenizer, [stage.backbone, lips], fusion=fusion)


def _tuned(params: ParamsFile, key: str) -> None:
    stage = Stage(params, key, TunedParams)
    parent = stage.layout.models / stage.own.init
    stage.train_recogniser(*checkpoint.load_model(parent), [parent])
