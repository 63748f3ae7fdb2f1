"""Checkpoints laid out as their makers publish them, at any size, written without our renaming."""

import io
import tarfile
from dataclasses import dataclass

import torch
import yaml
from transformers.convert_slow_tokenizer import import_protobuf

from manyvoices.avasr.importing.convert import import_checkpoint
from manyvoices.avasr.params import ImportParams

PIECES = ["<unk>", "▁t", "he", "▁the", "at", "▁c", "▁cat", "aa", "▁", *"theacs"]
STATISTICS = ("running_mean", "running_var", "num_batches_tracked")


@dataclass(frozen=True)
class Size:
    width: int
    layers: int
    heads: int
    mel_bins: int
    subsampling: int
    joint: int
    tokens: int
    resnet: int
    position_kernel: int


TINY = Size(128, 2, 4, 16, 4, 12, len(PIECES), 4, 8)
FULL = Size(1024, 24, 8, 128, 256, 640, 1024, 64, 128)


def affine(name, *shape):
    return {f"{name}.weight": shape, f"{name}.bias": shape[:1]}


def batch_norm(name, width):
    shapes = zip(STATISTICS, [(width,), (width,), ()], strict=True)
    return affine(name, width) | {f"{name}.{key}": shape for key, shape in shapes}


def under(prefix, entries):
    return {prefix + key: value for key, value in entries.items()}


