"""Trains, decodes and scores a track's chosen ablations again, with another seed.

The ordinary stages do the work, under derived parameters. Their `out` is a scratch folder of links:
to the data and parents that repeats share with the profile, and to the repeats' own models.
"""

import shutil
import subprocess
import sys
from collections.abc import Collection
from pathlib import Path

import yaml

from manyvoices.core.errors import InputError
from manyvoices.core.files import digest_of, digest_of_files, write_json, write_text
from manyvoices.core.params import ParamsFile, checked, read_yaml
from manyvoices.stages.compare_schema import Track
from manyvoices.stages.layout import Layout
from manyvoices.stages.repeat_steps import Step, steps
from manyvoices.stages.repeat_store import Origin, RepeatStore, digest_of_output
from manyvoices.stages.schema import Profile
from manyvoices.tracking.results import Result

SHARED = ("code", "mlcslm")
SHARED_OF_TRACK = ("data", "sets", "groupings", "judged/dev/reference", "pools", "encodings")


def run(params: ParamsFile, track: Track, seed: str) -> None:
    tree = read_yaml(params.path)  # as it is written, since each step applies `subset` itself
    profile, layout = checked(tree, Profile, params.path), Layout.of(params, track)
    ablations = profile.repeated(track)
    needed = {step.output: step for name in ablations for step in steps(profile, track, name)}
    store, scratch = RepeatStore(params, track, int(seed)), layout.resume / f"repeat.{seed}"
    _link_shared(profile.out, scratch, track, needed)
    derived = scratch / "params.yaml"
    changes = {"out": scratch.as_posix(), "seed": int(seed), "repeat": True}
    write_text(derived, yaml.safe_dump(tree | changes, sort_keys=False))

    origins: dict[str, Origin] = {}
    for output, step in needed.items():
        read = digest_of_files(profile.out / "code" / step.stage, *step.files)
        sources = digest_of([read, step.settings, [origins[earlier] for earlier in step.after]])
        origins[output] = Origin(sources, digest_of_output(layout.root / output))
        if store.origin(output) != origins[output]:
            _run(step, derived, seed)
            store.take(scratch / track / output, output, origins[output])
        _link(scratch / track / output, store.folder / output)

    results = Layout(store.folder).results
    values = {name: Result.read(results / name).values for name in ablations}
    write_json(layout.metrics / "repeats" / f"{seed}.json", values)
    shutil.rmtree(scratch)


def _link_shared(out: Path, scratch: Path, track: str, repeated: Collection[str]) -> None:
    """Of an interrupted attempt, only the states to resume from stay."""
    own = Layout(scratch / track)
    for entry in own.root.glob("*"):
        if entry.is_symlink():
            entry.unlink()
        elif entry != own.resume:
            shutil.rmtree(entry)
    models = [f"models/{one.name}" for one in Layout(out / track).models.iterdir()]
    of_track = [f"{track}/{part}" for part in (*SHARED_OF_TRACK, *models) if part not in repeated]
    for part in (*SHARED, *of_track):
        if (out / part).exists():
            _link(scratch / part, out / part)


def _link(link: Path, target: Path) -> None:
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(target.resolve())


def _run(step: Step, derived: Path, seed: str) -> None:
    """In a process of its own, which `compute.launcher` may replace."""
    named = " ".join([step.stage, *step.arguments])
    print(f"Seed {seed}: {named}", flush=True)
    command = [sys.executable, "-m", "manyvoices", "stage", "--params", str(derived)]
    if subprocess.run([*command, step.stage, *step.arguments], check=False).returncode:
        raise InputError(
            f"With seed {seed}, {named} failed; see above. What was finished is kept, and the "
            "next run goes on from there."
        )
