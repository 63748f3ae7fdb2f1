"""Ranks that no launcher watches over, as on separate nodes."""

import sys

import pytest

from tests.tracking.server import free_port
from tests.training.launching import started

RANK = """
import os, sys, types, pathlib
from manyvoices.core.kept import Kept
from manyvoices.stages.each import each

def work(item):
    if item.id == sys.argv[1]:
        os.kill(os.getpid(), 9)
    if item.id == sys.argv[2]:
        raise MemoryError
    print("did", item.id, flush=True)
    return item.duration

items = [types.SimpleNamespace(id=name, duration=9 - n) for n, name in enumerate("abcdef")]
each(Kept(pathlib.Path("state"), "key", int), items, work, "Work")
"""


def two_ranks(folder, killed, oversized):
    (folder / "log").write_text("")
    env = {"TORCHELASTIC_RUN_ID": "0", "WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "1"}
    env |= {"LOCAL_RANK": "0", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port())}
    command = (sys.executable, "-c", RANK, killed, oversized)
    with (
        started(*command, cwd=folder, env=env | {"RANK": "0"}) as first,
        started(*command, cwd=folder, env=env | {"RANK": "1"}) as second,
    ):
        assert all([first.wait(600), second.wait(600)])
    log = (folder / "log").read_text()
    return log, [name for name in "abcdef" if f"did {name}" in log]


@pytest.mark.slow
def test_a_killed_rank_hangs_no_other_and_loses_only_what_it_was_doing(tmp_path):
    log, done = two_ranks(tmp_path, killed="c", oversized="")
    assert "Rank 0 lost touch" in log
    assert done == list("abde")
    log, done = two_ranks(tmp_path, killed="", oversized="f")
    assert log.count("failed for 1 of 6:") == 2
    assert "f (4 s): out of memory" in log
    assert done == ["c"]
