"""The docs' `sh` blocks, run as typed on `smoke`. `console` blocks need more than a test has."""

import json
import re
import shutil

import pytest

from manyvoices.corpora import mcorec
from manyvoices.formats.seglst import write_seglst
from manyvoices.formats.stm import write_stm
from tests.pipeline.smoke import CONVERSATIONS_DEV
from tests.support import PROJECT, run

# These set up or wait for a browser, and have tests of their own.
ELSEWHERE = ("make ", "source ", "manyvoices ui")


def commands(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    lines = "".join(blocks).replace("outputs/demo", "outputs/smoke").splitlines()
    return [line for line in lines if not line.startswith(ELSEWHERE)]


def add_users_files(project):
    out = project / "outputs/smoke"
    sound, clip = min((project / CONVERSATIONS_DEV).rglob("*.wav")), min(out.rglob("00000.mp4"))
    for name, source in {
        "call.wav": sound,
        "interviews/first.wav": sound,
        "call.m4a": clip,
        "mouth.mp4": clip,
        "hyp.stm": out / "longform/results/lora-crop-ema/dev/hyp.stm",
        "eval.jsonl": out / "qa/questions/eval.jsonl",
    }.items():
        (project / name).parent.mkdir(exist_ok=True)
        shutil.copy(source, project / name)
    shutil.copytree(out / "conversations", project / "data/mlcslm")
    shutil.copytree(out / "corpus/mcorec/train", project / "data/mcorec/train")
    question = {"question_stem": "Who speaks first?", "options": ["A man", "A woman"]}
    (project / "questions.json").write_text(json.dumps([question]))

    recordings = mcorec.read(project / "data/mcorec/train")
    for write, name in ((write_stm, "talk.stm"), (write_seglst, "talk.json")):
        write(project / name, {one.id: one.transcript for one in recordings})
    groups = {one.id: {who.name: who.conversation for who in one.speakers} for one in recordings}
    (project / "groups.json").write_text(json.dumps(groups))


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [
        page
        for page in (PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md")))
        if commands(page)
    ],
    ids=lambda page: page.stem,
)
def test_a_pages_commands_run(own_project, page):
    add_users_files(own_project)
    run("bash", "-ex", "-o", "pipefail", "-c", "\n".join(commands(page)), cwd=own_project)
