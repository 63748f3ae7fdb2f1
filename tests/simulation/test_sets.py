import json

import pytest
from numpy.random import default_rng
from pydantic import ValidationError

from manyvoices.avasr.examples import Mixtures, Overlays, Windows, examples_of
from manyvoices.core.errors import InputError
from manyvoices.corpora.dataset import Dataset
from manyvoices.quality.lineage import Lineage
from manyvoices.simulation.sets import PartParams, SetParams, TrainingSet, write_set
from tests.simulation.material import mixing, overlaying

PARTS = {
    "plain": PartParams(datasets=["clips", "meetings"], window_seconds=4),
    "short": PartParams(datasets=["clips"], mixtures=mixing()),
    "long": PartParams(datasets=["meetings"], overlays=overlaying(), window_seconds=4),
}


def written(folder, data, parts=PARTS, seed=0, **more):
    folder.mkdir(exist_ok=True)
    write_set(folder, SetParams(parts=parts, **more), data, seed)
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_set_of_all_three_kinds_gives_examples_and_names_its_data(data, tmp_path):
    written(tmp_path, data, select_on="dev")
    parts = examples_of(TrainingSet(tmp_path, data))
    assert [type(part) for part in parts] == [Windows, Mixtures, Overlays]
    for part in parts:
        example = part.draw(len(part.seconds) - 1, default_rng(0))
        assert example.audio().shape == (example.frames * 640,)
        assert example.mouth().shape == (example.frames, 16, 16)
    digests = {name: Dataset(data / name).summary.digest for name in ("clips", "meetings")}
    assert Lineage.read(tmp_path).datasets == digests


def test_only_the_recipes_depend_on_the_seed(data, tmp_path):
    one, again, other = (written(tmp_path / str(n), data, seed=n // 2) for n in range(3))
    assert one == again
    assert {name for name in one if one[name] != other[name]} == {"short.npy", "long.npy"}


@pytest.mark.parametrize("kind", PARTS)
def test_a_set_refuses_a_dev_dataset(data, tmp_path, kind):
    part = PARTS[kind].model_copy(update={"datasets": [*PARTS[kind].datasets, "dev"]})
    with pytest.raises(InputError, match="dev has the role dev, so it may not be trained on"):
        written(tmp_path, data, {kind: part})
    assert not list(tmp_path.iterdir())


def test_a_stored_set_may_leave_out_unused_keys_but_not_be_of_a_later_format(data, tmp_path):
    stored = json.loads(written(tmp_path, data, {"short": PARTS["short"]})["set.json"])
    del stored["params"]["parts"]["short"]["overlays"]
    (tmp_path / "set.json").write_text(json.dumps(stored))
    assert TrainingSet(tmp_path, data).params.parts == {"short": PARTS["short"]}
    (tmp_path / "set.json").write_text(json.dumps(stored | {"format": 99}))
    with pytest.raises(InputError, match="has format 99"):
        TrainingSet(tmp_path, data)


def test_a_part_is_of_one_kind():
    with pytest.raises(ValidationError, match="mixtures or overlays"):
        PartParams(datasets=["clips"], mixtures=mixing(), overlays=overlaying())
