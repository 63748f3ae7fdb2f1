import shutil
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from manyvoices.avasr.examples import draw_window
from manyvoices.core.clock import frame_at, frames_until
from manyvoices.core.errors import InputError
from manyvoices.core.types import Segment
from manyvoices.corpora import ami
from manyvoices.quality.recording_suites import recording_suites
from manyvoices.quality.suites import run_suites
from tests.simulation.material import write_meetings
from tests.support import prepared

FIRST, SECOND = "DM1001a", "DM1002a"
HEAD = '<?xml version="1.0" encoding="ISO-8859-1" standalone="yes"?>\n'
ROOT = '<nite:root nite:id="x" xmlns:nite="http://nite.sourceforge.net/">{}</nite:root>'


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ami")
    write_meetings(folder, count=2, teams=2)
    return folder


@pytest.fixture
def corpus(original, tmp_path):
    return shutil.copytree(original, tmp_path / "ami")


def labels(corpus, meeting=FIRST, agent="A"):
    return corpus / f"annotations/words/{meeting}.{agent}.words.xml"


def index(corpus):
    return corpus / "annotations/corpusResources/meetings.xml"


def close_up(corpus, number, meeting=FIRST):
    return corpus / f"{meeting}/video/{meeting}.Closeup{number}.avi"


