"""Inputs that the simulation's tests share."""

import numpy as np

from manyvoices.core.types import Recording, Segment, Span, Speaker, Track
from manyvoices.simulation.demo.meetings import cast_meetings, write_index, write_meeting
from manyvoices.simulation.demo.params import MeetingParams
from manyvoices.simulation.mixtures import MixtureParams
from manyvoices.simulation.overlays import OverlayParams
from tests.support import Warbler


def write_meetings(folder, count=3, teams=3, people=2, seconds=10):
    """Meetings in AMI's layout. Returns who is in each."""
    params = MeetingParams(
        count=count,
        seconds=seconds,
        teams=teams,
        people=people,
        level_spread_db=3,
        noise_db=(-30, -25),
    )
    names = [f"person{n}" for n in range(teams * people + 1)]
    casts = cast_meetings(names, params, np.random.default_rng(3))
    write_index(folder, casts)
    for number, meeting in enumerate(casts):
        rng = np.random.default_rng([3, number])
        write_meeting(folder, meeting, [Warbler()] * people, params, rng)
    return casts


def listed(name, seconds, people, text="word"):
    """A recording as a manifest has it, without any file."""
    track = Track(name, 0, round(seconds * 25))
    speakers = tuple(Speaker(person, Span(0, seconds), (track,)) for person in people)
    cues = (Segment(people[0], 0, seconds, text),) if text else ()
    return Recording(name, seconds, (), speakers, cues)


def mixing(**changes):
    usual = {
        "counts": {2: 10, 3: 10, 4: 10},
        "clip_seconds": (0, 50),
        "quieter_db": (0, 15),
        "silent_face_share": 0.3,
        "distinct_speakers": True,
    }
    return MixtureParams(**usual | changes)


def overlaying(**changes):
    usual = {"hours": 0.01, "meetings": (2, 3), "seconds": 6, "level_spread_db": 6}
    return OverlayParams(**usual | changes)


def rms(samples):
    return float(np.sqrt(np.mean(np.square(samples, dtype=float))))
