"""The smoke project's stages that have ranks. As a script, one rank of them all under torchrun,
which spares each stage the seconds that its imports take."""

import importlib
import os
import shutil
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import yaml

from manyvoices.core.errors import InputError
from manyvoices.core.kept import Kept
from manyvoices.core.params import ParamsFile
from manyvoices.training.ranks import gathered, is_writer

OUT = Path("outputs/smoke")
TRAINING = {
    "mcorec/models/backbone": ("mcorec_train", "backbones", "backbone"),
    "mcorec/models/lips": ("mcorec_train", "lips", "lips"),
    "mcorec/models/tuned-lips": ("mcorec_train", "tuned_lips", "tuned-lips"),
    "mcorec/models/fused": ("mcorec_train", "fused", "fused"),
    "mcorec/models/system2": ("mcorec_train", "tuned", "system2"),
    "longform/models/lora-crop": ("longform_train", "lora-crop"),
    "qa/models/tagged": ("qa_train", "tagged"),
}
SHARDED = {
    "mcorec/words/system2.seglst.json": ("mcorec_decode", "system2"),
    "longform/words/lora-crop-ema.json": ("longform_decode", "lora-crop-ema"),
    "qa/pools/filtered": ("qa_filter", "filtered"),
    "qa/answers/tagged.json": ("qa_answer", "tagged"),
    "qa/silences/silent.json": ("qa_silence", "silent"),
}


def copy_of(project, folder):
    """With two batches in every step, and enough groups to decode for two ranks."""
    shutil.copytree(project / OUT, folder / OUT)
    tree = yaml.safe_load((project / "params.yaml").read_text())
    for schedule in tree["mcorec"]["schedules"].values():
        schedule |= {"batch_seconds": 4, "global_batch": 8, "ema_decay": 0.5}
        # The profile's rates suit Muon. AdamW scales rounding errors up in step with its rate.
        schedule["rates"] = dict.fromkeys(schedule["rates"], 1e-3)
    tree["mcorec"]["optimiser"]["precision"] = "32-true"
    tree["longform"]["schedules"]["tuning"]["steps"] = 6
    tree["longform"]["decode"]["batch_size"] = 2
    tree["qa"]["keep_encodings"] = True
    (folder / "params.yaml").write_text(yaml.safe_dump(tree))
    return folder


def run_stage(command, strategy="ddp"):
    params = ParamsFile()
    params.tree["compute"]["strategy"] = strategy
    with patch("manyvoices.qa.silence.CHUNK", 16):
        importlib.import_module(f"manyvoices.stages.{command[0]}").run(params, *command[1:])


def run_all(stages, aside, strategy="ddp"):
    """Each output goes to `aside` and the project's own comes back, so all get the same inputs."""
    for output, command in stages.items():
        if is_writer():
            (OUT / output).rename("original")
        run_stage(command, strategy)
        if is_writer():
            os.renames(OUT / output, Path(aside, output))
            os.renames("original", OUT / output)
        gathered(None)


def lose_the_second_ranks_work(command):
    """As if that rank had been killed before it finished anything."""
    with patch.object(Kept, "add", Kept.add if is_writer() else lambda *_: None):
        refusal = InputError("stopped before the output")
        with (
            patch("manyvoices.stages.each.require_none", side_effect=refusal),
            suppress(InputError),
        ):
            run_stage(command)


if __name__ == "__main__":
    run_all(TRAINING, "ddp")
    run_all(TRAINING, "zero2", "zero2")
    run_all(SHARDED, "sharded")
    for stage in SHARDED.values():
        lose_the_second_ranks_work(stage)
    run_all(SHARDED, "resumed")
