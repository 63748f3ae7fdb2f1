"""Tunes one model of the qa track on a pool of questions."""

from pathlib import Path

import torch
from torch import Tensor

from manyvoices.core.files import write_json
from manyvoices.core.params import ParamsFile
from manyvoices.qa import checkpoint
from manyvoices.qa.encodings import Encodings
from manyvoices.qa.examples import Examples
from manyvoices.qa.model_params import ChatParams
from manyvoices.qa.objective import Batch, answer_loss
from manyvoices.qa.pool import Pool
from manyvoices.stages.layout import Layout
from manyvoices.stages.qa_params import CORPUS, ENCODINGS, TAUGHT, TRACK, ModelParams, Taught
from manyvoices.stages.training_job import Job
from manyvoices.training.params import ComputeParams, LoraParams, ScheduleParams
from manyvoices.training.runner import Task
from manyvoices.training.weights import save_learnt


def run(params: ParamsFile, name: str) -> None:
    layout, seed = Layout.of(params, TRACK), params.get("seed", int)
    own = params.get(f"{TRACK}.models.{name}", ModelParams)
    parent, pool_folder = layout.models / own.init, layout.root / "pools" / own.pool
    start = checkpoint.Description.read(parent)
    description = start.tuned(
        params.get(f"{TRACK}.chats.{own.chat}", ChatParams),
        params.get(f"{TRACK}.lora", LoraParams),
        list(params.get(f"{TRACK}.schedules.{own.schedule}", ScheduleParams).rates),
    )
    torch.manual_seed(seed)
    device = params.get("compute", ComputeParams).device
    backbone, parts = checkpoint.build(description, device)  # the runner moves it there
    checkpoint.load_weights(backbone, parent)
    if own.gradient_checkpointing:
        backbone.checkpoint_gradients()

    encodings = None
    if params.get(f"{TRACK}.keep_encodings", bool):
        encodings = Encodings.where_frozen(layout.root / ENCODINGS, backbone, description)
    pool = Pool.read(pool_folder)
    asked = pool.by_recording(Layout.of(params, CORPUS).data)
    examples = Examples(asked, backbone, description.chat, own.pack, seed, encodings)
    if "aligner" in description.learnt and "aligner" not in start.learnt:
        backbone.calibrate(examples.encoded())

    def loss(batch: Batch) -> Tensor:
        return answer_loss(backbone, encodings.filled(batch) if encodings else batch)

    def save(folder: Path) -> None:
        description.write(folder)
        save_learnt(backbone, folder / checkpoint.WEIGHTS)
        write_json(folder / TAUGHT, Taught(pool.metrics, examples.cut))

    settings = own.model_dump(exclude={"schedule"}) | {
        "chat": description.chat,
        "lora": description.lora,
        "cut_recordings": len(examples.cut),
    }
    task = Task(name, backbone, parts, loss, examples)
    Job(TRACK, own.schedule, pool_folder, [parent], settings).run(params, task, save)
