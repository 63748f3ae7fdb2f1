"""Small real inputs for tests: corpora that need no speech synthesis, and tiny models."""

import contextlib
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from manyvoices.avasr.config import (
    AudioShape,
    FusionConfig,
    ModelConfig,
    VisualConfig,
    parakeet_arguments,
)
from manyvoices.avasr.model import AVParakeet
from manyvoices.avasr.tokenizer import train_tokenizer
from manyvoices.core.clock import FRAME_RATE, SAMPLE_RATE, SAMPLES_PER_FRAME
from manyvoices.core.types import Span
from manyvoices.corpora.dataset import Dataset, DatasetParams
from manyvoices.media.encode import write_video
from manyvoices.quality.prepare import prepare
from manyvoices.simulation.conversations import Utterance
from manyvoices.simulation.demo import mouth
from manyvoices.simulation.recordings import RecordingParams, simulate_recording
from manyvoices.simulation.room import at_level
from manyvoices.stages import profiles

PROJECT = Path(__file__).parent.parent
WORDS = ["red", "green", "blue", "cat", "dog", "bird", "runs", "sits", "flies", "here", "there"]

AUDIO = AudioShape(16, 4, 16, 2, 2, 32, 3, 16, 1, 0.1)
VISUAL = VisualConfig(16, 12, (4, 8), 1, 16, 2, 2, 32, 4, 2, 0.1, chunk_frames=50)


@dataclass
class Warbler:
    """A talker whose voice is a wandering buzz and whose mouth moves at random."""

    look = mouth.Look(150, 100, 1.0)

    def sentence(self, rng):
        frames = int(rng.integers(35, 60))
        length = frames * SAMPLES_PER_FRAME
        pitch, loudness = (
            np.interp(np.arange(length), np.linspace(0, length, 20), rng.uniform(low, high, 20))
            for low, high in ((100, 300), (0.2, 1))
        )
        buzz = (np.cumsum(pitch) / SAMPLE_RATE % 1 - 0.5) * loudness
        text = " ".join(rng.choice(WORDS, 4)).capitalize() + "."
        poses = rng.random((frames, 5), np.float32)
        return Utterance(
            text, at_level(buzz.astype(np.float32)), poses, Span(0, frames / FRAME_RATE)
        )

    def back_channel(self, rng):
        return None

    def face(self, turns, frames, rng):
        poses = mouth.at_rest(frames)
        for turn in turns:
            poses[turn.first : turn.stop] = turn.utterance.mouth
        return mouth.render(poses, self.look, rng)


def write_split(folder, numbers, *, seconds=10, sizes=(2, 2), gaps=6, labelled=True):
    """Recordings in MCoRec's layout; each number always gives the same one."""
    params = RecordingParams(
        counts={},
        seconds=seconds,
        groups=[sizes],
        level_spread_db=3,
        noise_db=(-30, -25),
        gaps_per_minute=gaps,
    )
    for number in numbers:
        talkers = [[Warbler()] * size for size in sizes]
        rng = np.random.default_rng([1, number])
        simulate_recording(folder / f"session_{number}", talkers, params, rng, labelled=labelled)
    return folder


def write_clips(folder, count, talkers=4):
    """Clips in LRS3's layout."""
    for number in range(count):
        rng = np.random.default_rng([2, number])
        said = Warbler().sentence(rng)
        path = folder / f"talker{number % talkers}" / f"{number:05}.mp4"
        write_video(path, mouth.render(said.mouth, Warbler.look, rng), said.samples)
        path.with_suffix(".txt").write_text(f"Text:  {said.text.upper()[:-1]}\nConf:  5\n")
    return folder


def prepared(folder, source, reader="mcorec", role="train", **more):
    folder.mkdir(parents=True)
    prepare(folder, DatasetParams(reader=reader, path=source, role=role, **more), VISUAL.frame_size)
    return Dataset(folder)


def tiny_tokenizer():
    return train_tokenizer(WORDS, 100)


def tiny_model(variant="gate", position="output", **changes):
    """Random weights throughout, so that every part has an effect."""
    torch.manual_seed(0)
    config = ModelConfig(
        parakeet_arguments(AUDIO, tiny_tokenizer().get_vocab_size()),
        visual=VISUAL,
        fusion=FusionConfig(variant, position, initial_audio_share=0.5),
        senses=("audio", "video"),
    )
    model = AVParakeet(replace(config, **changes))
    model.reset_backbone()
    with torch.no_grad():
        for parameter in model.fusions.parameters():
            parameter.add_(0.1 * torch.randn_like(parameter))
    return model.eval()


def environment(more=None):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return os.environ | {"PATH": path} | (more or {})


def run(*command, cwd=None, check=True, env=None):
    """Run a command of this environment, such as `manyvoices` or `dvc`, as a user would."""
    done = subprocess.run(
        [str(part) for part in command],
        cwd=cwd,
        env=environment(env),
        capture_output=True,
        text=True,
        check=False,
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def resolved(profile):
    with contextlib.chdir(PROJECT):
        return profiles.resolve(profile)


def workspace(folder, profile):
    """What a fresh clone holds, switched to `profile`. The code is a copy, for DVC to watch."""
    for name in ("pipelines", "src"):
        shutil.copytree(PROJECT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    (folder / ".dvc").mkdir()
    for name in (
        "dvc.yaml",
        "data.dvc",
        ".dvcignore",
        ".gitignore",
        ".dvc/config",
        ".dvc/.gitignore",
    ):
        shutil.copy(PROJECT / name, folder / name)
    run("manyvoices", "profile", profile, cwd=folder)
    run("git", "init", "--quiet", cwd=folder)
    commit(folder)
    return folder


def commit(folder):
    run("git", "add", "--all", cwd=folder)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    run("git", *author, "commit", "--quiet", "--allow-empty", "--message", "Work", cwd=folder)