def parakeet_shapes(size):
    width, channels, joint = size.width, size.subsampling, size.joint
    shapes = affine("encoder.pre_encode.out", width, channels * size.mel_bins // 8)
    for index in (0, 2, 5):
        shapes |= affine(f"encoder.pre_encode.conv.{index}", channels, 1, 3, 3)
    for index in (3, 6):
        shapes |= affine(f"encoder.pre_encode.conv.{index}", channels, channels, 1, 1)
    layer = batch_norm("conv.batch_norm", width) | {
        "conv.pointwise_conv1.weight": (2 * width, width, 1),
        "conv.depthwise_conv.weight": (width, 1, 9),
        "conv.pointwise_conv2.weight": (width, width, 1),
    }
    for name in ("feed_forward1", "self_att", "conv", "feed_forward2", "out"):
        layer |= affine(f"norm_{name}", width)
    for half in (1, 2):
        layer[f"feed_forward{half}.linear1.weight"] = (4 * width, width)
        layer[f"feed_forward{half}.linear2.weight"] = (width, 4 * width)
    for name in ("q", "k", "v", "out", "pos"):
        layer[f"self_attn.linear_{name}.weight"] = (width, width)
    for name in "uv":
        layer[f"self_attn.pos_bias_{name}"] = (size.heads, width // size.heads)
    for index in range(size.layers):
        shapes |= under(f"encoder.layers.{index}.", layer)
    shapes["decoder.prediction.embed.weight"] = (size.tokens + 1, joint)
    for name in ("ih_l0", "hh_l0", "ih_l1", "hh_l1"):
        shapes[f"decoder.prediction.dec_rnn.lstm.weight_{name}"] = (4 * joint, joint)
        shapes[f"decoder.prediction.dec_rnn.lstm.bias_{name}"] = (4 * joint,)
    shapes |= affine("joint.enc", joint, width) | affine("joint.pred", joint, joint)
    return shapes | affine("joint.joint_net.2", size.tokens + 6, joint)


def av_hubert_shapes(size):
    width, inputs = size.width, size.resnet
    resnet = batch_norm("frontend3D.1", inputs)
    resnet |= {"frontend3D.0.weight": (inputs, 1, 5, 7, 7), "frontend3D.2.weight": (inputs,)}
    for stage in range(4):
        channels = size.resnet << stage
        for index in (0, 1):
            block = batch_norm("bn1", channels) | batch_norm("bn2", channels)
            block |= {"relu1.weight": (channels,), "relu2.weight": (channels,)}
            block["conv1.weight"] = (channels, inputs, 3, 3)
            block["conv2.weight"] = (channels, channels, 3, 3)
            if inputs != channels:
                block["downsample.0.weight"] = (channels, inputs, 1, 1)
                block |= batch_norm("downsample.1", channels)
            resnet |= under(f"trunk.layer{stage + 1}.{index}.", block)
            inputs = channels
    shapes = under("feature_extractor_video.resnet.", resnet)
    shapes |= affine("feature_extractor_video.proj", width, inputs)
    shapes |= affine("layer_norm", 2 * width) | affine("post_extract_proj", width, 2 * width)
    position = {
        "bias": (width,),
        "parametrizations.weight.original0": (1, 1, size.position_kernel),
        "parametrizations.weight.original1": (width, width // 16, size.position_kernel),
    }
    shapes |= under("encoder.pos_conv_embed.conv.", position) | affine("encoder.layer_norm", width)
    layer = affine("layer_norm", width) | affine("final_layer_norm", width)
    for name in ("q", "k", "v", "out"):
        layer |= affine(f"attention.{name}_proj", width, width)
    layer |= affine("feed_forward.intermediate_dense", 4 * width, width)
    layer |= affine("feed_forward.output_dense", width, 4 * width)
    for index in range(size.layers):
        shapes |= under(f"encoder.layers.{index}.", layer)
    unused = {"mask_emb": (104,), "label_embs_concat": (2004, width // 4)}
    return shapes | unused | affine("feature_extractor_audio.proj", width, 104)


def fusion_places(size, early):
    """The two prefixes of each fusion, in the order in which the fusions act."""
    first = [("encoder.pre_pe_visual_processing.", "encoder.pre_pe_visual_conditioning.")] * early
    layered = [
        (f"encoder.processing_modules.{index}.", f"encoder.conditioning_modules.{index}.")
        for index in range(size.layers)
    ]
    return [(seeing, fusing + "fusion_module.") for seeing, fusing in first + layered]


def av_parakeet_shapes(size, variant, early):
    width = size.width
    seeing = {"log_weights": (size.layers + 1,)}
    seeing |= affine("visual_conv_downsampling", width, width, 5)
    seeing |= affine("output_linear", width, width) | affine("visual_ln", width)
    fusing = affine("vis_adapter.0", 2 * width, width) | affine("vis_adapter.1", 2 * width)
    fusing |= affine("vis_adapter.4", width, 2 * width) | affine("audio_ln", width)
    if variant == "film":
        fusing |= affine("concat_net.0", width, 2 * width) | affine("concat_net.2", width, width)
        fusing |= affine("film.gamma_head", width, width) | affine("film.beta_head", width, width)
    else:
        fusing |= affine("gate_net.0", width // 2, 2 * width)
        fusing |= affine("gate_net.2", width, width // 2)
    shapes = parakeet_shapes(size)
    shapes |= under("vis_feat_extractor.avsr.encoder.", av_hubert_shapes(size))
    for first, second in fusion_places(size, early):
        shapes |= under(first, seeing) | under(second, fusing)
    return shapes


def random_weights(shapes):
    """No two alike, so that a swap shows; scaled so that signals neither die nor blow up."""
    generator = torch.Generator().manual_seed(0)

    def draw(key, shape):
        if not shape:
            return torch.tensor(7)
        if key.endswith("running_var") or (len(shape) == 1 and key.endswith(".weight")):
            return 0.5 + 0.5 * torch.rand(shape, generator=generator)
        values = torch.randn(shape, generator=generator)
        return values * (0.3 if len(shape) == 1 else values[0].numel() ** -0.5)

    return {key: draw(key, shape) for key, shape in shapes.items()}


def nemo_config(size):
    modules = "nemo.collections.asr.modules"
    durations = [0, 1, 2, 3, 4]
    return {
        "model_defaults": {"enc_hidden": size.width, "pred_hidden": size.joint},
        "tokenizer": {"type": "bpe", "model_path": "nemo:0a1b_tokenizer.model"},
        "preprocessor": {
            "_target_": f"{modules}.AudioToMelSpectrogramPreprocessor",
            "window_size": 0.025,
            "features": size.mel_bins,
            "n_fft": 512,
            "pad_to": 0,
        },
        "encoder": {
            "_target_": f"{modules}.ConformerEncoder",
            "feat_in": size.mel_bins,
            "n_layers": size.layers,
            "d_model": size.width,
            "n_heads": size.heads,
            "subsampling": "dw_striding",
            "subsampling_factor": 8,
            "subsampling_conv_channels": size.subsampling,
            "att_context_size": [-1, -1],
            "conv_kernel_size": 9,
            "use_bias": False,
            "xscaling": False,
        },
        "decoder": {
            "_target_": f"{modules}.RNNTDecoder",
            "prednet": {"pred_hidden": size.joint, "pred_rnn_layers": 2, "dropout": 0.2},
            "vocab_size": size.tokens,
        },
        "joint": {
            "_target_": f"{modules}.RNNTJoint",
            "jointnet": {
                "encoder_hidden": size.width,
                "pred_hidden": size.joint,
                "joint_hidden": size.joint,
                "activation": "relu",
                "dropout": 0.2,
            },
            "num_classes": size.tokens,
            "num_extra_outputs": len(durations),
        },
        "decoding": {
            "strategy": "greedy_batch",
            "model_type": "tdt",
            "durations": durations,
            "greedy": {"max_symbols": 10},
        },
        "loss": {"loss_name": "tdt", "tdt_kwargs": {"durations": durations}},
    }


def sentencepiece_model(pieces=PIECES, **trainer):
    proto = import_protobuf().ModelProto(trainer_spec={"model_type": "BPE"} | trainer)
    for rank, piece in enumerate(pieces):
        proto.pieces.add(piece=piece, score=-rank, type="NORMAL" if rank else "UNKNOWN")
    return proto.SerializeToString()


def pickled(value):
    buffer = io.BytesIO()
    torch.save(value, buffer)
    return buffer.getvalue()


def write_nemo(path, weights, config=None, mode="w", **members):
    """`members` replace the archive's files; None leaves one out."""
    files = {
        "./model_config.yaml": yaml.safe_dump(config or nemo_config(TINY)).encode(),
        "./model_weights.ckpt": pickled(weights),
        "./0a1b_tokenizer.model": sentencepiece_model(),
    } | members
    with tarfile.open(path, mode) as archive:
        for name, content in files.items():
            if content is not None:
                entry = tarfile.TarInfo(name)
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
    return path


def imported(folder, kind, source, member=None):
    folder.mkdir(exist_ok=True)
    import_checkpoint(ImportParams(kind=kind, source=str(source), member=member), folder)
    return folder
