import pytest
import torch

from manyvoices.avasr.config import FusionConfig
from manyvoices.core.types import Recording, Span, Speaker
from manyvoices.report.depths import depth_view
from manyvoices.report.probe import WINDOW_FRAMES, WINDOWS, measure, sample
from tests.support import prepared, tiny_model


@pytest.fixture(scope="module")
def dev(split, tmp_path_factory):
    return prepared(tmp_path_factory.mktemp("data") / "dev", split, role="dev")


@pytest.mark.parametrize("variant", ["gate", "released-gate"])
def test_a_gate_that_ignores_its_input_measures_as_its_bias(dev, variant):
    model = tiny_model(variant)
    with torch.no_grad():
        for fusion, share in zip(model.fusions, (0.1, 0.7), strict=True):
            fusion.combine.net[-1].weight.zero_()
            fusion.combine.net[-1].bias.fill_(torch.tensor(1 - share).logit())
            fusion.state_logits.copy_(torch.tensor([share, 0.2, 0.8 - share]).log())
    for depth, share in zip(measure(model, dev).depths, (0.1, 0.7), strict=True):
        figures = (depth.mean, depth.low, depth.high, depth.talking, depth.silent, depth.from_bias)
        assert figures == pytest.approx([share] * 6, abs=1e-5)
        assert depth.layer_weights == pytest.approx([share, 0.2, 0.8 - share], abs=1e-5)


def test_a_gate_is_measured_on_the_data_and_not_read_from_its_bias(dev):
    model, opened = tiny_model(), []
    gate = model.fusions[1].combine
    # What the gate did to its two inputs gives g away: fused = g * audio + (1 - g) * video.
    gate.register_forward_hook(
        lambda _, given, fused: opened.append(
            ((fused - given[0]) / (given[1] - given[0])).flatten()
        )
    )
    gates = measure(model, dev)
    depth = gates.depths[1]
    assert (gates.windows, gates.seconds) == (8, pytest.approx(80, abs=8))
    assert depth.mean == pytest.approx(float(torch.cat(opened).clamp(0, 1).nanmean()), abs=1e-3)
    assert abs(depth.mean - depth.from_bias) > 1e-3
    assert min(depth.talking, depth.silent) < depth.mean < max(depth.talking, depth.silent)
    assert measure(model, dev) == gates


def test_film_is_measured_by_the_change_that_it_makes(dev):
    model = tiny_model(fusion=FusionConfig("film", "input", after_subsampling=True))
    with torch.no_grad():
        for fusion, gamma in zip(model.fusions, (0, 1, 3), strict=True):
            for parameter in fusion.combine.parameters():
                parameter.zero_()
            fusion.combine.gamma.bias.fill_(gamma)
    view = depth_view("film", measure(model, dev))
    assert [depth.mean for depth in view.gates.depths] == pytest.approx([0, 1 / 2, 3 / 4], abs=1e-5)
    assert view.depths == [0, 1, 2]
    assert [label for label, _ in view.chart.keys] == ["mean", "while talking", "while silent"]


def test_a_model_with_one_sense_has_nothing_to_measure(dev):
    assert measure(tiny_model(senses=("audio",)), dev) is None
    assert measure(tiny_model(visual=None, fusion=None, senses=("audio",)), dev) is None


def test_the_sample_is_bounded_and_reaches_across_the_split():
    speakers = tuple(Speaker(name, Span(60, 3600)) for name in "abcd")
    windows = sample([Recording(str(n), 3600, (), speakers) for n in range(100)])
    assert len({recording.id for recording, _ in windows}) == WINDOWS
    assert (windows[0][0].id, windows[-1][0].id) == ("0", "99")
    assert {stretch.stop - stretch.first for _, stretch in windows} == {WINDOW_FRAMES}
