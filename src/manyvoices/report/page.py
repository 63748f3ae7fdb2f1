"""Sections and the page that joins them. All text passes through Jinja's escaping."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from manyvoices.core.files import read_versioned, write_json

FORMAT = 1
LONGEST_TEXT = 400  # characters of one word, question or reply


@dataclass(frozen=True)
class Section:
    """One track's part of the page, as HTML."""

    profile: str
    summary: str
    body: str
    format: int = FORMAT

    @classmethod
    def read(cls, file: Path) -> "Section":
        return read_versioned(file, cls, FORMAT)

    def write(self, file: Path) -> None:
        write_json(file, self)


def render_section(track: str, profile: str, **content: Any) -> Section:
    template = _environment().get_template(f"{track}.html.jinja")
    context = template.new_context({"track": track, "profile": profile, **content})
    summary, body = ("".join(template.blocks[name](context)) for name in ("summary", "body"))
    return Section(profile, summary, body)


def render_page(profile: str, sections: Mapping[str, Section | None]) -> str:
    """A track that the profile has but that is not built yet has None."""
    page = _environment().get_template("page.html.jinja")
    return page.render(profile=profile, sections=sections, trusted=Markup)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("manyvoices.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": lambda rate: f"{100 * rate:.1f}".replace("-", "\N{MINUS SIGN}"),
        "signed": lambda rate: f"{100 * rate:+.1f}".replace("-", "\N{MINUS SIGN}"),
        "whole": lambda count: f"{round(count):,}",
        "clock": _clock,
        "duration": _duration,
        "counted": lambda count, noun: f"{round(count):,} {noun}{'' if count == 1 else 's'}",
        "clip": _clip,
    }
    return environment


def _clock(seconds: float) -> str:
    minutes, rest = divmod(max(int(seconds), 0), 60)
    return f"{minutes}:{rest:02}"


def _duration(hours: float) -> str:
    return f"{hours:,.1f} h" if hours >= 1 else f"{60 * hours:.1f} min"


def _clip(text: str) -> str:
    over = len(text) - LONGEST_TEXT
    return text if over <= 0 else f"{text[:LONGEST_TEXT]}… ({over:,} more characters)"
