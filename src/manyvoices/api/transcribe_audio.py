"""Transcribing sound, which goes to the longform model."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from manyvoices.api.common import within_memory
from manyvoices.api.transcribed import Transcribed
from manyvoices.core.errors import InputError, some_of

log = logging.getLogger(__name__)

PUBLISHED = "openai/whisper-small@973afd24965f72e36ca33b3055d56a652f456b4d"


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
        out: Path | None,
        formats: list[str],
        language: str | None,
        speakers: tuple[int | None, int | None],
    ) -> Self:
        from manyvoices.corpora.mcorec import spare_labels
        from manyvoices.corpora.sound_files import spare_references
        from manyvoices.formats.transcripts import WRITERS

        language = language and language.lower()
        wanted = {name.strip().lower() for given in formats for name in given.split(",")}
        if unknown := sorted(wanted - {*WRITERS, "all"}):
            raise InputError(
                f"There is no format {some_of(unknown)}. Give {some_of(WRITERS)} or all."
            )
        if out is None:
            return cls(sources, {name: {} for name in sources}, language, speakers)
        chosen = {kind: one for kind, one in WRITERS.items() if wanted & {kind, "all"}}
        targets = {
            name: {kind: out / f"{name}{writer.suffix}" for kind, writer in chosen.items()}
            for name in sources
        }
        spare_labels([out] if sources else [], [])
        spare_references(
            (file for own in targets.values() for file in own.values()), sources.values()
        )
        return cls(sources, targets, language, speakers)

    def run(self, model: str | None, device: str) -> Iterator[tuple[str, Transcribed | Exception]]:
        """Each recording's name as it finishes, with its words or its error."""
        from manyvoices.formats.transcripts import WRITERS
        from manyvoices.media.sound import spooled

        with _located(model) as (source, label), within_memory():
            from manyvoices.longform.transcriber import Input
            from manyvoices.systems.longform import load_system

            log.info("Transcribing with %s", label)
            # The model's own count of speakers is that of its corpus.
            system = load_system(source, device).expecting(*self.speakers)

        inputs = (Input(name, spooled(file), self.language) for name, file in self.sources.items())
        for name, found in system.transcribe_all(inputs):
            if isinstance(found, Exception):
                yield name, found
                continue
            for warning in found.report.warnings():
                log.warning("%s: %s", self.sources[name], warning)
            try:
                for kind, file in self.targets[name].items():
                    WRITERS[kind].write(file, {name: found.transcript})
            except OSError as error:
                yield name, error
            else:
                yield name, Transcribed(found.transcript, label)


@contextmanager
def _located(model: str | None) -> Iterator[tuple[Path | str, str]]:
    """A published Whisper or VibeVoice stays a hub id, so only the files it needs are fetched."""
    from manyvoices.core.hub import fetch, pinned
    from manyvoices.tracking.registry import NotRegisteredError, locate

    on_hub = (
        model and "/" in model and not model.startswith("models:/") and not Path(model).exists()
    )
    if model and on_hub and ((files := fetch(model, ["*.json"])) / "config.json").exists():
        yield model, pinned(model, files)
        return
    with ExitStack() as stack:
        try:
            found = stack.enter_context(locate("longform", model))
            chosen: tuple[Path | str, str] = found.folder, found.label
        except NotRegisteredError:
            if model:
                raise
            log.warning(
                "No longform model is registered here, so this uses the published %s. Its first "
                "use downloads 1 GB from the Hugging Face hub; your audio stays on this machine.",
                PUBLISHED.partition("@")[0],
            )
            chosen = PUBLISHED, PUBLISHED
        yield chosen
