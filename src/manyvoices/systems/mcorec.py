"""The MCoRec system: a recording in; each speaker's cues and conversation out."""

import logging
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from manyvoices.avasr import checkpoint
from manyvoices.avasr.cues import to_cues
from manyvoices.avasr.recogniser import Recogniser
from manyvoices.core.errors import InputError
from manyvoices.core.files import Header, read_json, read_versioned, write_json
from manyvoices.core.limits import MAX_SECONDS, MAX_SPEAKERS, SLACK_SECONDS
from manyvoices.core.types import Hypothesis, Recording
from manyvoices.grouping.grouper import Grouper
from manyvoices.media.timeline import RecordingMedia
from manyvoices.quality import lineage
from manyvoices.systems.mcorec_settings import Settings
from manyvoices.training.device import pick_device

log = logging.getLogger(__name__)

FORMAT = 2  # format 1 is the same without methods other than overlap, and reads as it is
SETTINGS = "system.json"


@dataclass(frozen=True)
class Stored(Header):
    settings: Settings


def bundle(folder: Path, model: Path, settings: Settings) -> None:
    """Fill `folder` with all that `McorecSystem.load` needs."""
    for name in (*checkpoint.FILES, lineage.FILE):
        shutil.copyfile(model / name, folder / name)
    write_json(folder / SETTINGS, Stored(FORMAT, settings))


@dataclass(frozen=True)
class McorecSystem:
    recogniser: Recogniser
    settings: Settings

    @classmethod
    def load(
        cls,
        folder: Path,
        device: str = "auto",
        *,
        allow_endpoints: Iterable[str] = (),
        trusted: bool = False,
    ) -> "McorecSystem":
        """`folder` is a bundle, or a bare checkpoint, which gets the default settings.

        A bundle may name an LLM's address and a key to send there. It is refused unless the user
        allowed that address, or it is `trusted` as their own, as a registered version is.
        """
        model, tokenizer = checkpoint.load_model(folder)
        settings = Settings.model_validate({"decode": {}, "cues": {}, "grouping": {}})
        if (path := folder / SETTINGS).exists():
            known = 1 if read_json(path, Header).format == 1 else FORMAT
            settings = read_versioned(path, Stored, known).settings
        if not trusted:
            settings.require_allowed(allow_endpoints)
        for notice in settings.notices():
            log.warning("%s", notice)
        return cls(Recogniser(model.to(pick_device(device)), tokenizer, settings.decode), settings)

    def transcribe(self, recording: Recording) -> Hypothesis:
        require_transcribable(recording)
        media = RecordingMedia(recording, self.recogniser.frame_size)
        cues = to_cues(self.recogniser.recognise(recording, media), recording, self.settings.cues)
        return Hypothesis(cues, self._grouper.group([replace(recording, transcript=cues)])[0])

    @cached_property
    def _grouper(self) -> Grouper:
        return Grouper(self.settings.grouping, self.settings.judges)


def require_transcribable(recording: Recording) -> None:
    if recording.duration > MAX_SECONDS or len(recording.speakers) > MAX_SPEAKERS:
        raise InputError(
            f"{recording.id} has {recording.duration:.0f} s and {len(recording.speakers)} "
            f"speakers; the limits are {MAX_SECONDS} s and {MAX_SPEAKERS}. Split it."
        )
    for speaker in recording.speakers:
        if speaker.scored.end > recording.duration + SLACK_SECONDS:
            raise InputError(
                f"{recording.id}: the uem of {speaker.name} ends at {speaker.scored.end} s, but "
                f"the audio at {recording.duration:.1f} s. Mend the uem, or restore the video."
            )
