"""What every training stage does around the runner: resuming, history and lineage."""

import logging
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from manyvoices.core import journal
from manyvoices.core.files import adapter, digest_of, whole_folder
from manyvoices.core.params import ParamsFile
from manyvoices.core.unfinished import release, state_folder
from manyvoices.quality.lineage import Lineage
from manyvoices.stages.layout import AVERAGED, Layout
from manyvoices.stages.sources import digest_of_sources
from manyvoices.training.history import Phase, read_history, write_history
from manyvoices.training.params import ComputeParams, OptimiserParams, ScheduleParams
from manyvoices.training.ranks import Ranks, gathered, is_writer
from manyvoices.training.resume import flush
from manyvoices.training.runner import Task, optimiser_shards, train

log = logging.getLogger(__name__)

CHECKPOINT, MODEL = "checkpoint.pt", "model"  # the state's folder has one, and then the other


@dataclass(frozen=True)
class Job:
    track: str
    phase: str  # names the schedule, and the curves in MLflow
    set_folder: Path
    parents: Sequence[Path]  # the checkpoints that the model starts from
    settings: dict[str, Any]  # all else that determines the result

    def run(self, params: ParamsFile, task: Task[Any], save: Callable[[Path], None]) -> None:
        layout, seed = Layout.of(params, self.track), params.get("seed", int)
        schedule = self._schedule(params)
        optimiser = params.get(f"{self.track}.optimiser", OptimiserParams)
        compute = params.get("compute", ComputeParams).of(self.track)
        settings = {**self.settings, "schedule": schedule, "optimiser": optimiser, "seed": seed}
        settings = adapter(Any).dump_python(settings, mode="json")

        earlier = [phase for parent in self.parents for phase in read_history(parent)]
        repeats = sum(phase.name.partition(".")[0] == self.phase for phase in earlier)
        name = f"{self.phase}.{repeats + 1}" if repeats else self.phase
        sources = (*self.parents, self.set_folder)
        inputs = digest_of_sources(params, f"{self.track}_train", *sources)
        key = digest_of([settings, inputs, optimiser_shards(compute, optimiser)])
        state = state_folder(layout.resume / task.name, key)
        _report_unused(state, task.name)
        journal.begin(task.name, key, {name: settings})

        trained, file = None, state / CHECKPOINT
        if not (state / MODEL).exists():
            trained = train(task, schedule, optimiser, compute, seed=seed, resume_file=file)
        gathered(None)  # so that every rank has looked at the state before it changes
        if not is_writer():
            return

        def store(folder: Path, phase: Phase) -> None:
            save(folder)
            write_history(folder, [*earlier, phase])
            Lineage.joined(map(Lineage.read, sources)).write(folder)

        if trained:
            with whole_folder(state / MODEL) as folder:
                store(folder, phase := Phase(name, settings, trained.curves))
                if trained.averaged:
                    task.model.load_state_dict(trained.averaged, strict=False)
                    (folder / AVERAGED).mkdir()
                    store(folder / AVERAGED, phase)
                flush(*folder.rglob("*"), folder)
            flush(state)
        else:
            log.warning("%s was trained to its end already, and is taken from %s", task.name, state)
        file.unlink(missing_ok=True)
        with whole_folder(layout.models / task.name) as folder:
            shutil.copytree(state / MODEL, folder, dirs_exist_ok=True)
        release(state)

    def _schedule(self, params: ParamsFile) -> ScheduleParams:
        key = f"{self.track}.schedules.{self.phase}"
        stated = params.get(key, ScheduleParams)
        schedule = stated.shared_by(Ranks.current().count)
        if schedule != stated and is_writer():
            log.warning(
                "%s has no global_batch, so each rank takes a batch: %g in all. State one to "
                "train the same on any number of ranks.",
                *(key, schedule.global_batch),
            )
        return schedule


def _report_unused(state: Path, model: str) -> None:
    others = set(state.parent.glob(f"*/{CHECKPOINT}")) - {state / CHECKPOINT}
    if others and is_writer() and not any(state.iterdir()):
        log.warning(
            "%s starts anew: its checkpoint was made under other parameters, data or code, or by "
            "zero2 on another number of ranks. It is kept until this run ends.",
            model,
        )
