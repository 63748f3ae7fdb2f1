"""The control for speakers: it never listens to a voice."""

from dataclasses import replace

from manyvoices.core.types import Transcript


def alternate(transcript: Transcript) -> Transcript:
    """Two speakers, who change at each pause between segments."""
    segments, turn, reached = [], -1, -1.0
    for segment in transcript:
        turn += segment.start > reached
        reached = max(reached, segment.end)
        segments.append(replace(segment, speaker=f"spk_{turn % 2}"))
    return tuple(segments)
