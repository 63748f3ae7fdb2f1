"""Puts questions to a judge of either kind, and no more of them than were asked."""

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING

from manyvoices.core.types import Recording
from manyvoices.grouping.judgements import Judgement
from manyvoices.grouping.params import PAPERS_PAUSE_SECONDS, Ask, JudgeParams
from manyvoices.grouping.talk import cues_by_speaker, joined

if TYPE_CHECKING:
    from manyvoices.grouping.embedding_judge import EmbeddingJudge
    from manyvoices.grouping.llm_judge import LlmJudge


class Judge:
    def __init__(self, params: JudgeParams, track: str | None = None) -> None:
        """An LLM's calls are traced in the MLflow experiment `track`."""
        self.params, self.track = params, track

    def judge(self, recordings: Sequence[Recording], asks: Collection[Ask]) -> list[Judgement]:
        names = [recording.id for recording in recordings]
        texts = [_texts(recording) for recording in recordings]
        topics: list[dict[str, bool]] = [{} for _ in recordings]
        joint: list[dict[str, int]] = [{} for _ in recordings]
        if "active-pairs" in asks:
            topics = self._model.has_topic(texts, names)
        if "joint" in asks:
            joint = self._llm.joint(texts, names)
        pairs = [
            list(combinations((who for who in said if "all-pairs" in asks or has.get(who)), 2))
            for said, has in zip(texts, topics, strict=True)
        ]
        scores: list[dict[tuple[str, str], float]] = [{} for _ in recordings]
        if any(pairs):
            scores = self._model.similarity(texts, pairs, names)
        return [
            Judgement(self.params.kind, has, [(*pair, s) for pair, s in found.items()], groups)
            for has, found, groups in zip(topics, scores, joint, strict=True)
        ]

    @cached_property
    def _model(self) -> "EmbeddingJudge | LlmJudge":
        if not self.params.embeddings:
            return self._llm
        from manyvoices.grouping.embedding_judge import EmbeddingJudge

        return EmbeddingJudge(self.params.embeddings)

    @cached_property
    def _llm(self) -> "LlmJudge":
        from manyvoices.grouping.llm_judge import LlmJudge

        assert self.params.llm, "only an LLM is asked for `joint`"
        return LlmJudge(self.params.llm, track=self.track)


def _texts(recording: Recording) -> dict[str, list[str]]:
    return {
        speaker: [cue.text for cue in joined(cues, PAPERS_PAUSE_SECONDS)]
        for speaker, cues in cues_by_speaker(recording).items()
    }
