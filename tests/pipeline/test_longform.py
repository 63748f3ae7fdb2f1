"""The longform track of the `smoke` profile, on the real VibeVoice class."""

import json

import pytest

from manyvoices.formats.seglst import read_seglst
from tests.pipeline.smoke import CONVERSATIONS_DEV as DEV
from tests.pipeline.smoke import predicted, store
from tests.support import run

pytestmark = pytest.mark.xdist_group("smoke")


def test_the_averaged_candidate_gives_the_pipelines_segments_and_score(project):
    client, _ = store(project, "longform")
    candidate = client.get_model_version_by_alias("longform", "candidate")
    logged = client.get_run(candidate.run_id).data
    assert logged.params["model"] == "lora-crop/ema"
    assert logged.params["base.kind"] == "vibevoice"

    answers = project / "outputs/smoke/longform/results/lora-crop-ema/dev"
    [seglst], [stm] = answers.glob("*.json"), answers.glob("*.stm")
    rows = predicted(project, "longform", {"path": [str(project / DEV)]})
    assert rows
    assert sorted(tuple(row.values()) for row in rows) == sorted(
        (name, segment.speaker, segment.start, segment.end, segment.text)
        for name, transcript in read_seglst(seglst).items()
        for segment in transcript
    )
    scored = json.loads(
        run("manyvoices", "score", "tcpmer", DEV, stm, "--json", cwd=project).stdout
    )
    assert scored["tcpmer"] == logged.metrics["tcpmer"]
