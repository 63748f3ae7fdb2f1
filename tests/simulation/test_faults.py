import shutil
from collections import Counter

import pytest

from manyvoices.core.errors import InputError
from manyvoices.corpora.mcorec import read_labels, recording_folders
from manyvoices.simulation.faults import FaultParams, plant_faults

ONE_OF_EACH = FaultParams(swaps_within=1, swaps_across=1, foreign=1)


def labels(split):
    return {
        (r.id, s.name): ([(c.start, c.end, c.text) for c in r.said_by(s.name)], s.conversation)
        for r in map(read_labels, recording_folders(split))
        for s in r.speakers
    }


def test_exactly_the_named_speakers_get_the_named_words(split, own_split):
    faults = plant_faults(own_split, ONE_OF_EACH, seed=0)
    assert Counter(f.kind for f in faults) == {"swap_within": 2, "swap_across": 2, "foreign": 1}
    assert all((f.recording == f.source[0]) == (f.kind == "swap_within") for f in faults)
    before, sources = labels(split), {(f.recording, f.speaker): f.source for f in faults}
    assert labels(own_split) == {
        who: (before[sources.get(who, who)][0], group) for who, (_, group) in before.items()
    }


def test_the_seed_decides(split, tmp_path):
    first, again, other = (
        plant_faults(shutil.copytree(split, tmp_path / name), ONE_OF_EACH, seed)
        for name, seed in (("a", 0), ("b", 0), ("c", 1))
    )
    assert first == again != other


def test_too_many_faults_are_refused_before_anything_is_written(split, own_split):
    with pytest.raises(InputError, match="too few labelled speakers"):
        plant_faults(own_split, FaultParams(swaps_within=5), seed=0)
    assert labels(own_split) == labels(split)
