import json
import re
import sys

import pytest

from tests.support import PROJECT, run

pytestmark = pytest.mark.slow

FINDINGS = """
import json
metrics = {row["ablation"]: row["metrics"] for row in manyvoices.compare()}
pooled = manyvoices.score_tcpmer(exported.folder, hypothesis).metrics["pooled"].value
print(json.dumps({
    "wer": [wer.value, metrics["system2"]["wer"]],
    "pooled": [pooled, best["metrics"]["pooled"]],
    "version": [int(provenance.version), int(decision.model.version)],
    "finished": [list(finished), list(manyvoices.group("outputs/api/answers"))],
}))
"""


def test_the_manuals_examples_give_the_pipelines_figures(own_project):
    examples = re.findall(r"```python\n(.*?)```", (PROJECT / "docs/api.md").read_text(), re.DOTALL)
    script = "".join(examples).replace("outputs/demo", "outputs/smoke") + FINDINGS
    found = json.loads(run(sys.executable, "-c", script, cwd=own_project).stdout.splitlines()[-1])
    for name, (ours, theirs) in found.items():
        assert ours == pytest.approx(theirs), name
