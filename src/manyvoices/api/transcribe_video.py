"""Transcribing faces, which go to the mcorec model."""

import logging
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from manyvoices.api.common import within_memory
from manyvoices.api.transcribed import Transcribed
from manyvoices.core.errors import InputError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class VideoJob:
    sources: dict[str, Path]  # videos, and the folders of MCoRec recordings
    out: Path | None
    cropped: bool
    allow_endpoints: list[str]

    @classmethod
    def plan(
        cls, sources: dict[str, Path], out: Path | None, cropped: bool, allow_endpoints: list[str]
    ) -> Self:
        from manyvoices.corpora.mcorec import spare_labels

        if out:
            spare_labels([out / name for name in sources], filter(Path.is_dir, sources.values()))
        return cls(sources, out, cropped, allow_endpoints)

    def run(self, model: str | None, device: str) -> Iterator[tuple[str, Transcribed | Exception]]:
        """Each recording's name as it finishes, with its words or its error."""
        from manyvoices.corpora.face_video import read_face_video
        from manyvoices.corpora.mcorec import read_recording
        from manyvoices.formats.mcorec import write_answers
        from manyvoices.tracking.registry import locate

        with locate("mcorec", model) as found, within_memory():
            from manyvoices.avasr import checkpoint
            from manyvoices.systems.mcorec import McorecSystem

            log.info("Transcribing with %s", found.label)
            try:
                system = McorecSystem.load(
                    found.folder,
                    device,
                    allow_endpoints=self.allow_endpoints,
                    trusted=found.trusted,
                )
            except InputError as error:
                if all((found.folder / name).is_file() for name in checkpoint.FILES):
                    raise
                raise InputError(f"{error} For a model of sound alone, add --audio-only.") from None

        for name, source in self.sources.items():
            try:
                with tempfile.TemporaryDirectory() as scratch, within_memory(source):
                    mouth = None if self.cropped else Path(scratch, "mouth.mp4")
                    recording = (
                        read_recording(source, labels=False)
                        if source.is_dir()
                        else read_face_video(source, mouth)
                    )
                    answer = system.transcribe(recording)
                if self.out:
                    write_answers(self.out / name, answer)
            except InputError as error:
                yield name, error
            else:
                yield name, Transcribed(answer.transcript, found.label, answer.conversations)
