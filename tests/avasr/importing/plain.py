"""The published networks as plain functions of weights under their published names."""

import torch
from torch.nn import functional


def linear(weights, name, x):
    return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]


def norm(weights, name, x):
    return functional.layer_norm(
        x, x.shape[-1:], weights[f"{name}.weight"], weights[f"{name}.bias"]
    )


def within(weights, prefix):
    return {key.removeprefix(prefix): x for key, x in weights.items() if key.startswith(prefix)}


def resnet(weights, frames):
    """(time, height, width) bytes to (time, channels)."""

    def batch_norm(name, x):
        parts = ("running_mean", "running_var", "weight", "bias")
        return functional.batch_norm(x, *(weights[f"{name}.{part}"] for part in parts))

    def conv(name, x, stride=1, padding=1):
        return functional.conv2d(x, weights[f"{name}.weight"], None, stride, padding)

    x = (frames[None, None] / 255 - 0.421) / 0.165
    x = functional.conv3d(x, weights["frontend3D.0.weight"], None, (1, 2, 2), (2, 3, 3))
    x = functional.prelu(batch_norm("frontend3D.1", x), weights["frontend3D.2.weight"])
    x = functional.max_pool3d(x, (1, 3, 3), (1, 2, 2), (0, 1, 1))[0].transpose(0, 1)
    for stage in (1, 2, 3, 4):
        for index in (0, 1):
            name, stride = f"trunk.layer{stage}.{index}", 2 if stage > 1 and index == 0 else 1
            y = batch_norm(f"{name}.bn1", conv(f"{name}.conv1", x, stride))
            y = functional.prelu(y, weights[f"{name}.relu1.weight"])
            y = batch_norm(f"{name}.bn2", conv(f"{name}.conv2", y))
            if stride == 2:
                x = batch_norm(f"{name}.downsample.1", conv(f"{name}.downsample.0", x, 2, 0))
            x = functional.prelu(x + y, weights[f"{name}.relu2.weight"])
    return x.mean((2, 3))


def av_hubert(weights, frames, layers, heads):
    """One chunk's states, (layers + 1, time, width)."""
    video = resnet(within(weights, "feature_extractor_video.resnet."), frames)
    video = linear(weights, "feature_extractor_video.proj", video)
    both = torch.cat([torch.zeros_like(video), video], -1)
    x = linear(weights, "post_extract_proj", norm(weights, "layer_norm", both))

    conv = within(weights, "encoder.pos_conv_embed.conv.")
    length, direction = (conv[f"parametrizations.weight.original{n}"] for n in (0, 1))
    kernel = length * direction / direction.square().sum((0, 1), keepdim=True).sqrt()
    position = functional.conv1d(x.T, kernel, conv["bias"], 1, kernel.shape[2] // 2, groups=16)
    x = x + functional.gelu(position.T[: len(x)])

    states = []
    for index in range(layers):
        states.append(x)
        layer = within(weights, f"encoder.layers.{index}.")
        q, k, v = (
            linear(layer, f"attention.{name}_proj", norm(layer, "layer_norm", x))
            .unflatten(1, (heads, -1))
            .transpose(0, 1)
            for name in "qkv"
        )
        attended = (q @ k.mT / q.shape[2] ** 0.5).softmax(-1) @ v
        x = x + linear(layer, "attention.out_proj", attended.transpose(0, 1).flatten(1))
        wide = linear(layer, "feed_forward.intermediate_dense", norm(layer, "final_layer_norm", x))
        x = x + linear(layer, "feed_forward.output_dense", functional.gelu(wide))
    return torch.stack([*states, norm(weights, "encoder.layer_norm", x)])


def fusion(seeing, fusing, audio, states):
    """`audio` is (steps, width), and `states` are AV-HuBERT's."""
    lips = (seeing["log_weights"].softmax(0)[:, None, None] * states).sum(0)
    conv = within(seeing, "visual_conv_downsampling.")
    lips = functional.conv1d(lips.T, conv["weight"], conv["bias"], 2, 2).T
    lips = norm(seeing, "visual_ln", linear(seeing, "output_linear", lips))
    wide = norm(fusing, "vis_adapter.1", linear(fusing, "vis_adapter.0", lips))
    video = linear(fusing, "vis_adapter.4", functional.silu(wide))
    both = torch.cat([norm(fusing, "audio_ln", audio), video], -1)

    def net(name):
        return linear(fusing, f"{name}.2", functional.silu(linear(fusing, f"{name}.0", both)))

    if "gate_net.0.weight" in fusing:
        gate = net("gate_net").sigmoid()
        return gate * audio + (1 - gate) * video
    gamma, beta = (linear(fusing, f"film.{n}_head", net("concat_net")) for n in ("gamma", "beta"))
    return (1 + gamma) * audio + beta
