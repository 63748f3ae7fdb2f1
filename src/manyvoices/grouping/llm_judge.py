"""A language model's judgement of who talks with whom, from the words alone."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, count
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

import dspy

from manyvoices.llm.adapter import Signature, with_outputs
from manyvoices.llm.calls import Call
from manyvoices.llm.client import LlmClient
from manyvoices.llm.params import LlmParams

K = TypeVar("K")
T = TypeVar("T")
Cues = Mapping[str, Sequence[str]]  # each speaker's cue texts, in order
Pair = tuple[str, str]


class HasTopic(dspy.Signature):  # type: ignore[misc]
    """Decide whether one can tell, from one person's side of a conversation, what it is about.
    The words may come from a speech recogniser and hold errors. Someone who only reacts, with
    fillers, agreement, laughter or stock phrases, shows no topic."""

    utterances: list[str] = dspy.InputField(desc="what the person said, in order")
    has_topic: bool = dspy.OutputField(desc="true if a subject can be recognised, or else false")


class TopicSimilarity(dspy.Signature):  # type: ignore[misc]
    """Two people were recorded in a room where several conversations go on at once. Rate how far
    they talk about the same things. Shared subjects, names and details count, as do questions of
    one that the other answers. Fillers and a similar manner of speaking do not. The words may come
    from a speech recogniser and hold errors."""

    first: list[str] = dspy.InputField(desc="what one person said, in order")
    second: list[str] = dspy.InputField(desc="what the other said, in order")
    reasoning: str = dspy.OutputField(desc="a few sentences on each one's subjects and their links")
    similarity: float = dspy.OutputField(
        ge=0, le=1, desc="a number from 0 (unrelated subjects) to 1 (the very same subjects)"
    )


class Conversations(dspy.Signature):  # type: ignore[misc]
    """People were recorded in a room where one or more conversations go on at once, and each of
    them takes part in exactly one. Work out who talks with whom, from shared subjects, names and
    details, and from questions of one that another answers. The words may come from a speech
    recogniser and hold errors. Number the conversations from 1, and give each person a number."""

    speakers: dict[str, list[str]] = dspy.InputField(desc="what each person said, in order")
    reasoning: str = dspy.OutputField(desc="a few sentences on the subjects and who shares them")


class LlmJudge:
    """Each method takes many recordings, makes all their calls at once, and answers in order.

    `names` are the recordings' ids, for errors and traces. Traces go to the MLflow experiment
    `track`, or nowhere; `cache` defaults to the project's.
    """

    def __init__(
        self, params: LlmParams, cache: Path | None = None, track: str | None = None
    ) -> None:
        self.client = LlmClient(params, cache, track)

    def has_topic(
        self, recordings: Sequence[Cues], names: Sequence[str] | None = None
    ) -> list[dict[str, bool]]:
        """Whether each speaker's words show a subject. A silent speaker's do not."""
        calls = [
            {
                speaker: Call(
                    f"{name} {speaker}", HasTopic, {"utterances": cues}, itemgetter("has_topic")
                )
                for speaker, cues in spoken.items()
            }
            for name, spoken in _spoken(recordings, names)
        ]
        found = self._run(calls, "Finding topics")
        return [dict.fromkeys(r, False) | f for r, f in zip(recordings, found, strict=True)]

    def similarity(
        self,
        recordings: Sequence[Cues],
        pairs: Sequence[Iterable[Pair]] | None = None,
        names: Sequence[str] | None = None,
    ) -> list[dict[Pair, float]]:
        """From 0 to 1 for the given pairs, or else for `combinations(speakers, 2)`. A pair with a
        silent speaker gets 0."""
        if pairs is None:
            pairs = [combinations(recording, 2) for recording in recordings]
        wanted = [list(some) for some in pairs]
        calls = [
            {
                (a, b): Call(
                    f"{name} {a} and {b}",
                    TopicSimilarity,
                    # Sorted, so that a pair has one score whichever way round it is named.
                    dict(zip(("first", "second"), sorted([spoken[a], spoken[b]]), strict=True)),
                    itemgetter("similarity"),
                )
                for a, b in some
                if a in spoken and b in spoken
            }
            for (name, spoken), some in zip(_spoken(recordings, names), wanted, strict=True)
        ]
        found = self._run(calls, "Comparing topics")
        return [dict.fromkeys(some, 0.0) | f for some, f in zip(wanted, found, strict=True)]

    def joint(
        self, recordings: Sequence[Cues], names: Sequence[str] | None = None
    ) -> list[dict[str, int]]:
        """Each speaker's conversation, numbered from 0. A silent speaker is alone in theirs."""
        calls = [
            {name: _joint_call(name, spoken)} if len(spoken) > 1 else {}
            for name, spoken in _spoken(recordings, names)
        ]
        answers = []
        for recording, found in zip(recordings, self._run(calls, "Grouping"), strict=True):
            placed = next(iter(found.values()), {})
            groups = {speaker: placed.get(speaker, speaker) for speaker in recording}
            numbers = dict(zip(dict.fromkeys(groups.values()), count()))
            answers.append({speaker: numbers[group] for speaker, group in groups.items()})
        return answers

    def _run(self, calls: Sequence[Mapping[K, Call[T]]], label: str) -> list[dict[K, T]]:
        results = iter(self.client.run([call for some in calls for call in some.values()], label))
        return [{key: next(results) for key in some} for some in calls]


def _spoken(
    recordings: Sequence[Cues], names: Sequence[str] | None
) -> Iterable[tuple[str, dict[str, list[str]]]]:
    """Each recording's name, and the cues of those who say anything."""
    names = names or [f"recording {number}" for number in range(1, len(recordings) + 1)]
    for name, recording in zip(names, recordings, strict=True):
        said = {who: [cue for cue in cues if cue.strip()] for who, cues in recording.items()}
        yield name, {who: cues for who, cues in said.items() if cues}


def _joint_call(name: str, spoken: Mapping[str, list[str]]) -> Call[dict[str, int]]:
    """Speakers go by aliases, since their names are users' text and could hint at the answer."""
    aliases = dict(zip(_aliases(len(spoken)), spoken, strict=True))

    def read(reply: dict[str, Any]) -> dict[str, int]:
        return {speaker: reply[alias] for alias, speaker in aliases.items()}

    inputs = {"speakers": {alias: spoken[speaker] for alias, speaker in aliases.items()}}
    return Call(name, _conversations_of(len(spoken)), inputs, read)


def _aliases(speakers: int) -> list[str]:
    return [f"person_{number}" for number in range(1, speakers + 1)]


@functools.cache
def _conversations_of(speakers: int) -> Signature:
    number = dspy.OutputField(ge=0, le=speakers, desc="their conversation's number")
    return with_outputs(Conversations, dict.fromkeys(_aliases(speakers), (int, number)))
