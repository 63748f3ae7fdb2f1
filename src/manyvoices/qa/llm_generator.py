"""Questions written by a language model that hears the recording."""

import logging
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import dspy
from pydantic import BaseModel

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.questions import Question
from manyvoices.llm.adapter import STRICT, InvalidReplyError
from manyvoices.llm.budget import Estimate
from manyvoices.llm.calls import Call, Failure
from manyvoices.llm.client import LlmClient
from manyvoices.qa.generator import Generated, Subject
from manyvoices.qa.llm_checks import option_fault, time_fault
from manyvoices.qa.llm_params import LlmGeneratorParams
from manyvoices.qa.llm_sound import Encoder, RecordingSound, request_megabytes
from manyvoices.qa.talk import plain

log = logging.getLogger(__name__)
DIFFICULTIES = ("Easy", "Medium", "Hard")
GOLDEN_SHARE = 0.618  # steps of it spread any number of samples evenly over a recording


class Draft(BaseModel):
    model_config = STRICT

    type: str
    difficulty: str
    stem: str
    right: str
    wrong: list[str]


class WriteQuestions(dspy.Signature):  # type: ignore[misc]
    """Listen to the whole conversation, then write single-choice questions that test whether
    someone has heard it. Ask only what you can hear clearly. Nobody should be able to answer from
    general knowledge or from the wording, so make each wrong option as plausible, as detailed and
    as long as the right one. The options will be shuffled: give them no letters, and let none refer
    to another. Put words that you quote in quotation marks, exactly as they were spoken. Give times
    as seconds from the start, with a decimal point, and never as minutes and seconds."""

    language: str = dspy.InputField(desc="the ISO 639-1 code of the language to write in")
    seconds: float = dspy.InputField(desc="the length of the recording")
    near_second: int = dspy.InputField(desc="favour the minutes around this time")
    types: list[dict[str, Any]] = dspy.InputField(
        desc="the types of question, and how many to write of each; leave out any that do not fit"
    )
    citing_a_time: int = dspy.InputField(desc="how many of the questions should cite a time")
    time_style: str = dspy.InputField(desc="how to spell a stretch of time; most last about 5 s")
    option_characters: int = dspy.InputField(desc="the usual length of an option")
    questions: list[Draft] = dspy.OutputField(
        desc='a list of objects, each with "type" (its name, as given), "difficulty" ("Easy", '
        '"Medium" or "Hard"), "stem" (the question), "right" (the one right option) and "wrong" '
        "(a list of 3 wrong options, or of 1 or 2 where no more make sense)"
    )


class LlmGenerator:
    """Traces go to the MLflow experiment `track`, or nowhere. `cache` defaults to the project's."""

    def __init__(
        self, params: LlmGeneratorParams, cache: Path | None = None, track: str | None = None
    ) -> None:
        self.params = params
        self.client = LlmClient(params.llm, cache, track, params.cost)

    def estimate(self, subjects: Sequence[Subject]) -> Estimate:
        return self.client.estimate(self._calls(subjects))

    def generate(self, subjects: Sequence[Subject]) -> Generated:
        outcomes = self.client.outcomes(self._calls(subjects), "Writing questions")
        failures = [outcome for outcome in outcomes if isinstance(outcome, Failure)]
        if len(failures) > self.params.max_failed_share * len(outcomes):
            self.client.require_none(failures, len(outcomes))
        dropped: Counter[str] = Counter()
        if failures:
            log.warning(
                "No questions came for %s.", some_of(f"{f.name} ({f.cause})" for f in failures)
            )
            dropped["call_failed"] = len(failures) * self.params.questions_per_sample

        kept: dict[tuple[str, str], Question] = {}
        for outcome in outcomes:
            if isinstance(outcome, Failure):
                continue
            dropped.update(outcome.dropped)
            for question in outcome.questions:
                right = question.options[question.answer or 0]
                same = question.recording, plain(f"{question.stem} {right}")
                if kept.setdefault(same, question) is not question:
                    dropped["duplicate"] += 1
        return Generated(list(kept.values()), dict(dropped))

    def _calls(self, subjects: Sequence[Subject]) -> list[Call[Generated]]:
        self._require_sendable(subjects)
        encoder = Encoder(self.params.audio_kbps, keep=self.params.llm.concurrency)
        return [
            self._call(sound, sample)
            for sound in encoder.sounds(subjects)
            for sample in range(self.params.samples)
        ]

    def _require_sendable(self, subjects: Sequence[Subject]) -> None:
        params = self.params
        longest = params.max_request_mb / request_megabytes(1, params.audio_kbps)
        if long := [s.recording.id for s in subjects if s.recording.duration > longest]:
            raise InputError(
                f"At {params.audio_kbps} kbit/s a request of {params.max_request_mb:g} MB holds "
                f"{longest / 60:.1f} minutes, and these are longer: {some_of(long)}. "
                "Lower audio_kbps, raise max_request_mb if the endpoint allows, or split them."
            )

    def _call(self, sound: RecordingSound, sample: int) -> Call[Generated]:
        params, subject = self.params, sound.subject
        rng = random.Random(f"{params.seed} {subject.recording.id} {sample}")
        weights = [kind.weight for kind in params.types.values()]
        counts = Counter(rng.choices(list(params.types), weights, k=params.questions_per_sample))
        inputs = {
            "language": subject.language,
            "seconds": round(sound.seconds, 2),
            "near_second": round((0.25 + sample * GOLDEN_SHARE) % 1 * sound.seconds),
            "types": [
                {"name": name, "about": params.types[name].description, "questions": count}
                for name, count in counts.items()
            ],
            "citing_a_time": round(params.time_share * params.questions_per_sample),
            "time_style": rng.choice(params.time_styles),
            "option_characters": params.option_chars,
        }
        name = f"{subject.recording.id} sample {sample}"
        return Call(
            name, WriteQuestions, inputs, partial(self._read, subject, sample), sample, sound
        )

    def _read(self, subject: Subject, sample: int, reply: dict[str, Any]) -> Generated:
        """One bad question does not spoil a reply that was paid for: it is dropped and counted."""
        questions, dropped = [], Counter[str]()
        for number, draft in enumerate(reply["questions"], 1):
            question = self._question(subject, sample, number, draft)
            fault = (
                ("unknown_type" if question.subtype is None else None)
                or option_fault(question)
                or time_fault(question, subject.recording.duration)
            )
            if fault:
                dropped[fault] += 1
            else:
                questions.append(question)
        if not questions:
            raise InvalidReplyError(
                f"no usable question: {', '.join(dropped) or 'there were none'}"
            )
        return Generated(questions, dropped)

    def _question(self, subject: Subject, sample: int, number: int, draft: Draft) -> Question:
        recording, name = subject.recording.id, f"llm-{sample}-{number}"
        # Models favour certain letters for the right option, so its place is drawn here.
        options = [option.strip() for option in draft.wrong]
        answer = random.Random(f"{self.params.seed} {recording} {name}").randint(0, len(options))
        options.insert(answer, draft.right.strip())
        difficulty = draft.difficulty.capitalize()
        question = Question(
            recording,
            name,
            draft.stem.strip(),
            tuple(options),
            answer,
            subject.language,
            difficulty=difficulty if difficulty in DIFFICULTIES else None,
            origin=(f"llm:{self.params.llm.model}",),
        )
        for subtype, kind in self.params.types.items():
            if plain(subtype) == plain(draft.type):
                return replace(question, category=kind.category, subtype=subtype)
        return question
