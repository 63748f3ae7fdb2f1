"""A training stage without a model, which reports as real ones do and needs no torch.

`python staged.py RATE FOLLOW_SECONDS` stops after step 3, until a file named `go` appears.
"""

import sys
import time
from pathlib import Path

from manyvoices.core import journal
from manyvoices.core.params import ParamsFile
from manyvoices.stages.watching import watched
from manyvoices.tracking import watch
from manyvoices.training.history import Phase, write_history

PARAMS = """
profile: own
out: outputs
qa: {judge: {api_key_env: HOUSE, model: small}}
"""
CURVE = [(step, 1 / step) for step in range(1, 7)]


def phase(rate):
    return Phase("tune", {"rate": rate}, {"loss": CURVE})


def train(rate, halfway=lambda: None):
    with watched(ParamsFile(), "qa_train", ["tuned"]):
        journal.begin("tuned", f"key of {rate}", {"tune": {"rate": rate}})
        for step, loss in CURVE:
            journal.point("loss", step, loss)
            if step == 3:
                halfway()
        write_history(Path("outputs/qa/models/tuned"), [phase(rate)])


def wait_for_go():
    print("halfway", flush=True)
    while not Path("go").exists():
        time.sleep(0.05)


if __name__ == "__main__":
    watch.FOLLOW_SECONDS = float(sys.argv[2])
    train(float(sys.argv[1]), wait_for_go)
