import json
import shutil
from dataclasses import replace

import pytest

from manyvoices.core.types import Segment
from manyvoices.corpora import mcorec
from manyvoices.media.timeline import Media
from manyvoices.quality.audit.findings import audit, report_on
from manyvoices.quality.audit.judge import Judge, seats_of
from manyvoices.quality.audit.params import AuditParams
from manyvoices.simulation.faults import FaultParams, plant_faults
from tests.quality.audit.crowd import write_crowd

SENSES = [("scores", "lips"), ("scores",), ("lips",)]
each_sense = pytest.mark.parametrize("senses", SENSES, ids="+".join)
# session_0 and session_1 end with someone who says a few words, or next to none.
A, B, C, QUIET = (("session_0", f"spk_{k}") for k in (0, 1, 2, 4))
FAR, FAR_QUIET = ("session_1", "spk_0"), ("session_1", "spk_5")


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    return write_crowd(tmp_path_factory.mktemp("crowd"), 3, seed=3, seconds=90, quiet_share=1)


@pytest.fixture(scope="module")
def recordings(crowd):
    return mcorec.read(crowd.split)


def cues_of(recordings, who):
    return next(r for r in recordings if r.id == who[0]).said_by(who[1])


def relabelled(recordings, cues):
    return [
        replace(
            r,
            transcript=tuple(
                replace(cue, speaker=s.name)
                for s in r.speakers
                for cue in cues.get((r.id, s.name), r.said_by(s.name))
            ),
        )
        for r in recordings
    ]


def moved(recordings, sources):
    """Give each key of `sources` the transcript of its value."""
    return relabelled(recordings, {who: cues_of(recordings, s) for who, s in sources.items()})


def with_tracks(recordings, who, change):
    def changed(r, s):
        return replace(s, tracks=tuple(change(s.tracks))) if (r.id, s.name) == who else s

    return [replace(r, speakers=tuple(changed(r, s) for s in r.speakers)) for r in recordings]


def outcome(recordings, crowd, senses=SENSES[0], known_bad=(), **thresholds):
    """Each finding's source, which is None for a drop."""
    report = audit(recordings, crowd.media, AuditParams(senses=senses, **thresholds), known_bad)
    assert all(f.reason and (f.action == "repair") == bool(f.source) for f in report.findings)
    return {(f.recording, f.speaker): f.source for f in report.findings}


@each_sense
def test_right_labels_pass_and_quiet_people_are_named_as_unchecked(recordings, crowd, senses):
    report = audit(recordings, crowd.media, AuditParams(senses=senses))
    assert report.findings == []
    assert FAR_QUIET in {(u.recording, u.speaker) for u in report.unchecked}
    assert len(report.unchecked) <= 3


@each_sense
@pytest.mark.parametrize("other", [B, C, FAR, QUIET, FAR_QUIET], ids=" ".join)
def test_a_swap_is_repaired(recordings, crowd, senses, other):
    swap = {A: other, other: A}
    assert outcome(moved(recordings, swap), crowd, senses) == swap


def test_three_transcripts_passed_round_are_repaired(recordings, crowd):
    assert outcome(moved(recordings, {A: B, B: FAR, FAR: A}), crowd) == {B: A, FAR: B, A: FAR}


@pytest.mark.parametrize("donor", [B, FAR])
def test_a_copied_transcript_is_dropped_and_its_owner_kept(recordings, crowd, donor):
    assert outcome(moved(recordings, {A: donor}), crowd) == {A: None}


@each_sense
def test_a_talker_without_words_is_dropped(recordings, crowd, senses):
    assert outcome(relabelled(recordings, {A: ()}), crowd, senses) == {A: None}


def test_a_swap_is_dropped_when_the_evidence_is_not_clear_enough(recordings, crowd):
    swapped = moved(recordings, {A: FAR, FAR: A})
    assert outcome(swapped, crowd, repair_evidence=1000) == {A: None, FAR: None}


def test_a_swap_with_an_unseen_face_drops_both(recordings, crowd):
    swapped = with_tracks(moved(recordings, {A: B, B: A}), B, lambda tracks: ())
    assert outcome(swapped, crowd) == {A: None, B: None}


def test_known_bad_labels_are_repaired_if_possible_and_else_dropped(recordings, crowd):
    swap = {A: FAR, FAR: A}
    found = outcome(moved(recordings, swap), crowd, known_bad=[A, B], mismatch_evidence=1000)
    assert found == swap | {B: None}


def test_words_said_while_the_face_is_lost_count_for_nothing(recordings, crowd):
    def first_seconds(tracks):
        return (replace(t, stop=min(t.stop, 300)) for t in tracks if t.first < 300)

    lost = with_tracks(recordings, A, first_seconds)
    lost = with_tracks(lost, B, lambda tracks: ())
    assert outcome(lost, crowd, ("lips",)) == {}


@pytest.mark.parametrize("run", [2, 4, 100])
def test_long_cues_with_pauses_pass(recordings, crowd, run):
    cues = cues_of(recordings, A)
    runs = (cues[start : start + run] for start in range(0, len(cues), run))
    joined = [Segment("", r[0].start, r[-1].end, " ".join(c.text for c in r)) for r in runs]
    assert outcome(relabelled(recordings, {A: joined}), crowd) == {}


def flatten_scores(recordings, folder, people):
    flat = folder / "flat.json"
    flat.write_text(json.dumps(dict.fromkeys(range(90 * 25), 0.5)))
    for who in people:
        recordings = with_tracks(
            recordings, who, lambda tracks: (replace(t, activity_path=str(flat)) for t in tracks)
        )
    return recordings


def test_lips_vouch_for_a_speaker_whose_scores_are_dead(recordings, crowd, tmp_path):
    assert outcome(flatten_scores(recordings, tmp_path, [A]), crowd) == {}


def test_a_sense_that_fails_throughout_is_set_aside(recordings, crowd, tmp_path):
    everybody = [(r.id, s.name) for r in recordings for s in r.speakers]
    faulty = flatten_scores(moved(recordings, {A: FAR}), tmp_path, everybody)
    report = audit(faulty, crowd.media, AuditParams())
    assert (report.senses, report.mismatched) == (["lips"], [A])


def test_real_lips(grid):
    planted = [tuple(who) for who in json.loads((grid / "faulty-mismatched.json").read_text())]
    for split, expected in (("faulty", planted), ("dev", [])):
        seats = [seats_of(r, Media(16), SENSES[0]) for r in mcorec.read(grid / split)]
        for senses in SENSES:
            assert report_on(Judge(seats, AuditParams(senses=senses))).mismatched == expected


@pytest.mark.slow
def test_precision_and_recall_on_a_hundred_recordings(tmp_path):
    crowd = write_crowd(tmp_path, 100, seed=2027)
    counts = FaultParams(swaps_within=20, swaps_across=15, foreign=30)
    planted = {(f.recording, f.speaker): f for f in plant_faults(crowd.split, counts, seed=2027)}
    recordings = mcorec.read(crowd.split)
    for senses, least in zip(SENSES, (0.95, 0.9, 0.9), strict=True):
        found = outcome(recordings, crowd, senses)
        hits = len(found.keys() & planted.keys())
        repairs = {who: source for who, source in found.items() if source}
        print(
            f"{senses}: {len(found)} found, {hits} of {len(planted)} hit, {len(repairs)} repaired"
        )
        assert hits / len(found) >= least
        assert hits / len(planted) >= least
        assert repairs == {who: planted[who].source for who in repairs}
    shutil.rmtree(tmp_path)  # the pack takes 200 MB
