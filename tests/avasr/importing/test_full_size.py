"""The published sizes, on the meta device. An import succeeds only if every key and shape fits."""

import math

import pytest
import torch

from manyvoices.avasr.importing import av_parakeet
from manyvoices.avasr.importing.sources import locate
from tests.avasr.importing import published
from tests.avasr.importing.published import FULL


def count(module):
    return sum(parameter.numel() for parameter in module.parameters())


def test_the_layout_is_the_published_av_hubert():
    shapes = published.av_hubert_shapes(FULL)
    learnt = (shape for key, shape in shapes.items() if not key.endswith(published.STATISTICS))
    assert (len(shapes), sum(map(math.prod, learnt))) == (536, 325_136_104)


@pytest.mark.parametrize(
    ("variant", "early", "millions"),
    [("released-gate", False, 289.8), ("released-gate", True, 301.8), ("film", False, 377.9)],
)
def test_parameter_counts(tmp_path, variant, early, millions):
    pieces = published.sentencepiece_model(["<unk>", *(chr(0x100 + n) for n in range(1023))])
    archive = published.write_nemo(
        tmp_path / "av.nemo", {}, published.nemo_config(FULL), **{"./0a1b_tokenizer.model": pieces}
    )
    shapes = published.av_parakeet_shapes(FULL, variant, early)
    with torch.device("meta"):
        weights = {key: torch.empty(shape) for key, shape in shapes.items()}
        model, _ = av_parakeet.convert(locate(str(archive), None), weights)

    assert count(model.parakeet) == 617_825_926
    unused = 1024 * 104 + 1024 + 104 + 2004 * 256  # the audio path and pre-training's embeddings
    assert count(model.visual) == 325_136_104 - unused
    assert (model.config.visual.heads, model.config.visual.position_groups) == (16, 16)
    assert len(model.fusions) == 24 + early
    assert round(count(model.fusions) / 1e6, 1) == millions
