"""Which stages a parameter of each kind makes stale, as `dvc status` lists them."""

import json
from fnmatch import filter as matching

import pytest
import yaml

from tests.pipeline.smoke import ABLATIONS, edited
from tests.support import run

pytestmark = [pytest.mark.xdist_group("smoke"), pytest.mark.slow]

MCOREC_TRAINING = "mcorec-backbone@* mcorec-lips@* mcorec-tune-lips@* mcorec-fuse@* mcorec-tune@*"
TRAINING = f"{MCOREC_TRAINING} longform-train@* qa-train@*"
# Each track's report shows all of its parameters, `check` reads every one, and records always run.
CHANGES = {
    "compute.loader_workers": (3, ""),
    "synthesise.corpus.clips": (17, "synthesise@corpus"),
    "leaks.allow": (["train/x"], "mcorec-validate@* mlcslm-validate@train"),
    "builds_on.longform": ({}, "longform-report@*"),
    "subset": (0.5, f"*-prepare@* mcorec-set@* {TRAINING} *-score@* *-report@*"),
    "seed": (
        7,
        f"*synthesise@* mcorec-set@* {TRAINING} mcorec-judge-train@* mcorec-judge-spoilt@* "
        "mcorec-fit@* mcorec-robustness@* longform-base@* qa-questions@* qa-generate@* qa-match@* "
        "*-report@*",
    ),
    "mcorec.datasets.dev.exclude": (["session_2"], "mcorec-prepare@dev mcorec-validate@*"),
    "mcorec.sets.lips.parts.recordings.window_seconds": (3, "mcorec-set@lips"),
    "mcorec.fusion.variant": ("film", "mcorec-fuse@fused"),
    "mcorec.schedules.finetune.steps": (5, "mcorec-tune@system2"),
    "mcorec.optimiser.clip_norm": (2, MCOREC_TRAINING),
    "mcorec.loss.sigma": (0, "mcorec-backbone@* mcorec-fuse@* mcorec-tune@*"),
    "mcorec.decode.whole.context_seconds": (9, "mcorec-decode@system2 mcorec-score@*"),
    "mcorec.cues.pause_seconds": (1, "mcorec-judge-recognised@* mcorec-score@*"),
    "mcorec.groupings.overlap.min_similarity": (
        0.5,
        "mcorec-fit@overlap mcorec-score@per-asd-segment mcorec-robustness@*",
    ),
    "longform.lora.rank": (4, "longform-train@lora-crop"),
    "longform.decode.gap_seconds": (2, "longform-decode@* longform-score@*"),
    "longform.normaliser": ("other", "longform-score@*"),
    "qa.generators.measured.per_recording": (8, "qa-questions@* qa-generate@generated"),
    "qa.filtered.filtered.silence_seconds": (2, "qa-filter@filtered"),
    "qa.chats.tagged.answer": ("text", "qa-train@tagged"),
    "qa.answering.scored.method": ("generate", "qa-answer@tagged"),
}


@pytest.mark.parametrize("key", CHANGES)
def test_a_parameter_makes_only_its_readers_stale(project, key):
    value, patterns = CHANGES[key]
    text = (project / "params.yaml").read_text()
    section = tree = yaml.load(text, yaml.CSafeLoader)
    *path, last = key.split(".")
    for part in path:
        section = section[part]
    assert section.get(last) != value
    section[last] = value

    with edited(project / "params.yaml", text, yaml.dump(tree, Dumper=yaml.CSafeDumper)):
        stale = json.loads(run("dvc", "status", "--json", cwd=project).stdout)
    names = list(yaml.load((project / "dvc.lock").read_text(), yaml.CSafeLoader)["stages"])
    patterns = ["check", "*-record@*", *patterns.split()]
    if path and path[0] in ABLATIONS:
        patterns.append(f"{path[0]}-report@*")
    assert all(matching(names, pattern) for pattern in patterns)
    assert stale.keys() - {"data.dvc"} == {
        name for one in patterns for name in matching(names, one)
    }
