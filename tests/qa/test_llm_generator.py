import io
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path

import av
import numpy as np
import pytest

from manyvoices.core.clock import SAMPLE_RATE
from manyvoices.core.errors import InputError
from manyvoices.core.types import AudioPiece, Recording
from manyvoices.media.encode import write_flac
from manyvoices.media.timeline import Media
from manyvoices.qa.generator import Subject
from manyvoices.qa.llm_generator import LlmGenerator
from manyvoices.qa.llm_params import LlmGeneratorParams
from manyvoices.tracking.store import connect, experiment_id
from tests.llm.server import HANG, Reply, ScriptedServer

SECONDS = 4
PRICES = {"cap": 100, "input_per_million": 1, "audio_per_million": 1, "output_per_million": 10}


def hum(hertz):
    time = np.arange(SECONDS * SAMPLE_RATE) / SAMPLE_RATE
    return (0.3 * np.sin(2 * np.pi * hertz * time)).astype(np.float32)


def subjects_in(folder):
    return [
        Subject(Recording(file.stem, SECONDS, (AudioPiece(str(file)),), ()), Media(16), "de")
        for file in sorted(Path(folder).glob("*.flac"))
    ]


def heard(asked):
    """The pitch of the audio that arrived, which must be whole."""
    with av.open(io.BytesIO(asked.audio)) as file:
        assert file.format.name == "mp3"
        samples = np.concatenate([frame.to_ndarray()[0] for frame in file.decode(audio=0)])
    assert len(samples) == SECONDS * SAMPLE_RATE
    hertz = int(np.abs(np.fft.rfft(samples)).argmax() / SECONDS)
    assert np.corrcoef(samples, hum(hertz))[0, 1] > 0.99  # so cited times are not shifted
    return hertz


def draft(stem="Who laughs?", right="O1", wrong=("O2", "Both", "Nobody"), **changes):
    usual = {"type": "Speaker distinction", "difficulty": "easy"}
    return usual | {"stem": stem, "right": right, "wrong": list(wrong)} | changes


def listener(asked):
    return {
        "questions": [draft(f"The pitch at {asked.inputs['near_second']}s?", str(heard(asked)))]
    }


@pytest.fixture
def subjects(tmp_path):
    for hertz in (200, 300, 400):
        write_flac(tmp_path / f"{hertz}.flac", hum(hertz))
    return subjects_in(tmp_path)


@pytest.fixture
def server():
    with ScriptedServer(listener) as running:
        yield running


@pytest.fixture
def generator(server, tmp_path):
    def make(track=None, **changes):
        params = LlmGeneratorParams(**{"llm": server.params(), "cost": PRICES} | changes)
        return LlmGenerator(params, tmp_path / "cache", track)

    return make


def test_each_question_is_about_its_own_recording(server, generator, subjects):
    questions = generator().generate(subjects).questions
    assert len({question.key for question in questions}) == 6
    for question in questions:
        assert question.options[question.answer] == question.recording
        assert (question.language, question.category) == ("de", "Acoustic")
        assert (question.subtype, question.difficulty) == ("speaker distinction", "Easy")
        assert question.origin == ("llm:scripted",)
    for asked in server.asked:
        assert asked.inputs["language"] == "de"
        assert sum(kind["questions"] for kind in asked.inputs["types"]) == 18


def test_only_new_samples_and_changed_audio_are_asked_for(server, generator, subjects, tmp_path):
    assert generator().generate(subjects) == generator().generate(subjects)
    assert len(server.asked) == 6
    write_flac(tmp_path / "200.flac", hum(250))
    generator(samples=3).generate(subjects)
    assert sorted(map(heard, server.asked[6:])) == [250, 250, 250, 300, 400]


