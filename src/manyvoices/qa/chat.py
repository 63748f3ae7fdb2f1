"""Questions and answers as tokens, in a model's own chat template; and replies read back."""

import re
from dataclasses import dataclass, replace
from typing import Any

from manyvoices.core.errors import InputError
from manyvoices.core.questions import LETTERS, Question
from manyvoices.formats.letters import choice_in
from manyvoices.qa.model_params import ChatParams
from manyvoices.qa.packing import Tokens

OPEN, CLOSE = "<answer>", "</answer>"
WORDS = "\0words\0"  # stands for the user's text while the template is rendered


@dataclass(frozen=True)
class Template:
    """One user turn: `opening`, the audio, `after_audio`, the user's text, and `closing`."""

    tokenizer: Any
    opening: Tokens
    after_audio: Tokens
    closing: Tokens  # ends the turn and starts the reply

    @classmethod
    def of(cls, tokenizer: Any, rendered: str, audio: str) -> "Template":
        """`rendered` is a chat that holds `audio` and then `WORDS`."""
        pieces = re.split(f"{re.escape(audio)}|{WORDS}", rendered)
        if len(pieces) != 3 or not pieces[2]:
            raise InputError(
                f"The chat template of {tokenizer.name_or_path} does not write one audio and one "
                "text in a closed turn. Use the template that the checkpoint was released with."
            )
        opening, after_audio, closing = (
            tuple(tokenizer.encode(piece, add_special_tokens=False)) for piece in pieces
        )
        return cls(tokenizer, opening, after_audio, closing)

    @property
    def end_of_turn(self) -> int:
        return self.closing[0]

    def tokens(self, text: str) -> Tokens:
        """Text stays text, even where it spells a special token."""
        return tuple(
            self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)
        )


@dataclass(frozen=True)
class Exchange:
    text: str
    prompt: Tokens  # from the end of the prefix to the start of the reply
    replies: tuple[Tokens, ...]  # one for each option, with the end of its turn

    def __len__(self) -> int:
        return len(self.prompt) + sum(map(len, self.replies))

    @property
    def longest_reply(self) -> int:
        return max(map(len, self.replies))


@dataclass(frozen=True)
class Chat:
    template: Template
    form: ChatParams

    def exchange(self, question: Question) -> Exchange:
        template, text = self.template, prompt_text(question, self.form)
        replies = (reply_text(question, n, self.form) for n in range(len(question.options)))
        return Exchange(
            text,
            template.tokens(text) + template.closing,
            tuple((*template.tokens(reply), template.end_of_turn) for reply in replies),
        )

    def turn(self, question: Question) -> Exchange:
        """With the right reply alone."""
        assert question.answer is not None
        exchange = self.exchange(question)
        return replace(exchange, replies=(exchange.replies[question.answer],))


def prompt_text(question: Question, form: ChatParams) -> str:
    options = [f"{LETTERS[index]}. {option}" for index, option in enumerate(question.options)]
    lines = [question.stem, *(options if form.list_options else ()), form.instruction]
    return "\n".join(filter(None, lines))


def reply_text(question: Question, option: int, form: ChatParams) -> str:
    answer = LETTERS[option] if form.answer == "letter" else question.options[option]
    return f"{OPEN}{answer}{CLOSE}" if form.tagged else answer


def read_reply(reply: str, question: Question, form: ChatParams) -> int | None:
    """The option that newly generated text names, or None unless it names exactly one.

    What stands in tags counts, or else the whole reply: an option's text or its letter. Nothing is
    searched for within prose, where "A" is also a word.
    """
    texts = re.findall(f"(?s){OPEN}(.*?){CLOSE}", reply) or [reply]
    named = {_named(text, question, form) for text in texts}
    return named.pop() if len(named) == 1 else None


def _named(text: str, question: Question, form: ChatParams) -> int | None:
    spelt = [n for n, option in enumerate(question.options) if _plain(option) == _plain(text)]
    letter = choice_in(text) if form.list_options else None
    lettered = [n for n in range(len(question.options)) if n == letter]
    # An option's text may be a letter too, so the form that was asked for comes first.
    found = (lettered or spelt) if form.answer == "letter" else (spelt or lettered)
    return found[0] if len(found) == 1 else None


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".。")
