"""Each challenge's entry: how a split is answered, packed, checked and scored."""

import logging
import tempfile
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import digest_of_files
from manyvoices.core.kept import Kept
from manyvoices.core.params import ParamsFile
from manyvoices.core.questions import Answer, Question, asked_of_each
from manyvoices.core.types import Hypothesis, Recording, Segment, Transcript
from manyvoices.formats import answers as answer_lines
from manyvoices.formats import mcorec as answer_folders
from manyvoices.formats.questions import read_questions
from manyvoices.formats.stm import read_stm, write_stm
from manyvoices.longform.report import Transcription
from manyvoices.stages.each import each

log = logging.getLogger(__name__)

DEV, EVAL = "dev", "eval"


@dataclass(frozen=True)
class Split:
    name: str  # DEV or EVAL, as the challenge calls it
    recordings: Sequence[Recording]


@dataclass
class Entry(ABC):
    params: ParamsFile
    system_name: str
    notes: list[str] = field(default_factory=list)  # wherever the file differs from the answers

    suffix: ClassVar[str]
    shape: ClassVar[Any]  # of one recording's answer

    def files(self, out: Path) -> dict[str, Path]:
        """MLC-SLM takes one split in a file, so dev goes beside `out`."""
        return {DEV: out.with_name(f"{out.stem}.dev{out.suffix}"), EVAL: out}

    def inputs(self, split: Split) -> dict[str, str]:
        """The digest of each file that is read besides the recordings, checked before any work."""
        return {}

    def external(self, system: Any) -> list[str]:
        """The published models that run besides those in the lineage."""
        return []

    @abstractmethod
    def answer(self, system: Any, split: Split, kept: Kept[Any]) -> Mapping[str, Any]: ...

    @abstractmethod
    def write(self, file: Path, split: Split, answers: Mapping[str, Any]) -> None: ...

    @abstractmethod
    def read(self, file: Path, split: Split) -> Mapping[Any, Any]:
        """What `file` says of the split, which must be whole and hold nothing else."""

    @abstractmethod
    def score(self, dev: Split, read: Mapping[Any, Any], only: Collection[str]) -> dict[str, float]:
        """As `manyvoices score` does, on the recordings `only`."""

    def note(self, text: str, names: Sequence[str]) -> None:
        if names:
            self.notes.append(f"{text}: {', '.join(names)}")
            log.warning("%s: %s", text, some_of(names))


class McorecEntry(Entry):
    suffix, shape = ".zip", Hypothesis

    def files(self, out: Path) -> dict[str, Path]:
        return {DEV: out, EVAL: out}

    def external(self, system: Any) -> list[str]:
        judges = system.settings.judges.values()
        return [(judge.llm or judge.embeddings).model for judge in judges]

    def answer(self, system: Any, split: Split, kept: Kept[Any]) -> Mapping[str, Hypothesis]:
        blind = [
            replace(
                one,
                transcript=None,
                words=(),
                speakers=tuple(replace(speaker, conversation=None) for speaker in one.speakers),
            )
            for one in split.recordings
        ]
        return each(kept, blind, system.transcribe, f"Transcribing {split.name}")

    def write(self, file: Path, split: Split, answers: Mapping[str, Hypothesis]) -> None:
        with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(file, "a") as archive:
            for name, answer in answers.items():
                answer_folders.write_answers(folder := Path(scratch, name), answer)
                for one in sorted(folder.iterdir()):
                    # Without the file's time, so that the same answers give the same bytes.
                    member = zipfile.ZipInfo(f"{self.system_name}/{split.name}/{name}/{one.name}")
                    member.external_attr = 0o644 << 16
                    archive.writestr(member, one.read_bytes(), zipfile.ZIP_DEFLATED)

    def read(self, file: Path, split: Split) -> dict[str, Hypothesis]:
        wanted = [
            f"{one.id}/{name}"
            for one in split.recordings
            for name in (answer_folders.CONVERSATIONS, *(f"{s.name}.vtt" for s in one.speakers))
        ]
        prefix = f"{self.system_name}/{split.name}/"
        with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(file) as archive:
            members = [name for name in archive.namelist() if name.startswith(prefix)]
            _require_exactly(split, [name.removeprefix(prefix) for name in members], wanted)
            archive.extractall(scratch, members)
            return {
                one.id: answer_folders.read_answers(
                    Path(scratch, prefix, one.id), [speaker.name for speaker in one.speakers]
                )
                for one in split.recordings
            }

    def score(self, dev: Split, read: Mapping[Any, Any], only: Collection[str]) -> dict[str, float]:
        from manyvoices.scoring.intervals import estimate
        from manyvoices.scoring.mcorec import score_recording, tally

        scored = (one for one in dev.recordings if one.id in only)
        scores = [score for one in scored for score in score_recording(one, read[one.id])]
        return {name: estimate(tallies).value for name, tallies in tally(scores).items()}


