"""`manyvoices transcribe` for sound, which goes to the longform model."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from manyvoices.core.errors import InputError, some_of


@dataclass(frozen=True)
class AudioJob:
    sources: dict[str, Path]
    targets: dict[str, dict[str, Path]]  # for each recording, a file for each format
    language: str | None
    speakers: tuple[int | None, int | None]  # at least, at most

    @classmethod
    def plan(
        cls,
        sources: dict[str, Path],
        out: Path,
        formats: list[str],
        language: str | None,
        speakers: tuple[int | None, int | None],
    ) -> Self:
        from manyvoices.corpora.mcorec import spare_labels
        from manyvoices.corpora.sound_files import spare_references
        from manyvoices.formats.transcripts import WRITERS

        wanted = {name.strip().lower() for given in formats for name in given.split(",")}
        if unknown := sorted(wanted - {*WRITERS, "all"}):
            raise InputError(
                f"There is no format {some_of(unknown)}. Give {some_of(WRITERS)} or all."
            )
        chosen = {kind: one for kind, one in WRITERS.items() if wanted & {kind, "all"}}
        targets = {
            name: {kind: out / f"{name}{writer.suffix}" for kind, writer in chosen.items()}
            for name in sources
        }
        spare_labels([out] if sources else [], [])
        spare_references(
            (file for own in targets.values() for file in own.values()), sources.values()
        )
        return cls(sources, targets, language and language.lower(), speakers)

    def run(self, model: str | None, device: str) -> Iterator[tuple[str, Exception | None]]:
        """Each recording's name as it finishes, with its error if it failed."""
        from manyvoices.formats.transcripts import WRITERS
        from manyvoices.media.sound import spooled

        with _located(model) as (source, label):
            from manyvoices.longform.transcriber import Input
            from manyvoices.systems.longform import load_system

            print(f"Transcribing with {label}", file=sys.stderr)
            # The model's own count of speakers is that of its corpus.
            system = load_system(source, device).expecting(*self.speakers)

        inputs = (Input(name, spooled(file), self.language) for name, file in self.sources.items())
        for name, found in system.transcribe_all(inputs):
            if isinstance(found, Exception):
                yield name, found
                continue
            for warning in found.report.warnings():
                print(f"note: {self.sources[name]}: {warning}", file=sys.stderr)
            try:
                for kind, file in self.targets[name].items():
                    WRITERS[kind].write(file, {name: found.transcript})
            except OSError as error:
                yield name, error
            else:
                yield name, None


@contextmanager
def _located(model: str | None) -> Iterator[tuple[Path | str, str]]:
    """A published Whisper or VibeVoice stays a hub id, so only the files it needs are fetched."""
    from manyvoices.core.hub import fetch
    from manyvoices.tracking.registry import located

    on_hub = (
        model and "/" in model and not model.startswith("models:/") and not Path(model).exists()
    )
    if model and on_hub and (fetch(model, ["*.json"]) / "config.json").exists():
        yield model, model
    else:
        with located("longform", model) as found:
            yield found
