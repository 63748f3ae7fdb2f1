"""MLC-SLM's 21 varieties of language. A recording's id starts with the name of its variety."""

LANGUAGES = {  # variety: ISO 639-1
    "English_American": "en",
    "English_Australian": "en",
    "English_British": "en",
    "English_Filipino": "en",
    "English_Indian": "en",
    "French": "fr",
    "French_Canada": "fr",
    "German": "de",
    "Italian": "it",
    "Japanese": "ja",
    "Korean": "ko",
    "Portuguese": "pt",
    "Portuguese_Brazil": "pt",
    "Russian": "ru",
    "Spanish": "es",
    "Spanish_Mexico": "es",
    "Tagalog": "tl",
    "Thai": "th",
    "Turkish": "tr",
    "Urdu": "ur",
    "Vietnamese": "vi",
}
VARIETIES = tuple(LANGUAGES)
SCORED_BY_CHARACTER = frozenset({"Japanese", "Korean", "Thai"})


def variety_of(recording_id: str) -> str | None:
    """The longest that fits, or Canadian French would pass for French. None outside the corpus."""
    fitting = (variety for variety in VARIETIES if recording_id.startswith(f"{variety}_"))
    return max(fitting, key=len, default=None)


def language_of(recording_id: str) -> str | None:
    return LANGUAGES.get(variety_of(recording_id) or "")
