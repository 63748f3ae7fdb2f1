from manyvoices.stages.schema import Profile
from manyvoices.stages.subset import cut_down
from tests.support import resolved


def test_a_subset_cuts_data_steps_and_mixtures_and_nothing_else():
    paper = resolved("paper")
    assert cut_down(paper) == paper
    whole, cut = (Profile(**cut_down(paper | {"subset": share})) for share in (None, 0.01))
    assert paper == resolved("paper")

    shares = {name: source.subset for name, source in cut.mcorec.datasets.items()}
    assert shares == dict.fromkeys(shares, 0.01) | {"lrs3": None, "ami": None}  # cut when cropped
    assert {x.subset for x in (*cut.mcorec.crops.values(), *cut.mlcslm.datasets.values())} == {0.01}
    encoder = cut.mcorec.schedules["encoder"]
    assert (encoder.steps, encoder.warmup_steps, encoder.select_every) == (800, 100, 10)
    assert encoder.batch_seconds == whole.mcorec.schedules["encoder"].batch_seconds
    sets = cut.mcorec.sets
    assert sets["mixtures"].parts["mixtures"].mixtures.counts == {2: 1000, 3: 1000, 4: 1000}
    assert sets["meetings"].parts["meetings"].overlays.hours == 1.5
    assert (cut.longform, cut.qa) == (whole.longform, whole.qa)  # they count epochs


def test_an_entry_with_two_names_is_cut_once():
    tree = resolved("demo") | {"subset": 0.5}
    tree["mcorec"]["schedules"]["again"] = tree["mcorec"]["schedules"]["encoder"]
    assert cut_down(tree)["mcorec"]["schedules"]["again"]["steps"] == 450
