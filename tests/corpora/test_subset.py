import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from manyvoices.core.errors import InputError
from manyvoices.core.types import Recording
from manyvoices.core.varieties import VARIETIES, variety_of
from manyvoices.corpora.dataset import MANIFEST, SourceParams
from manyvoices.corpora.subset import subset_of, write_left_out
from manyvoices.formats.manifest import write_manifest
from manyvoices.quality.audit.params import CleanParams
from manyvoices.quality.cleaning import clean
from tests.support import prepared, write_split

SHARES = st.floats(0.001, 1)


@given(st.integers(1, 200), st.integers(0, 4), SHARES, SHARES)
def test_subsets_are_nested_large_enough_and_keep_every_variety(count, varieties, one, other):
    prefixes = [*VARIETIES[:varieties], "own"]
    ids = [f"{prefixes[n % len(prefixes)]}_{n}" for n in range(count)]
    small, large = (subset_of(ids, share) for share in sorted((one, other)))
    present = set(map(variety_of, ids)) - {None}
    assert small <= large <= set(ids)
    assert set(map(variety_of, small)) >= present
    wanted = math.ceil(round(min(one, other) * count, 9))
    assert len(small) == min(max(wanted, 2, len(present)), count)
    assert subset_of(ids[::-1], min(one, other)) == small


def test_a_tenth_of_thirty_is_three():
    assert len(subset_of([str(n) for n in range(30)], 0.1)) == 3


@pytest.mark.parametrize("subset", [0, 1.5, float("nan")])
def test_a_share_outside_the_range_is_refused(subset):
    with pytest.raises(ValidationError):
        SourceParams(reader="mcorec", path=".", subset=subset)


def test_exclude_may_name_what_the_source_s_own_subset_left_out(tmp_path):
    write_manifest(tmp_path / MANIFEST, (Recording(name, 1, (), ()) for name in "ab"))
    write_left_out(tmp_path, {"c"})
    selection = SourceParams(reader="manifest", path=tmp_path, exclude=["a", "c"]).select()
    assert ([one.id for one in selection.recordings], selection.left_out) == (["b"], {"c"})
    with pytest.raises(InputError, match="exclude names d"):
        SourceParams(reader="manifest", path=tmp_path, exclude=["d"]).read()


def test_known_bad_may_name_what_the_subset_left_out_but_not_a_stranger(tmp_path, caplog):
    dataset = prepared(tmp_path / "train", write_split(tmp_path / "raw", [0, 1, 2]), subset=0.1)
    assert "subset 0.1 keeps 2 of 3 recordings" in caplog.text
    (gone,) = {f"session_{n}" for n in range(3)} - {one.id for one in dataset.recordings}
    clean(tmp_path / "clean", dataset, CleanParams(dataset="train", known_bad=[(gone, "spk_0")]))
    with pytest.raises(InputError, match="known_bad names session_9"):
        clean(tmp_path / "x", dataset, CleanParams(dataset="train", known_bad=[("session_9", "a")]))
