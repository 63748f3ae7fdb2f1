import json
import shutil
from contextlib import chdir
from itertools import pairwise

import pytest
import yaml

from manyvoices.core.errors import InputError
from manyvoices.core.files import write_text
from manyvoices.core.params import ParamsFile
from manyvoices.corpora import mlcslm
from manyvoices.simulation.sets import TrainingSet
from manyvoices.stages import demo_conversations, mlcslm_validate, prepare

JOHN = {"en/en_US/john/medium/en_US-john-medium": 115}
SPLITS = {"train": [15, 20], "dev": [40, 50], "eval": [8, 9]}
CONVERSATIONS = {
    "voice_source": "rhasspy/piper-voices",
    "varieties": {"English/American": JOHN, "English/British": JOHN},
    "topics": 1,
    "takes": 1,
    "splits": {split: [{"count": 2, "seconds": seconds}] for split, seconds in SPLITS.items()},
    "level_spread_db": 6,
    "noise_db": [-30, -20],
    "unlabelled_share": 1,
}
DATASETS = {
    split: {"reader": "mlcslm", "path": f"out/talk/{split}", "role": split, "packed": False}
    for split in SPLITS
}
PARAMS = {
    "out": "out",
    "seed": 3,
    "leaks": {},
    "mlcslm": {
        "synthesise": {"talk": CONVERSATIONS},
        "datasets": DATASETS,
        "sets": {"all": {"datasets": ["train"]}},
    },
}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def check(folder):
    with chdir(folder):
        write_text(folder / "out/code/prepare", "")
        for split in SPLITS:
            prepare.run(ParamsFile(), "mlcslm", split)
        mlcslm_validate.run(ParamsFile(), "all")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("conversations")
    (folder / "params.yaml").write_text(yaml.safe_dump(PARAMS))
    with chdir(folder):
        demo_conversations.run(ParamsFile(), "talk")
    check(folder)
    return folder


@pytest.fixture
def own(built, tmp_path):
    return shutil.copytree(built, tmp_path / "copy")


def test_two_people_talk_without_simply_alternating(built):
    dev = mlcslm.read(built / "out/talk/dev")
    assert [one.id for one in dev] == ["English_American_1000_001", "English_British_1000_001"]
    assert all([speaker.name for speaker in one.speakers] == ["O1", "O2"] for one in dev)
    assert any(a.speaker == b.speaker for one in dev for a, b in pairwise(one.transcript))
    assert dev[0].transcript[0].start != dev[1].transcript[0].start


def test_the_labels_of_eval_lie_apart(built):
    evaluation = mlcslm.read(built / "out/talk/eval")
    assert [one.transcript for one in evaluation] == [None, None]
    assert list(mlcslm.read_labels(built / "out/talk/withheld")) == [one.id for one in evaluation]


def test_speech_without_a_label_is_measured_and_is_only_in_train(built):
    found = json.loads((built / "out/mlcslm/metrics/all.json").read_text())["unlabelled_speech"]
    assert len(found["train"]["worst"]) == 2
    assert found["train"]["seconds"] > 1
    assert found["dev"]["speech_seconds"] > 40
    assert found["dev"]["seconds"] == 0


def test_the_set_holds_train_and_does_not_change_with_dev(own):
    root = own / "out/mlcslm"
    assert len(TrainingSet(root / "sets/all", root / "data").recordings("recordings")) == 2
    before = contents(root / "sets")
    shutil.rmtree(own / "out/talk/dev/data/English/British")
    check(own)
    assert contents(root / "sets") == before


def test_dev_in_train_leaves_no_set(own):
    shutil.rmtree(own / "out/mlcslm/sets")
    shutil.copytree(own / "out/talk/dev/data/English/British", own / "out/talk/train/data/German")
    with pytest.raises(InputError, match="train/German_1000_001 has the very sound of dev/"):
        check(own)
    assert not (own / "out/mlcslm/sets").exists()


@pytest.mark.slow
def test_the_same_seed_gives_the_same_bytes(own):
    before = contents(own / "out/talk")
    with chdir(own):
        demo_conversations.run(ParamsFile(), "talk")
    assert contents(own / "out/talk") == before
