"""What every training stage does around the runner: resuming, history and lineage."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from manyvoices.core.files import adapter, digest_of, digest_of_files, whole_folder
from manyvoices.core.params import ParamsFile
from manyvoices.quality.lineage import Lineage
from manyvoices.stages.layout import AVERAGED, Layout
from manyvoices.training.history import Phase, read_history, write_history
from manyvoices.training.params import ComputeParams, OptimiserParams, ScheduleParams
from manyvoices.training.ranks import Ranks
from manyvoices.training.runner import Task, train


@dataclass(frozen=True)
class Job:
    track: str
    code: Path  # the listing of the stage's source files
    phase: str  # names the schedule, and the curves in MLflow
    set_folder: Path
    parents: Sequence[Path]  # the checkpoints that the model starts from
    settings: dict[str, Any]  # all else that determines the result

    def run(self, params: ParamsFile, task: Task[Any], save: Callable[[Path], None]) -> None:
        layout, seed = Layout.of(params, self.track), params.get("seed", int)
        schedule = params.get(f"{self.track}.schedules.{self.phase}", ScheduleParams)
        optimiser = params.get(f"{self.track}.optimiser", OptimiserParams)
        compute = params.get("compute", ComputeParams).of(self.track)
        settings = {**self.settings, "schedule": schedule, "optimiser": optimiser, "seed": seed}

        sources = (*self.parents, self.set_folder)
        files = (file for folder in sources for file in sorted(folder.iterdir()) if file.is_file())
        inputs, ranks = digest_of_files(self.code, *files), Ranks.current()
        shards = ranks.count if compute.strategy == "zero2" else 1  # of the optimiser's state
        resume_file = layout.resume / task.name / f"{digest_of([settings, inputs, shards])}.pt"
        trained = train(task, schedule, optimiser, compute, seed=seed, resume_file=resume_file)
        if ranks.own:
            return

        earlier = [phase for parent in self.parents for phase in read_history(parent)]
        repeats = sum(phase.name.partition(".")[0] == self.phase for phase in earlier)
        name = f"{self.phase}.{repeats + 1}" if repeats else self.phase
        phase = Phase(name, adapter(Any).dump_python(settings, mode="json"), trained.curves)

        def store(folder: Path) -> None:
            save(folder)
            write_history(folder, [*earlier, phase])
            Lineage.joined(map(Lineage.read, sources)).write(folder)

        with whole_folder(layout.models / task.name) as folder:
            store(folder)
            if trained.averaged:
                task.model.load_state_dict(trained.averaged, strict=False)
                (folder / AVERAGED).mkdir()
                store(folder / AVERAGED)
        shutil.rmtree(resume_file.parent, ignore_errors=True)  # superseded attempts' states too
