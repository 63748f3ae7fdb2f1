"""Inputs of the real corpora's shape and any size, made without decoding or synthesising media.

A few hundred different items are made with the product's own writers and then repeated under new
names, since making them all would take longer than the jobs that read them.
"""

import json
import os
import random
import wave
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate, cycle
from pathlib import Path

import numpy as np

from manyvoices.core.clock import SAMPLE_RATE, frames_until
from manyvoices.core.files import adapter, write_json
from manyvoices.core.questions import Question
from manyvoices.core.types import (
    AudioPiece,
    Hypothesis,
    Recording,
    Segment,
    Span,
    Speaker,
    Track,
    Transcript,
)
from manyvoices.core.varieties import LANGUAGES, SCORED_BY_CHARACTER, VARIETIES
from manyvoices.corpora import dataset, mcorec
from manyvoices.formats.manifest import write_manifest
from manyvoices.formats.mcorec import write_answers
from manyvoices.formats.mlcslm import write_label_file
from manyvoices.formats.questions import write_dev_questions
from manyvoices.formats.stm import write_stm
from manyvoices.qa import pool
from manyvoices.qa.generator import CATEGORIES
from manyvoices.quality.fingerprint import PRINT, TICK_SECONDS, Prints
from manyvoices.quality.leaks import FINGERPRINTS
from manyvoices.quality.lineage import Lineage

SECONDS = 1260  # of a conversation: 2,100 hours in 6,000 recordings
MEETING_SECONDS, MEETING_SPEAKERS = 360, 6
WORDS_A_SECOND = 3
QUESTIONS_A_RECORDING = 35
ORIGINALS = 5 * len(VARIETIES)
CODE_BITS = 24  # speech fills the 32 bits unevenly; this gives a print 0.7 chance hits in dev
NUMBER = "@"  # in an original, where each copy has its own number

_WORDS = """the and you that was for but they have what with this like just know think about there
really people because would going when then time something right good things well more some very
other much said where want work school house family friend morning weekend holiday market teacher
dinner travel weather money music story reason answer speaker second first voice laughs agrees
explains remembers believes wonders small large early late often never always together"""
COMMON = _WORDS.split()
COMMON_WEIGHTS = list(accumulate(1 / rank for rank in range(2, len(COMMON) + 2)))


def sentence(words: int, rng: random.Random, variety: str = "") -> str:
    if variety in SCORED_BY_CHARACTER:
        return "".join(chr(0x3041 + rng.randrange(80)) for _ in range(2 * words)) + "\u3002"
    return " ".join(rng.choices(COMMON, cum_weights=COMMON_WEIGHTS, k=words)).capitalize() + "."


def conversation(seconds: float, names: Sequence[str], seed: str, variety: str = "") -> Transcript:
    """Turns of 4 s on average."""
    rng, segments, start = random.Random(seed), [], 0.5
    while (end := round(start + rng.uniform(0.7, 7), 3)) < seconds:
        text = sentence(round((end - start) * WORDS_A_SECOND), rng, variety)
        segments.append(Segment(rng.choice(names), start, end, text))
        start = round(end + rng.uniform(0.05, 0.6), 3)
    return tuple(segments)


