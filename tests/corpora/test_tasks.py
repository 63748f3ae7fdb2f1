import os
import signal
from dataclasses import dataclass

import pytest

from manyvoices.core.errors import InputError
from manyvoices.core.kept import Kept
from manyvoices.corpora import tasks


@dataclass(frozen=True)
class Done:
    name: str

    def is_intact(self, folder):
        return True


def work_or_die(task):
    if task.id == "huge":
        os.kill(os.getpid(), signal.SIGKILL)
    return Done(task.id)


def test_a_worker_that_is_killed_names_its_recording_and_the_rest_finish(tmp_path):
    names = ["a", "huge", "b", "c", "d"]
    all_ = [tasks.Task(name, 600, name, None) for name in names]
    with pytest.raises(InputError, match=r"1 of 5:\n  huge \(600 s\): its process died"):
        tasks.run_tasks(Kept(tmp_path, None, Done), all_, work_or_die, "Working")
    kept = Kept(tmp_path, None, Done)
    assert [kept[name].name for name in names if name in kept] == ["a", "b", "c", "d"]
