import json
import shutil
import sys

import pytest

from manyvoices.core.files import digest_of_files
from manyvoices.simulation.faults import FaultParams, plant_faults
from tests.support import run, write_split


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    split = write_split(tmp_path_factory.mktemp("faulty"), [0], seconds=30)
    faults = plant_faults(split, FaultParams(swaps_within=1), seed=0)
    return split, [[fault.recording, fault.speaker] for fault in faults]


def test_json_names_the_swapped_without_torch_and_changes_no_file(faulty):
    split, swapped = faulty
    files = sorted(path for path in split.rglob("*") if path.is_file())
    before = digest_of_files(*files)
    done = run(sys.executable, "-X", "importtime", "-m", "manyvoices", "audit", split, "--json")
    assert json.loads(done.stdout)["mismatched"] == swapped
    assert "torch" not in {line.split()[-1] for line in done.stderr.splitlines() if line.strip()}
    assert digest_of_files(*files) == before


@pytest.mark.parametrize(
    ("lost", "left"), [("*_asd.json", "lip motion"), ("*_lip.av.mp4", "scores")]
)
def test_either_kind_of_file_is_enough(faulty, tmp_path, lost, left):
    split = shutil.copytree(faulty[0], tmp_path / "dev", ignore=shutil.ignore_patterns(lost))
    done = run("manyvoices", "audit", split)
    summary, *rows = done.stdout.splitlines()
    assert "2 mismatched" in summary
    assert [row.split()[:3] for row in rows[:2]] == [[*who, "repair"] for who in faulty[1]]
    assert left in rows[0]
    assert "does without" in done.stderr


def test_only_scores_never_decodes_a_damaged_video_that_otherwise_is_an_error(faulty, tmp_path):
    split = shutil.copytree(faulty[0], tmp_path / "dev")
    damaged = next(split.rglob("track_00_lip.av.mp4"))
    damaged.write_bytes(b"not a video")
    done = run("manyvoices", "audit", split, "--only", "scores", "--json")
    assert json.loads(done.stdout)["mismatched"] == faulty[1]
    assert (
        f"error: Cannot decode {damaged}" in run("manyvoices", "audit", split, check=False).stderr
    )


def test_an_unlabelled_split_is_refused(faulty, tmp_path):
    split = shutil.copytree(faulty[0], tmp_path / "eval", ignore=shutil.ignore_patterns("labels"))
    done = run("manyvoices", "audit", split, check=False)
    assert done.returncode == 1
    assert "Give a labelled split" in done.stderr
