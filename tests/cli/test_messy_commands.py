"""The commands that need no model, on files as people have them."""

import json
import shutil
import zipfile

import pytest
from typer.testing import CliRunner

from manyvoices.cli import app
from manyvoices.core.errors import InputError
from manyvoices.formats import submissions
from tests.messy import STORED, decomposed, files_in, fingerprint

ASKED = {"path": "dev/café.wav", "question_stem": "Who?", "options": ["I", "You"], "answer": "B"}
TEXTS = {
    f"labels/{decomposed('café')}.txt": "0.5\t2\tO1\tgood morning all\n3\t4\tO2\thello\n",
    "hyp.stm": "café 1 A 0.5 2 good evening all\ncafé 1 B 3 4 hello\n",
    "hyp.rttm": "SPEAKER café 1 0.5 1.5 <NA> <NA> A <NA> <NA>\nSPEAKER café 1 3 1 <NA> <NA> B\n",
    "questions.jsonl": f"{json.dumps(ASKED)}\n" * 2,
    "answers.txt": "café Q001 B\ncafé Q002 A\n",
}
COMMANDS = {  # with the files that each is given
    "score mcorec": ["dev", "answers"],
    "score tcpmer": ["labels", "hyp.stm"],
    "score qa": ["questions.jsonl", "answers.txt"],
    "audit --only scores": ["dev"],
    "group --method overlap": ["dev"],
}


@pytest.fixture(scope="module")
def clean(tmp_path_factory, split):
    folder = tmp_path_factory.mktemp("files")
    for recording in shutil.copytree(split, folder / "dev").iterdir():
        shutil.copytree(recording / "labels", folder / "answers" / recording.name)
    (folder / "answers/session_1/spk_0.vtt").write_text("WEBVTT\n")
    (folder / "labels").mkdir()
    for name, text in TEXTS.items():
        (folder / name).write_text(text, "utf-8")
    return folder


def run(command, *paths):
    arguments = [*command.split(), *map(str, paths), "--json"]
    result = json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)
    result.pop("split", None)
    return result


def zipped(path, answers, *prefixes, more=()):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in files_in(answers):
            for prefix in prefixes:
                archive.writestr(f"{prefix}{file.relative_to(answers)}", file.read_bytes())
        for name in more:
            archive.writestr(name, "WEBVTT\n")
    return path


@pytest.mark.parametrize("state", STORED)
def test_the_state_of_the_files_changes_no_result_and_nothing_is_written(clean, tmp_path, state):
    messy = STORED[state](clean, tmp_path)
    before = fingerprint(tmp_path), fingerprint(clean)
    entries = {entry.name.lower(): entry for entry in messy.iterdir()}
    for command, names in COMMANDS.items():
        expected = run(command, *(clean / name for name in names))
        assert run(command, *map(entries.get, names)) == expected, command
    assert (fingerprint(tmp_path), fingerprint(clean)) == before


@pytest.mark.parametrize(
    ("prefixes", "inner"),
    [
        ([""], ""),
        (["answers/", "__MACOSX/answers/"], ""),
        (["ours/dev/", "ours/eval/"], ""),
        (["all/ours/dev/"], ""),
        (["ours/dev/", "theirs/dev/"], "ours"),
    ],
)
def test_a_zip_scores_as_its_folder_does(clean, tmp_path, prefixes, inner):
    expected = run("score mcorec", clean / "dev", clean / "answers")
    assert expected["wer"] == 1 / 8
    archive = zipped(tmp_path / "a.ZIP", clean / "answers", *prefixes)
    assert run("score mcorec", clean / "dev", archive / inner) == expected
    assert list(tmp_path.iterdir()) == [archive]


@pytest.mark.parametrize(
    ("prefixes", "more", "cause"),
    [
        (["a/dev/", "b/dev/"], [], r"several sets of answers: .*a\.zip/a/dev, .*a\.zip/b/dev"),
        ([""], ["../../up.vtt"], r"names \.\./\.\./up\.vtt, outside"),
        ([""], ["{folder}/up.vtt"], "outside"),
        ([""], ["./session_0/spk_0.vtt"], r"spk_0\.vtt twice"),
        ([""], ["session_0/spk_0.VTT"], "Keep only one"),
        (
            [],
            ["session_0/a.vtt", "session_1/a.vtt"],
            r"(?s)session_0 lacks.*a\.zip/session_1 lacks",
        ),
        ([], [], "has none of the recordings"),
    ],
)
def test_a_bad_zip_is_named_and_nothing_leaves_it(
    clean, tmp_path, monkeypatch, prefixes, more, cause
):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    names = [name.format(folder=tmp_path) for name in more]
    archive = zipped(tmp_path / "a.zip", clean / "answers", *prefixes, more=names)
    with pytest.raises(InputError, match=cause) as raised:
        run("score mcorec", clean / "dev", archive)
    assert str(archive) in str(raised.value)
    assert list(tmp_path.iterdir()) == [archive]


def test_a_zip_that_is_too_large_or_cut_off_is_refused(clean, tmp_path, monkeypatch):
    archive = zipped(tmp_path / "a.zip", clean / "answers", "")
    monkeypatch.setattr(submissions, "MAX_TEXT_BYTES", 100)
    with pytest.raises(InputError, match=r"a\.zip unpacks to more than the limit"):
        run("score mcorec", clean / "dev", archive)
    archive.write_bytes(archive.read_bytes()[:500])
    with pytest.raises(InputError, match=r"Cannot unzip .*a\.zip"):
        run("score mcorec", clean / "dev", archive)


def test_a_reference_without_words_is_refused(clean, own_split):
    for file in own_split.glob("*/labels/*.vtt"):
        file.write_text("WEBVTT\n")
    with pytest.raises(InputError, match="dev has no words"):
        run("score mcorec", own_split, clean / "answers")


def test_a_hypothesis_that_runs_past_the_end_is_named(clean, tmp_path, caplog):
    (hypothesis := tmp_path / "hyp.stm").write_text("café 1 A 500 2000 good morning\n", "utf-8")
    run("score tcpmer", clean / "labels", hypothesis)
    assert "hyp.stm: café goes on until 2000 s, but its reference ends at 4 s" in caplog.text
    hypothesis.write_text("café 1 A 8000 32000 good morning\n", "utf-8")
    with pytest.raises(InputError, match=r"hyp\.stm: café has 32000 s"):
        run("score tcpmer", clean / "labels", hypothesis)
    answers = shutil.copytree(clean / "answers", tmp_path / "answers")
    (answers / "session_0/spk_0.vtt").write_text("WEBVTT\n\n05:00.000 --> 05:01.000\nlate\n")
    run("score mcorec", clean / "dev", answers)
    assert "session_0 goes on until 301 s" in caplog.text


def test_words_that_only_look_equal_are_explained(clean, tmp_path, caplog):
    (hypothesis := tmp_path / "hyp.stm").write_text(decomposed("café 1 A 0 2 olé\n"), "utf-8")
    run("score tcpmer", clean / "labels", hypothesis)
    assert "hyp.stm: the text of café is not in Unicode's form NFC" in caplog.text


def test_rttm_is_scored_and_grouped_by_its_times(clean, caplog):
    assert run("score tcpmer", clean / "labels", clean / "hyp.rttm")["der"] == 0
    assert "times but no words" in caplog.text
    turns, words = (run("group --method overlap", clean / name) for name in ("hyp.rttm", "hyp.stm"))
    assert turns == words == {"café": {"A": 0, "B": 0}}
