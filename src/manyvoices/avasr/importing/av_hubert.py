"""AV-HuBERT's video path, from the encoder alone or from a model that contains it."""

import re
from dataclasses import dataclass
from functools import partial

from pydantic import PositiveInt

from manyvoices.avasr.config import VisualConfig
from manyvoices.avasr.importing.sources import Source
from manyvoices.avasr.importing.weights import Weights, filled, renamed, split
from manyvoices.avasr.visual import VisualEncoder
from manyvoices.core.errors import InputError

FRAME_SIZE, CROP_SIZE, DROPOUT = 96, 88, 0.1
HEAD_WIDTH = 64  # in both published sizes; the weights do not show it

PREFIXES = ("", "avsr.encoder.", "vis_feat_extractor.avsr.encoder.")
STEM = "feature_extractor_video.resnet.frontend3D.0.weight"
UNUSED = r"feature_extractor_audio\.proj\.(weight|bias)$|mask_emb$|label_embs_concat$"
NAMES = {
    r"^feature_extractor_video\.resnet\.frontend3D\.": "resnet.stem.",
    **{
        rf"^feature_extractor_video\.resnet\.trunk\.layer{stage + 1}\.": f"resnet.stages.{stage}."
        for stage in range(4)
    },
    r"^feature_extractor_video\.proj\.": "video_projection.",
    r"\.weight_g$": ".parametrizations.weight.original0",
    r"\.weight_v$": ".parametrizations.weight.original1",
}


@dataclass(frozen=True)
class Stated:
    """What config.json adds to the weights. Its `do_stable_layer_norm` is wrong, so is not read."""

    num_attention_heads: PositiveInt | None = None
    num_hidden_layers: PositiveInt | None = None


def convert(source: Source, weights: Weights) -> VisualEncoder:
    prefix = next((prefix for prefix in PREFIXES if prefix + STEM in weights), None)
    if prefix is None:
        raise InputError(
            f"{source} holds no AV-HuBERT: it has no key {STEM}, with or without a known prefix. "
            "Check `kind` and `source`."
        )
    if prefix:  # the parts around the encoder, which we have no use for
        others = r"(vis_feat_extractor\.)?avsr\.(decoder|ctc)\."
        if prefix.startswith("vis_feat_extractor"):
            others += r"|(preprocessor|encoder|decoder|joint)\."
        weights = split(weights, others)[1]
    bare = renamed(weights, {f"^{re.escape(prefix)}": ""}, source)
    ours = renamed(split(bare, UNUSED)[1], NAMES, source)
    # (channels, 1, frames, height, width), and our stem takes the frames as its channels.
    ours["resnet.stem.0.weight"] = ours["resnet.stem.0.weight"].squeeze(1)

    stated = source.read_json("config.json", Stated) if source.has("config.json") else Stated()
    try:
        config = _shape(ours, stated)
    except KeyError as error:
        raise InputError(
            f"{source} does not fit the model (missing: {error.args[0]}). Download it again."
        ) from None
    except (IndexError, ValueError, ZeroDivisionError) as error:
        raise InputError(
            f"{source} is not shaped like AV-HuBERT ({error}). Check `kind` and `source`, and "
            "num_attention_heads in a config.json beside it."
        ) from None
    return filled(partial(VisualEncoder, config), ours, source)


def _shape(weights: Weights, stated: Stated) -> VisualConfig:
    def count(prefix: str) -> int:
        matches = (re.match(rf"{re.escape(prefix)}\.(\d+)\.", key) for key in weights)
        return max(len({match[1] for match in matches if match}), 1)

    position = weights["encoder.pos_conv_embed.conv.parametrizations.weight.original1"]
    width, group_width, kernel = position.shape
    return VisualConfig(
        frame_size=FRAME_SIZE,
        crop_size=CROP_SIZE,
        channels=tuple(
            weights[f"resnet.stages.{stage}.0.conv1.weight"].shape[0]
            for stage in range(count("resnet.stages"))
        ),
        blocks=count("resnet.stages.0"),
        width=width,
        layers=stated.num_hidden_layers or count("encoder.layers"),
        heads=stated.num_attention_heads or width // HEAD_WIDTH,
        feed_forward=weights["encoder.layers.0.feed_forward.intermediate_dense.weight"].shape[0],
        position_kernel=kernel,
        position_groups=width // group_width,
        dropout=DROPOUT,
    )
