"""Meetings in AMI's layout, with drawn mouths for close-ups."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from string import ascii_uppercase
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np
from numpy.random import Generator

from manyvoices.core.clock import FRAME_RATE, frames_until
from manyvoices.core.types import Span
from manyvoices.corpora.ami import AUDIO, INDEX, VIDEO, WORDS
from manyvoices.media.encode import write_avi, write_wav
from manyvoices.simulation.conversations import Talker, Turn, converse
from manyvoices.simulation.demo.params import MeetingParams
from manyvoices.simulation.recordings import Participant, room_sound

ANNOTATIONS = "annotations"
NITE = {"xmlns:nite": "http://nite.sourceforge.net/"}


def cast_meetings(
    people: Sequence[str], params: MeetingParams, rng: Generator
) -> dict[str, list[str]]:
    """Who is in each meeting. As in AMI, fixed teams meet several times and nobody is in two."""
    teams = rng.permutation(people)[: params.teams * params.people].reshape(params.teams, -1)
    return {f"DM{1001 + n}a": teams[n % params.teams].tolist() for n in range(params.count)}


def write_index(folder: Path, casts: Mapping[str, Sequence[str]]) -> None:
    root = Element("nite:root", NITE)
    for meeting, names in casts.items():
        element = SubElement(root, "meeting", observation=meeting)
        for seat, name in enumerate(names):
            agent, camera = _seat(seat)
            SubElement(
                element,
                "speaker",
                channel=str(seat),
                nxt_agent=agent,
                camera=camera,
                global_name=name,
            )
    _write_xml(folder / ANNOTATIONS / INDEX, root)


def write_meeting(
    folder: Path, meeting: str, talkers: Sequence[Talker], params: MeetingParams, rng: Generator
) -> None:
    """`talkers` are in the order of the meeting's cast."""
    frames = frames_until(params.seconds)
    turns = converse(talkers, Span(0, params.seconds), rng)
    people = [Participant(talker, 0, own) for talker, own in zip(talkers, turns, strict=True)]
    sound = room_sound(people, frames, params.level_spread_db, params.noise_db, rng)
    write_wav(folder / AUDIO.format(meeting=meeting), sound)
    for seat, person in enumerate(people):
        agent, camera = _seat(seat)
        face = person.talker.face(person.turns, frames, rng)
        write_avi(folder / VIDEO.format(meeting=meeting, camera=camera), face)
        labels = folder / ANNOTATIONS / WORDS.format(meeting=meeting, agent=agent)
        _write_xml(labels, _words(person.turns))


def _seat(number: int) -> tuple[str, str]:
    return ascii_uppercase[number], f"Closeup{number + 1}"


def _words(turns: Sequence[Turn]) -> Element:
    root = Element("nite:root", NITE)
    for turn in turns:
        said = turn.utterance
        texts = said.text.removesuffix(".").split()
        even = np.linspace(said.speech.start, said.speech.end, len(texts) + 1)
        spans = [(w.start, w.end) for w in said.words] or list(pairwise(even))
        for text, span in zip(texts, spans, strict=True):
            start, end = (f"{turn.first / FRAME_RATE + time:.2f}" for time in span)
            SubElement(root, "w", starttime=start, endtime=end).text = text
        SubElement(root, "w", starttime=end, endtime=end, punc="true").text = "."
    return root


def _write_xml(path: Path, root: Element) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    indent(root)
    ElementTree(root).write(path, "ISO-8859-1", xml_declaration=True)
