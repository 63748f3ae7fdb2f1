"""The scale benchmark's jobs at two small sizes, by counts of calls and bytes, never by time."""

import cProfile
import tracemalloc

import pytest

from benchmarks.scale_jobs import JOBS, Case

SMALL = {  # whole rounds of the 21 varieties, so that both sizes have the same mix
    "mixtures": 6000,
    "labels": 21,
    "suites": 21,
    "leaked-words": 21,
    "leaked-sound": 42,
    "pool": 735,
    "matching": 735,
    "score-qa": 735,
    "score-tcpmer": 5,
    "score-mcorec": 1,
}
STREAMED = ("suites", "leaked-words", "leaked-sound")
GROWTH = 4


def case_of(name, folder, count):
    folder.mkdir()
    case = Case(folder, 0.001, count)
    JOBS[name].write_inputs(case)
    return case


def calls_and_bytes(name, case):
    profile = cProfile.Profile()
    tracemalloc.start()
    try:
        assert profile.runcall(JOBS[name].work, case) == case.count
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    return sum(entry.callcount for entry in profile.getstats()), peak


@pytest.mark.slow
@pytest.mark.parametrize("name", JOBS)
def test_work_and_memory_grow_no_faster_than_the_job(name, tmp_path, monkeypatch):
    monkeypatch.setattr("manyvoices.quality.recording_suites.CUES_AT_ONCE", 6000)
    small, large = (case_of(name, tmp_path / str(n), n * SMALL[name]) for n in (1, GROWTH))
    JOBS[name].work(small)  # what is loaded or cached only once is no part of the growth
    (calls, peak), (more_calls, higher_peak) = (calls_and_bytes(name, c) for c in (small, large))
    assert more_calls <= 1.1 * GROWTH * calls
    assert higher_peak <= (1.5 if name in STREAMED else 1.25 * GROWTH) * peak
