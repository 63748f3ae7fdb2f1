import json
import sys
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from manyvoices.cli import app
from manyvoices.core.errors import InputError
from manyvoices.core.types import Hypothesis
from manyvoices.formats.mcorec import CONVERSATIONS, write_answers
from manyvoices.formats.seglst import write_seglst
from manyvoices.formats.stm import write_stm
from manyvoices.formats.subtitles import write_voiced_vtt
from manyvoices.grouping.inputs import read_labelled, read_recordings
from tests.grouping.rooms import blocks, room, truth_of
from tests.llm.server import MODEL, ScriptedServer
from tests.support import run

ROOMS = [room([2, 2], 1, 60), room([3, 2], 2, 60)]
TRUTH = {one.id: truth_of(one) for one in ROOMS}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    transcripts = {one.id: one.transcript for one in ROOMS}
    write_seglst(tmp_path / "rooms.json", transcripts)
    write_stm(tmp_path / "rooms.stm", transcripts)
    (tmp_path / "truth.json").write_text(json.dumps(TRUTH))
    for one in ROOMS:
        answers = Hypothesis(one.transcript, truth_of(one))
        write_answers(tmp_path / "answers" / one.id, answers)
        write_answers(tmp_path / "split" / one.id / "labels", answers)


def command(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False).stdout


def is_right(printed):
    found = json.loads(printed)
    return found and all(blocks(found[name]) == blocks(TRUTH[name]) for name in found)


def test_the_default_needs_no_training_and_loads_nothing_heavy():
    done = run(
        sys.executable, "-X", "importtime", "-m", "manyvoices", "group", "rooms.json", "--json"
    )
    assert is_right(done.stdout)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"torch", "transformers", "dspy", "mlflow", "scipy"}


@pytest.mark.parametrize(
    "path",
    ["rooms.stm", "answers", "answers/room_1", "split", "split/room_2", "split/room_2/labels"],
)
def test_every_form_of_input_gives_the_same_groups(path):
    assert is_right(command(f"group {path} --embeddings none --json"))


def test_a_silent_speaker_has_a_conversation(tmp_path):
    (tmp_path / "answers/room_1/quiet.VTT").write_text("WEBVTT\n")
    assert "quiet" in command("group answers --embeddings none")
    with (tmp_path / "rooms.stm").open("a") as file:
        file.write("room_1 1 quiet 0 600\n")
    from_stm, from_vtts = (read_recordings(tmp_path / n)[0] for n in ("rooms.stm", "answers"))
    assert from_stm.speakers == from_vtts.speakers
    assert set(from_stm.transcript) == set(ROOMS[0].transcript)


def test_an_llm_is_called_only_when_named_and_can_be_fitted():
    with ScriptedServer() as server:
        llm = f"--llm {MODEL} --api-base {server.url} --embeddings none"
        assert is_right(command(f"group rooms.json --json {llm}"))
        assert len(server.asked) == 4 + 6 + 5 + 10
        assert is_right(command(f"group rooms.json --json --method joint --max-tokens 9000 {llm}"))
        assert server.asked[-1].body["max_tokens"] == 9000
        with pytest.raises(InputError, match="no weight for an LLM"):
            command(f"group rooms.json --method fused {llm}")
        command(f"fit-groups split -o own.json {llm}")
        assert is_right(command(f"group rooms.json --json --coefficients own.json {llm}"))
        with pytest.raises(InputError, match="was fitted with an LLM"):
            command("group rooms.json --coefficients own.json")


def test_refitted_coefficients_are_the_same_from_either_form_and_are_used(tmp_path):
    command("fit-groups split -o first.json")
    command("fit-groups rooms.json --truth truth.json -o second.json")
    first, second = (json.loads((tmp_path / f).read_text()) for f in ("first.json", "second.json"))
    for name in ("pairwise", "hybrid", "fused"):
        assert is_right(
            command(f"group rooms.json --json --coefficients first.json --method {name}")
        )
    weights = first["groupings"]["fused"]["weights"]
    assert weights == pytest.approx(second["groupings"]["fused"]["weights"], abs=0.05)
    weights["bias"] = 1000
    (tmp_path / "first.json").write_text(json.dumps(first))
    found = json.loads(command("group rooms.json --json --coefficients first.json"))
    assert set(found["room_2"].values()) == {0}


def test_one_recordings_truth_may_be_its_own_cluster_file(tmp_path):
    write_stm(tmp_path / "one.stm", {"any": ROOMS[0].transcript})
    [found] = read_labelled(tmp_path / "one.stm", tmp_path / "answers/room_1" / CONVERSATIONS)
    assert blocks(truth_of(found)) == blocks(TRUTH["room_1"])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("group absent.stm", "Cannot read absent.stm"),
        ("group empty", "holds no transcript"),
        ("group answers/room_1/spk_0.vtt", "Give the folder"),
        ("group voiced", "holds several speakers"),
        ("group rooms.json --method overlap --coefficients own.json", "no effect on overlap"),
        ("group rooms.json --multilingual", "Name one"),
        ("group long.json", "the limits are 14400 s"),
        ("group rooms.json --method joint", "Name an LLM"),
        ("group rooms.json --llm qwen", "no default endpoint"),
        ("group rooms.json --min-similarity 0.5", "no effect on fused"),
        ("group rooms.json --size-prior 0,1", "size_prior.0: Input should be greater than 0"),
        ("group rooms.json --embeddings empty", "has no tokenizer.json"),
        ("group rooms.json --coefficients newer.json", "Upgrade manyvoices"),
        ("fit-groups rooms.json -o new.json", "--truth"),
        ("fit-groups rooms.json -o new.json --truth partial.json", "no conversation for spk_0"),
        ("fit-groups alone.stm -o new.json --truth truth.json", "two people who speak"),
        ("fit-groups split -o truth.json", "exists"),
    ],
)
def test_faults_name_their_cause(tmp_path, line, message):
    (tmp_path / "empty").mkdir()
    write_voiced_vtt(tmp_path / "voiced/room.vtt", ROOMS[0].transcript)
    (tmp_path / "alone.stm").write_text("room_1 1 spk_0 0 1 Hello")
    (tmp_path / "newer.json").write_text('{"format": 2}')
    (tmp_path / "partial.json").write_text(json.dumps({"room_1": TRUTH["room_1"]}))
    write_seglst(tmp_path / "long.json", {"ms": (replace(ROOMS[0].transcript[0], end=360_000),)})
    with pytest.raises(InputError, match=message):
        command(line)
