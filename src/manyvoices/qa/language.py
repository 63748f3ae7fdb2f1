"""The language that a question is written in."""

from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from manyvoices.core.questions import Question
from manyvoices.core.varieties import LANGUAGES
from manyvoices.qa.citations import without_quotes


@cache
def _identifier() -> LanguageIdentifier:
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    identifier.set_languages(sorted(set(LANGUAGES.values())))
    return identifier


def identify(question: Question) -> str:
    """One of the challenge's languages. Quoted speech is in the audio's, so it does not count."""
    text = " ".join(map(without_quotes, (question.stem, *question.options)))
    return str(_identifier().classify(" ".join(text.split()))[0])