def misheard(transcript: Transcript) -> Transcript:
    """With shifted times, a fifth of each text lost, and some turns given to another speaker."""
    rng = random.Random(0)
    return tuple(
        Segment(
            rng.choice(transcript).speaker if rng.random() < 0.05 else one.speaker,
            one.start + 0.1,
            one.end + 0.1,
            one.text[len(one.text) // 5 :],
        )
        for one in transcript
    )


def variety_at(number: int) -> str:
    return VARIETIES[number % len(VARIETIES)]


def id_at(number: int, split: str) -> str:
    return f"{variety_at(number)}_{split}{number}"


@cache
def talk(original: int, split: str) -> Transcript:
    return conversation(SECONDS, ("O1", "O2"), f"{split}{original}", variety_at(original))


def write_label_folder(folder: Path, count: int, split: str) -> None:
    """MLC-SLM's layout. The audio is a header before a hole, and the copies are hard links."""
    for number in range(count):
        path, original = _label_path(folder, number, split), number % ORIGINALS
        if number == original:
            write_label_file(path, talk(original, split))
            _write_silence(path.with_suffix(".wav"))
        else:
            for suffix in (".txt", ".wav"):
                source = _label_path(folder, original, split)
                os.link(source.with_suffix(suffix), path.with_suffix(suffix))


def _label_path(folder: Path, number: int, split: str) -> Path:
    return folder / variety_at(number) / f"{split}{number}.txt"


def _write_silence(path: Path) -> None:
    size = 2 * SECONDS * SAMPLE_RATE
    with path.open("wb") as file, wave.open(file, "wb") as sound:
        sound.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        sound.writeframes(b"\0\0")
    header = bytearray(path.read_bytes()[:44])
    header[4:8], header[40:44] = (size + 36).to_bytes(4, "little"), size.to_bytes(4, "little")
    path.write_bytes(header)
    os.truncate(path, len(header) + size)


def write_hypotheses(path: Path, count: int, split: str) -> None:
    heard = cache(lambda original: misheard(talk(original, split)))
    write_stm(path, {id_at(n, split): heard(n % ORIGINALS) for n in range(count)})


def write_conversations(folder: Path, count: int, role: dataset.Role) -> None:
    speakers = tuple(Speaker(name, Span(0, SECONDS)) for name in ("O1", "O2"))
    originals = [
        Recording(
            f"{variety_at(n)}_{role}{NUMBER}",
            SECONDS,
            (AudioPiece(f"data/{role}/{NUMBER}.wav"),),
            speakers,
            talk(n, role),
        )
        for n in range(min(count, ORIGINALS))
    ]
    _write_dataset(folder, originals, count, role)


def write_clips(folder: Path, count: int) -> None:
    """As in AVYT and LRS3: mostly short, a tenth silent, by some thousands of people."""
    rng, originals = random.Random(0), []
    for n in range(min(count, 5000)):
        seconds = round(min(rng.lognormvariate(2, 0.6), 60), 2)
        name, path = f"person{n}", f"data/clips/{NUMBER}.mp4"
        said = Segment(name, 0, seconds, sentence(round(seconds * WORDS_A_SECOND), rng))
        speaker = Speaker(name, Span(0, seconds), (Track(path, 0, frames_until(seconds)),))
        words = (said,) if n % 10 else ()
        originals.append(
            Recording(f"clip{NUMBER}", seconds, (AudioPiece(path),), (speaker,), words)
        )
    _write_dataset(folder, originals, count, "train")


def _write_dataset(
    folder: Path, originals: Sequence[Recording], count: int, role: dataset.Role
) -> None:
    write_manifest(folder / dataset.MANIFEST, [])
    _append_copies(folder / dataset.MANIFEST, [_line(one) for one in originals], count)
    copies = list(zip(range(count), cycle(originals)))
    summary = dataset.Summary(
        format=dataset.FORMAT,
        role=role,
        source=role,
        digest=role,
        frame_size=0,
        packed=False,
        recordings=count,
        hours=sum(one.duration for _, one in copies) / 3600,
        content=[f"{role}{n:012}" for n in range(count)],
        decoded_frames={},
    )
    write_json(folder / dataset.SUMMARY, summary)
    (folder / FINGERPRINTS).touch()


def _line(value: Recording | Question) -> bytes:
    return adapter(type(value)).dump_json(value) + b"\n"


def _append_copies(path: Path, originals: Sequence[bytes], count: int) -> None:
    with path.open("ab") as file:
        for number, text in zip(range(count), cycle(originals)):
            file.write(text.replace(NUMBER.encode(), str(number).encode()))


def fingerprints(recordings: range, seed: int) -> Prints:
    ticks = round(SECONDS / TICK_SECONDS)
    prints = np.empty((len(recordings), ticks), PRINT)
    rng = np.random.default_rng([seed, recordings.start])
    prints["code"] = rng.integers(1 << CODE_BITS, size=prints.shape, dtype=np.uint32)
    prints["recording"], prints["tick"] = np.array(recordings)[:, None], np.arange(ticks)
    return prints.ravel()


@dataclass(frozen=True)
class Asking:
    split: str
    option_words: int  # 6 give dev's and the generator's 38 characters, and 13 evaluation's 78
    english_share: float = 0  # of the questions on other languages' audio

    def about(self, number: int) -> Iterator[Question]:
        """Every text has the recording's number, so that no two recordings share one."""
        rng = random.Random(f"{self.split}{number}")
        native = LANGUAGES[variety_at(number)]
        for n in range(QUESTIONS_A_RECORDING):
            start = rng.uniform(0, SECONDS - 5)
            cited = f" [{start:.2f}-{start + 4.7:.2f}]" if n % 2 else ""
            yield Question(
                recording=f"{variety_at(number)}_{self.split}{NUMBER}",
                id=f"Q{n:03}",
                stem=f"{sentence(16, rng)[:-1]} {self.split}{NUMBER}{cited}?",
                options=tuple(
                    f"{sentence(self.option_words, rng)[:-1]} {letter}{NUMBER}" for letter in "wxyz"
                ),
                answer=rng.randrange(4),
                language="en" if rng.random() < self.english_share else native,
                category=CATEGORIES[n % len(CATEGORIES)],
                subtype=f"subtype{n % 12}",
                origin=("llm wrote it",),
            )

    def write_file(self, path: Path, recordings: int) -> None:
        originals = []
        for number in range(min(recordings, ORIGINALS)):
            write_dev_questions(path, self.about(number))
            originals.append(path.read_bytes())
        path.unlink()
        _append_copies(path, originals, recordings)

    def write_pool(self, folder: Path, recordings: int) -> None:
        step = pool.Step("generated", recordings * QUESTIONS_A_RECORDING)
        languages = {id_at(n, self.split): LANGUAGES[variety_at(n)] for n in range(recordings)}
        pool.Pool([], (step,), languages, Lineage()).write(folder)
        originals = [b"".join(map(_line, self.about(n))) for n in range(min(recordings, ORIGINALS))]
        _append_copies(folder / pool.QUESTIONS, originals, recordings)


def write_letters(path: Path, recordings: int, split: str) -> None:
    rng = random.Random(0)
    with path.open("w") as file:
        for number in range(recordings):
            name, letters = id_at(number, split), rng.choices("ABCD", k=QUESTIONS_A_RECORDING)
            file.writelines(f"{name} Q{n:03} {letter}\n" for n, letter in enumerate(letters))


def write_meetings(reference: Path, hypothesis: Path, count: int) -> None:
    """MCoRec's labels and answers: two conversations at once."""
    names = [f"spk_{k}" for k in range(MEETING_SPEAKERS)]
    groups = {name: k % 2 for k, name in enumerate(names)}
    view = {"video": "central_video.mp4", "uem": {"start": 0, "end": MEETING_SECONDS}, "crops": []}
    for number in range(count):
        both = (conversation(MEETING_SECONDS, names[k::2], f"{number} {k}") for k in (0, 1))
        said = Hypothesis((*next(both), *next(both)), groups)
        folder = reference / f"session_{number}"
        write_answers(folder / mcorec.LABELS, said)
        (folder / mcorec.METADATA).write_text(json.dumps({n: {"central": view} for n in names}))
        write_answers(hypothesis / folder.name, replace(said, transcript=misheard(said.transcript)))