def test_bad_and_repeated_questions_are_dropped_and_counted(server, generator, subjects):
    good = [draft("Who laughs at [1.5, 3.9]?"), draft("Who laughs at [1.5, 3.8]?")]
    bad = {
        "duplicate": draft("who  laughs at (1.5-3.9)"),
        "empty_text": draft(" "),
        "option_count": draft(wrong=[]),
        "same_options": draft(wrong=["o1.", "O2"]),
        "lettered_options": draft(right="A. Yes", wrong=["B. No"]),
        "broken_option": draft(right="Yes\nB. No"),
        "unknown_type": draft(type="trivia"),
        "time_outside_recording": draft(wrong=["At 9.5s"]),
        "time_not_in_seconds": draft("Who laughs at 0:02?"),
    }
    server.script = lambda asked: {"questions": [*good, *bad.values()]}
    generated = generator().generate(subjects[:1])
    assert [question.stem for question in generated.questions] == [one["stem"] for one in good]
    assert generated.dropped == dict.fromkeys(bad, 2) | {"duplicate": 4}


def test_the_right_option_takes_every_place(server, generator, subjects):
    server.script = lambda asked: {"questions": [draft(f"Q{n}?") for n in range(100)]}
    places = Counter(q.answer for q in generator(samples=1).generate(subjects).questions)
    assert all(55 < places[place] < 95 for place in range(4))


@pytest.mark.parametrize("bad", [{"questions": [draft(wrong=[])]}, Reply("", "content_filter")])
def test_a_recording_without_questions_fails_unless_allowed(server, generator, subjects, bad):
    server.script = lambda asked: bad if heard(asked) == 300 else listener(asked)
    with pytest.raises(InputError, match="300 sample 0"):
        generator(samples=1).generate(subjects)
    generated = generator(samples=1, max_failed_share=0.4).generate(subjects)
    assert [question.recording for question in generated.questions] == ["200", "400"]
    assert generated.dropped == {"call_failed": 18}


def test_the_estimate_prices_the_audio_of_uncached_calls(server, generator, subjects):
    cost = {"cap": 500, "input_per_million": 0, "audio_per_million": 1e6, "output_per_million": 0}
    with pytest.raises(InputError, match="the cap is 500"):
        generator(cost=cost).generate(subjects)
    assert server.asked == []
    generator().generate(subjects[:2])
    estimate = generator(cost=cost).estimate(subjects)
    assert (estimate.calls, estimate.cached, estimate.cost) == (2, 4, 2 * SECONDS * 32)


def test_recordings_that_cannot_be_sent_are_named_first(server, generator, subjects, tmp_path):
    with pytest.raises(InputError, match="longer: 200, 300, 400"):
        generator(max_request_mb=0.02).generate(subjects)
    (tmp_path / "400.flac").write_text("not sound")
    with pytest.raises(InputError, match=r"400\.flac"):
        generator().generate(subjects)
    assert server.asked == []


def test_traces_hold_no_audio(generator, subjects, tmp_path, monkeypatch):
    monkeypatch.setenv("DVC_ROOT", str(tmp_path))
    generator("qa", samples=1).generate(subjects[:1])
    client = connect()
    (trace,) = client.search_traces(locations=[experiment_id(client, "qa")])
    assert trace.data.spans[0].get_attribute("audio_seconds") == SECONDS
    assert len(trace.to_json()) < 10_000  # the audio alone has 21,000 characters


def generate_in(folder, settings):
    params = LlmGeneratorParams.model_validate_json(settings)
    return LlmGenerator(params, Path(folder, "cache")).generate(subjects_in(folder))


def test_a_run_killed_half_way_repeats_no_finished_call(server, generator, subjects, tmp_path):
    answered, stuck = [], threading.Semaphore(0)

    def first_sample_only(asked):
        if asked.inputs["near_second"] != 1:
            stuck.release()
            return HANG
        answered.append(asked)
        return listener(asked)

    server.script = first_sample_only
    settings = generator(llm=server.params(concurrency=3)).params.model_dump_json()
    code = "import sys, tests.qa.test_llm_generator as t; t.generate_in(*sys.argv[1:])"
    command = [sys.executable, "-c", code, tmp_path, settings]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2]) as process:
        try:  # once all three threads are stuck, each has finished what it was answered
            assert all(stuck.acquire(timeout=120) for _ in range(3))
        finally:
            process.kill()
    assert len(answered) == 3

    server.script = listener
    assert len(generate_in(tmp_path, settings).questions) == 6
    assert [asked.inputs["near_second"] for asked in server.asked[6:]] == [3, 3, 3]
