"""Tunes one backbone of the longform track with LoRA."""

from functools import partial
from typing import cast

import torch
from transformers import PreTrainedModel

from manyvoices.core.errors import InputError
from manyvoices.core.params import ParamsFile
from manyvoices.longform import checkpoint
from manyvoices.longform.backbones.whisper import Whisper
from manyvoices.longform.examples import Examples
from manyvoices.longform.model_folder import read_model
from manyvoices.longform.model_params import ModelParams
from manyvoices.simulation.sets import TrainingSet
from manyvoices.stages.layout import Layout
from manyvoices.stages.mlcslm_params import CORPUS
from manyvoices.stages.training_job import Job
from manyvoices.training.params import LoraParams, OptimiserParams, ScheduleParams
from manyvoices.training.runner import Task

TRACK = "longform"


def run(params: ParamsFile, name: str) -> None:
    layout, corpus = Layout.of(params, TRACK), Layout.of(params, CORPUS)
    own = params.get(f"{TRACK}.models.{name}", ModelParams)
    lora = params.get(f"{TRACK}.lora", LoraParams)
    schedule = params.get(f"{TRACK}.schedules.{own.schedule}", ScheduleParams)
    mixed = params.get(f"{TRACK}.optimiser", OptimiserParams).precision == "bf16-mixed"
    data = TrainingSet(corpus.sets / own.set, corpus.data)

    parent = layout.models / own.backbone
    backbone = checkpoint.load(parent, torch.device("cpu"), "bfloat16" if mixed else "float32")
    loss = backbone.loss
    if own.hold_words:
        if not isinstance(backbone, Whisper):
            raise InputError(f"{TRACK}.models.{name}.hold_words is for Whisper only. Remove it.")
        loss = partial(backbone.held_loss, hold=own.hold_words)
    recordings = [pair for part in data.params.parts for pair in data.recordings(part)]
    examples = Examples(
        recordings, backbone, own, costs_in_seconds=schedule.batch_seconds is not None
    )
    torch.manual_seed(params.get("seed", int))
    adapters = checkpoint.adapt(backbone, lora)
    if own.gradient_checkpointing:
        cast(PreTrainedModel, backbone.model).activation_checkpointing_enable()
    # The adapters come last, so that those inside a frozen part still get their dropout.
    task = Task(name, backbone.model, {**backbone.frozen(), "lora": adapters}, loss, examples)

    settings = own.model_dump(exclude={"schedule"}) | {"lora": lora, "examples": examples.fitting}
    save = partial(checkpoint.save, backbone=backbone, base=read_model(parent).base, lora=lora)
    Job(TRACK, own.schedule, data.folder, [parent], settings).run(params, task, save)
