"""Keeps dev and evaluation questions out of the pools, by their content."""

from collections.abc import Sequence

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.questions import Question
from manyvoices.qa.talk import plain
from manyvoices.qa.wordings import wordings

FEW = 5  # matches that chance explains in however small a batch

Content = tuple[str, frozenset[str]]


def content_of(question: Question) -> Content:
    """What stays the same under changes of case, punctuation, spacing and the options' order."""
    return plain(question.stem), frozenset(map(plain, question.options))


class HeldOut:
    """A question matches if its stem, or its set of options, is that of a held-out question.

    Only the project's own fixed phrases, such as "Who speaks first?", are exempt. They were written
    before any held-out file was read and fit every recording, so they carry nothing over.
    """

    def __init__(self, questions: Sequence[Question], max_matches: float) -> None:
        self.max_matches = max_matches
        stock = {plain(text) for words in wordings().values() for text in words.stock()}
        self._names: dict[str | frozenset[str], str] = {}
        for question in questions:
            stem, options = content_of(question)
            if stem not in stock:
                self._names[stem] = " ".join(question.key)
            if not options <= stock:
                self._names[options] = " ".join(question.key)

    def match(self, question: Question) -> str | None:
        """The ids of the held-out question that it shares content with."""
        return self.match_content(content_of(question))

    def match_content(self, content: Content) -> str | None:
        stem, options = content
        return self._names.get(stem) or self._names.get(options)

    def without_matches(self, questions: Sequence[Question]) -> list[Question]:
        """Two writers may hit on one stem by chance. Such questions go; many stop the run."""
        matches = [self.match(question) for question in questions]
        pairs = zip(questions, matches, strict=True)
        copied = [f"{' '.join(question.key)} (as {match})" for question, match in pairs if match]
        if len(copied) > max(FEW, self.max_matches * len(questions)):
            raise InputError(
                f"{len(copied)} of {len(questions)} new questions have the stem or the options of "
                f"a dev or evaluation question, which is more than chance explains: "
                f"{some_of(copied, 3)}. Check that qa.questions names no training questions, and "
                "that no held-out question or recording reaches the generator or the rewriter. "
                "If the matches are innocent, raise its max_matches: they are dropped either way."
            )
        return [question for question, match in zip(questions, matches, strict=True) if not match]
