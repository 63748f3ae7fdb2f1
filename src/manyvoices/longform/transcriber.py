"""Speakers, times and words for a recording of any length, from any backbone."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import torch

from manyvoices.core.limits import MAX_SPEAKERS
from manyvoices.core.params import checked
from manyvoices.core.spans import in_order, merged, seconds_in
from manyvoices.core.types import Segment, Span
from manyvoices.longform import checkpoint
from manyvoices.longform.activity import SLACK_SECONDS, Activity
from manyvoices.longform.backbone import Backbone
from manyvoices.longform.batching import Batcher, Work
from manyvoices.longform.decode_params import DecodeParams, SpeakerParams
from manyvoices.longform.decoding import Decoding
from manyvoices.longform.pitch import median_pitch
from manyvoices.longform.report import Transcription
from manyvoices.longform.speakers import Voices, group_voices
from manyvoices.longform.voices import VoiceEncoder
from manyvoices.media.decode import Samples
from manyvoices.media.sound import Sound
from manyvoices.training.device import pick_device

# A segment has skipped speech if that outlasts its text at this pace, far below any language's.
SLOWEST_CHARACTERS_A_SECOND, SPARE_SECONDS = 2.5, 3.0
VOICE_SECONDS = 20  # the most that is heard of one voice in one reply
VOICES_AT_ONCE = 16

Replies = list[list[Segment]]


@dataclass(frozen=True)
class Input:
    name: str
    sound: AbstractContextManager[Sound]  # entered when its turn comes
    language: str | None = None


@dataclass(frozen=True)
class Transcriber:
    backbone: Backbone
    encoder: VoiceEncoder
    params: DecodeParams

    @classmethod
    def load(cls, model: Path | str, params: DecodeParams, device: str = "auto") -> Self:
        chosen, precision = pick_device(device), params.precision
        if precision == "auto":
            quick = chosen.type == "cuda" and torch.cuda.is_bf16_supported(False)
            precision = "bfloat16" if quick else "float32"
        backbone = checkpoint.load(model, chosen, precision)
        return cls(backbone, VoiceEncoder.pretrained().to(chosen), params)

    def expecting(self, least: int | None, most: int | None) -> Self:
        """The same with other bounds on the number of speakers; None is no bound."""
        bounds = {"min": least or 1, "max": most or MAX_SPEAKERS}
        speakers = checked(self.params.speakers.model_dump() | bounds, SpeakerParams, "speakers")
        return replace(self, params=self.params.model_copy(update={"speakers": speakers}))

    def transcribe(self, sound: Sound, language: str | None = None) -> Transcription:
        ((_, found),) = self.transcribe_all([Input("", nullcontext(sound), language)])
        if isinstance(found, Exception):
            raise found
        return found

    def transcribe_all(
        self, inputs: Iterable[Input]
    ) -> Iterator[tuple[str, Transcription | Exception]]:
        """Each name with its outcome, as it finishes. Short recordings share batches."""
        batcher: Batcher[Transcription] = Batcher(self.backbone, self.params.batch_size)
        return batcher.run((one.name, self._open(one)) for one in inputs)

    def _open(self, given: Input) -> Work[Transcription]:
        with given.sound as sound:
            return (yield from self._work(sound, given.language))

    def _work(self, sound: Sound, language: str | None) -> Work[Transcription]:
        activity = Activity.of(sound)
        decoding = Decoding(self.backbone.window_seconds, self.params, sound, activity, language)
        report = decoding.report
        replies = yield from self._decode(decoding, [activity.whole], decoding.longest)

        gaps = self._gaps(replies, activity)
        report.gaps = len(gaps)
        # Shorter windows, since a model that hears the same again would skip the same again.
        again = yield from self._decode(decoding, gaps, decoding.longest / 2)
        found = [segment for reply in again for segment in reply]
        replies = [
            [one for one in reply if _is_full(one, activity) or not _is_bettered(one, found)]
            for reply in replies
        ] + again

        left = self._gaps(replies, activity)
        report.uncovered = [Span(round(gap.start, 2), round(gap.end, 2)) for gap in left]
        report.uncovered_seconds = round(sum(map(activity.seconds, left)), 2)
        segments = in_order(self._with_speakers(replies, sound, activity))
        return Transcription(_tidied(segments), report)

    def _decode(self, decoding: Decoding, spans: list[Span], longest: float) -> Work[Replies]:
        replies = yield from decoding.run(spans, longest)
        if self.backbone.names_speakers:
            return replies
        # A model that was never taught turns lets its segments run on through the pauses.
        fitted = [
            [found for one in reply if (found := _fitted(one, decoding.activity))]
            for reply in replies
        ]
        decoding.report.unheard += sum(map(len, replies)) - sum(map(len, fitted))
        return fitted

    def _gaps(self, replies: Replies, activity: Activity) -> list[Span]:
        full = (one for reply in replies for one in reply if _is_full(one, activity))
        return activity.gaps(full, self.params.gap_seconds)

    def _with_speakers(self, replies: Replies, sound: Sound, activity: Activity) -> list[Segment]:
        # Each voice is segments that are known to be one speaker's.
        voices: list[list[Segment]] = []
        apart: list[range] = []
        for reply in sorted(filter(None, replies), key=lambda reply: reply[0].start):
            if self.backbone.names_speakers:
                named = defaultdict(list)
                for segment in reply:
                    named[segment.speaker].append(segment)
                apart.append(range(len(voices), len(voices) + len(named)))
                voices += named.values()
            else:
                voices += [[segment] for segment in reply]

        labels = np.arange(len(voices))
        settled = len(apart) == 1 and len(voices) <= self.params.speakers.max
        if len(voices) > 1 and not settled:
            heard = self._hear(sound, [_speech_of(voice, activity) for voice in voices])
            labels = group_voices(heard, self.params.speakers, apart)
        return [
            replace(segment, speaker=str(label))
            for voice, label in zip(voices, labels, strict=True)
            for segment in voice
        ]

    def _hear(self, sound: Sound, speech: Sequence[Sequence[Span]]) -> Voices:
        embeddings, pitches, levels = [], [], []
        for first in range(0, len(speech), VOICES_AT_ONCE):
            samples = [_sample(sound, spans) for spans in speech[first : first + VOICES_AT_ONCE]]
            embeddings.append(self.encoder.embed(samples))
            pitches += [median_pitch(sample) for sample in samples]
            levels += [sample.std() + 1e-8 for sample in samples]
        seconds = np.array([max(seconds_in(spans), 0.01) for spans in speech])
        return Voices(np.concatenate(embeddings), np.log(pitches), np.log(levels), seconds)


def _fitted(segment: Segment, activity: Activity) -> Segment | None:
    """Without the quiet at its ends. None if it is all quiet, for then its words are invented."""
    if speech := activity.within(segment):
        return replace(segment, start=speech[0].start, end=speech[-1].end)
    return segment if activity.within(segment, 2 * SLACK_SECONDS) else None


def _is_full(segment: Segment, activity: Activity) -> bool:
    longest = SPARE_SECONDS + len(segment.text) / SLOWEST_CHARACTERS_A_SECOND
    return activity.seconds(segment) <= longest


def _is_bettered(segment: Segment, others: Sequence[Segment]) -> bool:
    return any(segment.start <= (one.start + one.end) / 2 <= segment.end for one in others)


def _speech_of(voice: Sequence[Segment], activity: Activity) -> list[Span]:
    return [span for one in merged(voice) for span in activity.within(one)] or merged(voice)


def _sample(sound: Sound, spans: Sequence[Span]) -> Samples:
    """The longest spans, which hold least of other voices."""
    parts, left = [np.zeros(1, np.float32)], float(VOICE_SECONDS)  # a span may have no length
    for span in sorted(spans, key=lambda span: span.start - span.end):
        if left > 0:
            parts.append(sound.during(Span(span.start, min(span.end, span.start + left))))
            left -= span.end - span.start
    return np.concatenate(parts)


def _tidied(segments: Sequence[Segment]) -> tuple[Segment, ...]:
    """Speakers are numbered as they first speak, and times are rounded as files would."""
    order = {name: index for index, name in enumerate(dict.fromkeys(s.speaker for s in segments))}
    return tuple(
        Segment(f"spk_{order[one.speaker]}", round(one.start, 2), round(one.end, 2), one.text)
        for one in segments
    )
