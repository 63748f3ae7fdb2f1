"""BUT's AV-Parakeet: a .nemo archive that also holds AV-HuBERT and the fusions."""

from tokenizers import Tokenizer

from manyvoices.avasr.checkpoint import assign_weights
from manyvoices.avasr.config import FusionConfig
from manyvoices.avasr.importing import av_hubert, parakeet
from manyvoices.avasr.importing.sources import Source
from manyvoices.avasr.importing.weights import Weights, renamed, split
from manyvoices.avasr.model import AVParakeet, join
from manyvoices.core.errors import InputError

VISUAL = r"vis_feat_extractor\."
EARLY = r"encoder\.pre_pe_visual_(?:processing|conditioning)\."
LAYERED = r"encoder\.(?:processing|conditioning)_modules\."
NAMES = {
    r"\.log_weights$": ".state_logits",
    r"\.visual_conv_downsampling\.": ".downsample.",
    r"\.output_linear\.": ".project.0.",
    r"\.visual_ln\.": ".project.1.",
    r"\.fusion_module\.vis_adapter\.": ".feed_forward.",
    r"\.fusion_module\.audio_ln\.": ".audio_norm.",
    r"\.fusion_module\.(gate|concat)_net\.": ".combine.net.",
    r"\.fusion_module\.film\.(gamma|beta)_head\.": r".combine.\1.",
}


def convert(source: Source, weights: Weights) -> tuple[AVParakeet, Tokenizer]:
    seeing, rest = split(weights, VISUAL)
    fusing, hearing = split(rest, f"{EARLY}|{LAYERED}")
    fusion = _fusion_of(fusing, source)
    visual = av_hubert.convert(source, seeing)
    backbone, tokenizer = parakeet.from_nemo(source, hearing)
    model = join(backbone, visual, fusion, ("audio", "video"))

    # Our fusions are one list, in the order in which they act.
    places = {
        rf"^{LAYERED}{layer}\.": f"{layer + fusion.after_subsampling}."
        for layer in range(len(backbone.parakeet.encoder.layers))
    }
    ours = renamed(fusing, places | {f"^{EARLY}": "0."} | NAMES, source)
    assign_weights(model.fusions, ours, f"The fusions' part of {source}")
    return model.eval(), tokenizer


def _fusion_of(weights: Weights, source: Source) -> FusionConfig:
    gate, film = (any(part in key for key in weights) for part in (".gate_net.", ".concat_net."))
    if gate == film:
        raise InputError(
            f"{source} has {'both' if gate else 'neither'} of the fusions that BUT released "
            "(gate_net and concat_net). For a model that only hears, set `kind: parakeet`."
        )
    early = bool(split(weights, EARLY)[0])
    return FusionConfig("released-gate" if gate else "film", "input", after_subsampling=early)
