"""What can be wrong with a question that a language model wrote."""

import re

from manyvoices.core.limits import SLACK_SECONDS
from manyvoices.core.questions import Question
from manyvoices.qa.citations import citations
from manyvoices.qa.talk import plain

OPTIONS = range(2, 5)
LETTERED = re.compile(r"\(?[A-D][.):]\s")


def option_fault(question: Question) -> str | None:
    options = [plain(option) for option in question.options]
    if not plain(question.stem) or not all(options):
        return "empty_text"
    if len(options) not in OPTIONS:
        return "option_count"
    if len(set(options)) < len(options):
        return "same_options"
    if any("\n" in option for option in question.options):  # it would pass for two in a prompt
        return "broken_option"
    if all(LETTERED.match(option) for option in question.options):  # they betray the answer
        return "lettered_options"
    return None


def time_fault(question: Question, duration: float) -> str | None:
    for text in (question.stem, *question.options):
        for ends in (cited.content for cited in citations(text) if cited.kind == "time"):
            if any(":" in end for end in ends):
                return "time_not_in_seconds"
            if not float(ends[0]) <= float(ends[-1]) <= duration + SLACK_SECONDS:
                return "time_outside_recording"
    return None