def swap(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def cues_from(corpus, elements):
    labels(corpus).write_bytes((HEAD + ROOT.format(elements)).encode("latin-1"))
    meeting = ami.read(corpus)[0]
    return [(cue.start, cue.end, cue.text) for cue in meeting.said_by(meeting.speakers[0].name)]


def test_a_meeting_has_the_distant_microphone_and_a_close_up_for_each_person(corpus, caplog):
    meeting, other = ami.read(corpus)
    assert (meeting.id, meeting.duration, other.id) == (FIRST, 10, SECOND)
    assert [piece.path for piece in meeting.audio] == [
        str(corpus / f"{FIRST}/audio/{FIRST}.Array1-01.wav")
    ]
    assert meeting.video_paths == [str(close_up(corpus, 1)), str(close_up(corpus, 2))]
    for speaker in meeting.speakers:
        assert f'global_name="{speaker.name}"' in index(corpus).read_text()
        assert (speaker.tracks[0].first, speaker.tracks[0].stop) == (0, 250)
        assert meeting.said_by(speaker.name)
    assert not caplog.text


def test_the_camera_comes_from_the_index_and_not_from_the_letter(corpus):
    for old, new in (("Closeup1", "swapped"), ("Closeup2", "Closeup1"), ("swapped", "Closeup2")):
        swap(index(corpus), old, new)
    assert ami.read(corpus)[0].video_paths == [str(close_up(corpus, 2)), str(close_up(corpus, 1))]


def test_the_folders_of_the_official_downloads_are_found(corpus):
    expected = [meeting.transcript for meeting in ami.read(corpus)]
    (corpus / "amicorpus").mkdir()
    for meeting in (FIRST, SECOND):
        shutil.move(corpus / meeting, corpus / "amicorpus")
    for part in ("words", "corpusResources"):
        shutil.move(corpus / "annotations" / part, corpus)
    assert [meeting.transcript for meeting in ami.read(corpus)] == expected


def test_marks_events_accents_and_spelt_letters(corpus):
    elements = """
        <w starttime="0.5" endtime="0.5" punc="true">,</w>
        <w nite:id="a" starttime="1.0" endtime="1.2">Café</w>
        <w starttime="1.2" endtime="1.2" punc="true">,</w>
        <vocalsound starttime="1.2" endtime="1.6" type="laugh"/><disfmarker/><gap/><w/>
        <w starttime="1.6" endtime="1.7" trunc="true">th</w>
        <w starttime="1.7" endtime="2.0">T_V_s</w>
        <w starttime="2.5" endtime="2.5" punc="true">?</w>
        <w starttime="2.6" endtime="3.0">I&#39;m</w>
        <w starttime="5.0" endtime="5.4">late</w>"""
    expected = [(1, 2, "Café, th TVs?"), (2.6, 3, "I'm"), (5, 5.4, "late")]
    assert cues_from(corpus, elements) == expected


def test_untimed_words_stay_in_their_sentence_and_are_counted(corpus, caplog):
    elements = """
        <w>So</w><w starttime="1" endtime="2">one</w><w starttime="2">two</w><w punc="true">.</w>
        <w>Then</w><w punc="true">,</w><w starttime="6" endtime="7">three</w><w punc="true">.</w>
        <w>End</w>"""
    assert cues_from(corpus, elements) == [(1, 2, "So one two."), (6, 7, "Then, three. End")]
    assert f"joined to a neighbour (1): {FIRST}.A (4)" in caplog.text


def test_times_that_cannot_be_true_are_mended_and_counted(corpus, caplog):
    elements = """
        <w starttime="1" endtime="80">one.</w><w starttime="2" endtime="1">two.</w>
        <w starttime="9" endtime="11">three</w><w starttime="11" endtime="12">four</w>"""
    assert cues_from(corpus, elements) == [(1, 2, "one."), (2, 2.04, "two."), (9, 10, "three")]
    assert f"are left out (1): {FIRST}.A (1)" in caplog.text
    assert f"now shortened (1): {FIRST}.A (1)" in caplog.text


@given(seed=st.integers(0, 2**32), pause=st.sampled_from([0, 0.3, 2]))
def test_a_monologue_without_a_full_stop_still_fits_windows(seed, pause):
    rng = np.random.default_rng(seed)
    lengths, gaps = rng.uniform(0.01, 0.9, 400), rng.uniform(0, pause, 400)
    ends = np.cumsum(lengths + gaps).tolist()
    words = tuple(Segment("a", end - lengths[n], end, f"w{n}") for n, end in enumerate(ends))
    cues = ami.cues_of(words)
    assert " ".join(cue.text for cue in cues) == " ".join(word.text for word in words)
    assert max(cue.end - cue.start for cue in cues) <= ami.LONGEST_CUE_SECONDS + 0.05
    assert all(frames_until(a.end) <= frame_at(b.start) for a, b in pairwise(cues))
    first, stop, text = draw_window(cues, (0, frames_until(ends[-1])), 1250, rng)
    assert 30 * 25 < stop - first <= 50 * 25
    assert text


def test_meetings_that_lack_a_part_are_named(corpus, caplog):
    (corpus / f"{SECOND}/audio/{SECOND}.Array1-01.wav").unlink()
    (corpus / "XX1000a/audio").mkdir(parents=True)
    assert [meeting.id for meeting in ami.read(corpus)] == [FIRST]
    assert f"for want of Array1-01.wav (1): {SECOND}" in caplog.text
    assert "names nobody in them (1): XX1000a" in caplog.text


def test_a_meeting_without_words_is_named(corpus, caplog):
    for agent in "AB":
        labels(corpus, SECOND, agent).unlink()
    assert [meeting.id for meeting in ami.read(corpus)] == [FIRST]
    assert f"left out for want of timed words (1): {SECOND}" in caplog.text


def test_a_fifth_person_is_in_the_meeting_without_a_face(corpus, caplog):
    swap(index(corpus), "</meeting>", '<speaker nxt_agent="E" global_name="MEE005"/></meeting>')
    shutil.copy(labels(corpus), labels(corpus, agent="E"))
    meeting = ami.read(corpus)[0]
    assert (meeting.speakers[-1].name, meeting.speakers[-1].tracks) == ("MEE005", ())
    assert meeting.said_by("MEE005")
    assert f"their own close-up (1): {FIRST}.E" in caplog.text


@pytest.mark.parametrize(
    ("spoil", "faces", "note"),
    [
        (lambda c: close_up(c, 1).unlink(), 1, "close-up (1)"),
        (lambda c: swap(index(c), "Closeup2", "Closeup1"), 0, "close-up (2)"),
        (lambda c: labels(c).unlink(), 1, "timed words (1)"),
        (lambda c: labels(c).write_text(ROOT.format("<w>Hi</w>")), 1, "timed words (1)"),
    ],
)
def test_a_face_is_given_only_with_its_own_words(corpus, caplog, spoil, faces, note):
    spoil(corpus)
    meeting = ami.read(corpus)[0]
    assert (len(meeting.speakers), len(meeting.video_paths)) == (2, faces)
    assert f"{note}: {FIRST}.A" in caplog.text


def test_close_ups_of_another_length_than_the_sound_pass_validation(corpus, tmp_path, caplog):
    write_meetings(tmp_path / "long", count=2, teams=2, seconds=12)
    shutil.copy(close_up(tmp_path / "long", 1), close_up(corpus, 1))
    shutil.copytree(
        tmp_path / "long" / SECOND / "audio", corpus / SECOND / "audio", dirs_exist_ok=True
    )
    dataset = prepared(tmp_path / "prepared", corpus, "ami")
    assert {s.scored.end for meeting in dataset.recordings for s in meeting.speakers} == {10}
    assert f"{SECOND}.A (2 s early)" in caplog.text
    outcomes = run_suites(recording_suites([dataset]))
    assert [str(outcome) for outcome in outcomes if not outcome.passed] == []


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda c: index(c).unlink(), "has no corpusResources/meetings.xml. Unzip"),
        (lambda c: shutil.copytree(c / "annotations", c / "older"), "Keep one"),
        (lambda c: shutil.rmtree(c / "annotations/words"), "holds no AMI meeting"),
        (lambda c: labels(c).write_text("<w>"), r"A\.words\.xml as XML"),
        (lambda c: swap(labels(c), 'starttime="', 'starttime="x'), r"words\.xml: .* in seconds"),
        (lambda c: swap(labels(c), 'starttime="', 'starttime="-'), r"words\.xml: .* in seconds"),
        (lambda c: swap(index(c), "global_name", "name"), "global_name ''"),
        (lambda c: swap(index(c), FIRST, "../up"), "observation '../up'"),
        (lambda c: close_up(c, 1).write_bytes(b"RIFF"), r"Cannot decode .*Closeup1\.avi"),
    ],
)
def test_bad_input_names_the_file_and_the_way_out(corpus, spoil, message):
    spoil(corpus)
    with pytest.raises(InputError, match=message):
        ami.read(corpus)
