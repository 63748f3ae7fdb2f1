"""The qa track of the `smoke` profile, on the real Qwen classes."""

import json
from pathlib import Path

import pytest

from manyvoices.corpora import mlcslm
from manyvoices.formats.questions import read_questions
from manyvoices.qa.pool import Pool
from tests.pipeline.smoke import CONVERSATIONS_DEV as DEV
from tests.pipeline.smoke import predicted, store
from tests.support import run

pytestmark = pytest.mark.xdist_group("smoke")

QUESTIONS = "outputs/smoke/qa/questions/dev.jsonl"


def test_the_candidate_gives_the_pipelines_answers_and_score(project, tmp_path):
    lines = tmp_path / "answers.txt"
    run("manyvoices", "ask", DEV, QUESTIONS, "-o", lines, cwd=project)
    [written] = (project / "outputs/smoke/qa/results/tagged/dev").iterdir()
    assert lines.read_text() == written.read_text()

    questions = read_questions(project / QUESTIONS)
    paths = {one.id: str(Path(one.audio[0].path)) for one in mlcslm.read(project / DEV)}
    columns = {
        "path": [paths[one.recording] for one in questions],
        "question": [one.stem for one in questions],
        "options": [list(one.options) for one in questions],
    }
    letters = [row["letter"] for row in predicted(project, "qa", columns)]
    assert letters == [line.split()[2] for line in lines.read_text().splitlines()]

    client, _ = store(project, "qa")
    logged = client.get_run(client.get_model_version_by_alias("qa", "candidate").run_id).data
    scored = run("manyvoices", "score", "qa", QUESTIONS, lines, "--json", cwd=project)
    assert json.loads(scored.stdout)["accuracy"] == logged.metrics["accuracy"]


def test_the_run_shows_the_funnel(project):
    [tagged] = [one for one in store(project, "qa")[1] if one.info.run_name == "tagged"]
    pools = ("generated", "filtered", "matched")
    logged = [tagged.data.metrics[f"funnel/{pool}.questions"] for pool in pools]
    assert logged == [
        len(Pool.read(project / "outputs/smoke/qa/pools" / p).questions) for p in pools
    ]
    assert logged[1] <= logged[0] < logged[2]
