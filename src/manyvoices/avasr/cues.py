"""Words merged into cues that the scorer will keep."""

import math
from dataclasses import replace

from pydantic import NonNegativeFloat, PositiveFloat

from manyvoices.core.params import Params
from manyvoices.core.types import Recording, Segment, Transcript, said_by


class CueParams(Params):
    pause_seconds: NonNegativeFloat = 0.8  # a longer silence between words starts a new cue
    longest_seconds: PositiveFloat = 15


def to_cues(words: Transcript, recording: Recording, params: CueParams) -> Transcript:
    """The scorer normalises each cue alone, so "twenty five" must not be split; and it drops a cue
    that leaves the scored span by a millisecond, so times are held inside it."""
    cues: list[Segment] = []
    for speaker in recording.speakers:
        low = math.ceil(speaker.scored.start * 1000) / 1000
        high = math.floor(speaker.scored.end * 1000) / 1000
        low += 0.001 * (low < speaker.scored.start)  # the products above can round the wrong way
        high -= 0.001 * (high > speaker.scored.end)
        for phrase in _phrases(said_by(words, speaker.name), params):
            times = (phrase[0].start, max(word.end for word in phrase))
            start, end = (round(min(max(time, low), high), 3) for time in times)
            text = " ".join(word.text for word in phrase)
            cues.append(replace(phrase[0], start=start, end=end, text=text))
    return tuple(cues)


def _phrases(words: Transcript, params: CueParams) -> list[Transcript]:
    """Split at long pauses, and whatever is then still too long at its longest pause."""
    phrases, pending = [], [words] if words else []
    while pending:
        phrase = pending.pop()
        pauses = {n: round(phrase[n].start - phrase[n - 1].end, 3) for n in range(1, len(phrase))}
        cuts = [n for n, pause in pauses.items() if pause > params.pause_seconds]
        if pauses and not cuts and phrase[-1].end - phrase[0].start > params.longest_seconds:
            cuts = [max(pauses, key=lambda n: (pauses[n], -abs(2 * n - len(phrase))))]
        if cuts:
            pending += [phrase[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)][::-1]
        else:
            phrases.append(phrase)
    return phrases