class LongformEntry(Entry):
    suffix, shape = ".stm", Transcription

    def external(self, system: Any) -> list[str]:
        from importlib.metadata import version

        return [f"{name} {version(name)}" for name in ("resemblyzer", "silero-vad")]

    def answer(self, system: Any, split: Split, kept: Kept[Any]) -> Mapping[str, Transcription]:
        from manyvoices.core.varieties import spoken_in
        from manyvoices.media.sound import sound_of
        from manyvoices.stages.longform_decode import transcribe_each

        def alone(recording: Recording) -> Transcription:
            with sound_of(recording) as sound:
                found: Transcription = system.transcribe(sound, spoken_in(recording))
            for warning in found.report.warnings():
                log.warning("%s: %s", recording.id, warning)
            return found

        label = f"Transcribing {split.name}"
        if split.name == DEV:  # in the batches that it was scored in, since those affect rounding
            return transcribe_each(kept, system, split.recordings, label)
        return each(kept, split.recordings, alone, label)

    def write(self, file: Path, split: Split, answers: Mapping[str, Transcription]) -> None:
        from manyvoices.scoring.normalisers import load_normaliser
        from manyvoices.scoring.tcpmer import tokenised

        normalise = load_normaliser(self.params.get("longform.normaliser", str))
        said = {name: tokenised(name, one.transcript, normalise) for name, one in answers.items()}
        silent = [name for name, transcript in said.items() if not transcript]
        self.note(f"In {split.name}, one line without words stands for silence in", silent)
        write_stm(file, said | {name: (Segment("spk_0", 0, 0, ""),) for name in silent})

    def read(self, file: Path, split: Split) -> dict[str, Transcript]:
        from manyvoices.core.limits import SLACK_SECONDS

        said = read_stm(file)
        _require_exactly(split, said, [one.id for one in split.recordings])
        if late := [
            one.id
            for one in split.recordings
            if any(s.start < 0 or s.end > one.duration + SLACK_SECONDS for s in said[one.id])
        ]:
            raise _invalid(split, f"has times outside the audio of {some_of(late)}")
        return said

    def score(self, dev: Split, read: Mapping[Any, Any], only: Collection[str]) -> dict[str, float]:
        from manyvoices.scoring.tcpmer import score_transcripts

        labels = {one.id: one.transcript or () for one in dev.recordings if one.id in only}
        normaliser = self.params.get("longform.normaliser", str)
        scores = score_transcripts(labels, {name: read[name] for name in labels}, normaliser)
        return {name: found.value for name, found in scores.metrics.items()}


class QaEntry(Entry):
    suffix, shape = ".txt", list[Answer]

    def inputs(self, split: Split) -> dict[str, str]:
        file = self._file(split)
        if absent := sorted(self._asked(split).keys() - {one.id for one in split.recordings}):
            raise InputError(
                f"{file} asks about {some_of(map(repr, absent))}, which the {split.name} corpus "
                f"lacks. Its ids look like {split.recordings[0].id}. Mend one of the two."
            )
        return {"questions": digest_of_files(file)}

    def answer(self, system: Any, split: Split, kept: Kept[Any]) -> Mapping[str, list[Answer]]:
        from manyvoices.media.timeline import recording_audio

        def work(one: Recording) -> list[Answer]:
            answers: list[Answer] = system.hear(one.id, recording_audio(one), asked[one.id])
            return answers

        asked = self._asked(split)
        heard = [one for one in split.recordings if one.id in asked]
        return each(kept, heard, work, f"Answering {split.name}")

    def write(self, file: Path, split: Split, answers: Mapping[str, list[Answer]]) -> None:
        by_key = {
            question.key: answer
            for name, asked in self._asked(split).items()
            for question, answer in zip(asked, answers[name], strict=True)
        }
        if split.name == EVAL:  # on dev such a reply stays wrong, as it was scored
            unread = [key for key, answer in by_key.items() if answer.choice is None]
            self.note("A stands for an unreadable reply to", [" ".join(key) for key in unread])
            by_key |= dict.fromkeys(unread, Answer(0))
        questions = read_questions(self._file(split))
        answer_lines.write_answers(file, questions, [by_key[one.key] for one in questions])

    def read(self, file: Path, split: Split) -> dict[tuple[str, str], Answer]:
        questions, answers = read_questions(self._file(split)), answer_lines.read_answers(file)
        _require_exactly(split, map(" ".join, answers), [" ".join(one.key) for one in questions])
        for one in questions:
            choice = answers[one.key].choice
            if choice not in range(len(one.options)) and (choice is not None or split.name == EVAL):
                raise _invalid(split, f"answers {' '.join(one.key)} with none of its options")
        return answers

    def score(self, dev: Split, read: Mapping[Any, Any], only: Collection[str]) -> dict[str, float]:
        from manyvoices.scoring.qa import score_answers

        asked = [one for one in read_questions(self._file(dev)) if one.recording in only]
        scores = score_answers(asked, [read[one.key] for one in asked])
        return {name: found.value for name, found in scores.metrics.items()}

    def _file(self, split: Split) -> Path:
        return self.params.get(f"qa.questions.{split.name}", Path)

    def _asked(self, split: Split) -> dict[str, list[Question]]:
        return asked_of_each(read_questions(self._file(split)))


ENTRIES: dict[str, type[Entry]] = {"mcorec": McorecEntry, "longform": LongformEntry, "qa": QaEntry}


def _require_exactly(split: Split, found: Iterable[str], wanted: Iterable[str]) -> None:
    found, wanted = set(found), set(wanted)
    for fault, names in (("lacks", wanted - found), ("has the unknown", found - wanted)):
        if names:
            raise _invalid(split, f"{fault} {some_of(sorted(names))}")


def _invalid(split: Split, fault: str) -> InputError:
    return InputError(
        f"The {split.name} part of the submission {fault}, so nothing was written. Check that no "
        "id holds a space or a separator."
    )
