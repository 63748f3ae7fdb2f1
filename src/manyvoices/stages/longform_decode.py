"""Transcribes the dev recordings with one model."""

import logging
import math
from collections.abc import Iterator, Sequence

from manyvoices.core.kept import Failure, Kept
from manyvoices.core.params import ParamsFile
from manyvoices.core.types import Recording
from manyvoices.core.varieties import spoken_in
from manyvoices.corpora.dataset import Dataset
from manyvoices.longform.decode_params import DecodeParams
from manyvoices.longform.report import Transcription, write_transcriptions
from manyvoices.longform.transcriber import Input, Transcriber
from manyvoices.media.sound import sound_of
from manyvoices.quality.lineage import Lineage
from manyvoices.stages.each import each_group
from manyvoices.stages.layout import Layout
from manyvoices.stages.longform_params import DecodingParams
from manyvoices.stages.recording_digests import recording_digests
from manyvoices.stages.sources import digest_of_sources
from manyvoices.training.params import ComputeParams
from manyvoices.training.ranks import is_writer

log = logging.getLogger(__name__)

GROUP_BATCHES = 4  # enough windows that a group's last, half-empty batch costs little


def run(params: ParamsFile, name: str) -> None:
    layout = Layout.of(params, "longform")
    decoding = params.get(f"longform.decodings.{name}", DecodingParams)
    settings = params.get("longform.decode", DecodeParams)
    dev = Dataset(Layout.of(params, "mlcslm").data / params.get("longform.report_on", str))
    model = layout.models / decoding.folder
    Lineage.read(model).require_unseen(dev, decoding.model)

    key = [digest_of_sources(params, "longform_decode", model), settings]
    kept = Kept(layout.resume / f"decode-{name}", key, Transcription, recording_digests(dev))
    transcriber = Transcriber.load(model, settings, params.get("compute", ComputeParams).device)
    done = transcribe_each(kept, transcriber, dev.recordings, f"Decoding {name}")
    if is_writer():
        write_transcriptions(layout.words / f"{name}.json", done)
        kept.release()


def transcribe_each(
    kept: Kept[Transcription], transcriber: Transcriber, recordings: Sequence[Recording], label: str
) -> dict[str, Transcription]:
    def work(group: Sequence[Recording]) -> Iterator[Transcription | Failure]:
        inputs = (Input(one.id, sound_of(one), spoken_in(one)) for one in group)
        outcomes = dict(transcriber.transcribe_all(inputs))
        for recording in group:
            if isinstance(found := outcomes[recording.id], Exception):
                yield Failure.of(recording, found)
                continue
            for warning in found.report.warnings():
                log.warning("%s: %s", recording.id, warning)
            yield found

    done = each_group(kept, _groups(recordings, transcriber), work, label)
    return {one.id: done[one.id] for one in recordings}


def _groups(recordings: Sequence[Recording], transcriber: Transcriber) -> list[list[Recording]]:
    """Recordings of like length, which share batches."""
    size = transcriber.params.batch_size
    window = min(transcriber.params.window_seconds or math.inf, transcriber.backbone.window_seconds)
    groups: list[list[Recording]] = []
    room = 0.0  # seconds
    for recording in sorted(recordings, key=lambda one: -one.duration):
        if room <= 0 or len(groups[-1]) == size:
            groups.append([])
            room = GROUP_BATCHES * size * window
        groups[-1].append(recording)
        room -= recording.duration
    return groups
