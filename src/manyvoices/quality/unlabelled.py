"""How much audible speech lies outside a dataset's labelled spans."""

from dataclasses import dataclass

import numpy as np

from manyvoices.core.progress import in_threads
from manyvoices.core.spans import outside, seconds_in
from manyvoices.core.types import Recording
from manyvoices.corpora.dataset import Dataset
from manyvoices.media.speech import speech_spans
from manyvoices.media.timeline import recording_audio

MARGIN_SECONDS = 0.25  # labellers and the detector place the same edge this far apart
SAMPLE_HOURS = 20
WORST = 10


@dataclass(frozen=True)
class UnlabelledSpeech:
    recordings: int  # those measured
    speech_seconds: float
    seconds: float
    share: float  # of the speech
    before_first_label: int  # recordings whose leading "silence" has speech
    worst: dict[str, float]  # recording: seconds


def unlabelled_speech(dataset: Dataset, hours: float = SAMPLE_HOURS) -> UnlabelledSpeech:
    """Of a dataset longer than `hours`, a fixed random sample of recordings is measured."""
    labelled = [(one.id, one.duration) for one in dataset.stream() if one.transcript is not None]
    shuffled = [labelled[n] for n in np.random.default_rng(0).permutation(len(labelled))]
    ends = np.cumsum([duration for _, duration in shuffled])
    places = {
        id_: n for n, (id_, _) in enumerate(shuffled[: np.searchsorted(ends, hours * 3600) + 1])
    }
    sample = sorted(
        (one for one in dataset.stream() if one.id in places), key=lambda r: places[r.id]
    )

    def measure(recording: Recording) -> tuple[float, float, bool]:
        speech = speech_spans(recording_audio(recording))
        labels = recording.transcript or ()
        stray = outside(speech, labels, MARGIN_SECONDS)
        leads = bool(stray and labels) and stray[0].start < min(label.start for label in labels)
        return seconds_in(speech), round(seconds_in(stray), 2), leads

    rows = list(in_threads(measure, sample, f"Listening to {dataset.name}"))
    speech, stray, leading = (sum(row[column] for row in rows) for column in range(3))
    ranked = sorted(((row[1], one.id) for row, one in zip(rows, sample, strict=True)), reverse=True)
    return UnlabelledSpeech(
        recordings=len(sample),
        speech_seconds=round(speech, 2),
        seconds=round(float(stray), 2),
        share=round(stray / speech, 4) if speech else 0.0,
        before_first_label=int(leading),
        worst={name: seconds for seconds, name in ranked[:WORST] if seconds},
    )
