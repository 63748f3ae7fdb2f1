"""AV-HuBERT's video path: a ResNet over mouth frames, then a transformer."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import Wav2Vec2Config
from transformers.models.wav2vec2.modeling_wav2vec2 import Wav2Vec2EncoderStableLayerNorm

from manyvoices.avasr.config import VisualConfig
from manyvoices.avasr.masks import attention_mask, valid_frames

PIXEL_MEAN, PIXEL_DEVIATION = 0.421, 0.165
STEM_FRAMES = 5
SLAB_PIXELS = 500 * 88 * 88  # outside training the ResNet takes this much at once, to bound memory


class ResidualBlock(nn.Module):
    def __init__(self, inputs: int, channels: int, stride: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, channels, 3, stride, 1, bias=False)
        self.bn1, self.relu1 = nn.BatchNorm2d(channels), nn.PReLU(channels)
        self.conv2 = nn.Conv2d(channels, channels, 3, 1, 1, bias=False)
        self.bn2, self.relu2 = nn.BatchNorm2d(channels), nn.PReLU(channels)
        self.downsample: nn.Module = nn.Identity()
        if stride != 1 or inputs != channels:
            shortcut = nn.Conv2d(inputs, channels, 1, stride, bias=False)
            self.downsample = nn.Sequential(shortcut, nn.BatchNorm2d(channels))

    def forward(self, images: Tensor) -> Tensor:
        change = self.bn2(self.conv2(self.relu1(self.bn1(self.conv1(images)))))
        output: Tensor = self.relu2(change + self.downsample(images))
        return output


class MouthResNet(nn.Module):
    """One vector for each frame, from that frame and two to either side.

    AV-HuBERT's stem is a 3D convolution of one channel. That equals a 2D convolution with the five
    frames as channels, which is faster and lets padding be left out of the work and of batch norm.
    """

    def __init__(self, config: VisualConfig) -> None:
        super().__init__()
        self.skip_gaps, self.channels = config.skip_gaps, config.channels[-1]
        inputs = config.channels[0]
        self.stem = nn.Sequential(
            nn.Conv2d(STEM_FRAMES, inputs, 7, 2, 3, bias=False),
            nn.BatchNorm2d(inputs),
            nn.PReLU(inputs),
            nn.MaxPool2d(3, 2, 1),
        )
        self.stages = nn.Sequential()
        for index, channels in enumerate(config.channels):
            first = ResidualBlock(inputs, channels, stride=2 if index else 1)
            rest = (ResidualBlock(channels, channels, 1) for _ in range(config.blocks - 1))
            self.stages.append(nn.Sequential(first, *rest))
            inputs = channels

    def forward(self, frames: Tensor, valid: Tensor) -> Tensor:
        """(batch, time, height, width) bytes to (valid frames, channels)."""
        shown = valid & frames.flatten(2).amax(2).bool() if self.skip_gaps else valid
        margin = STEM_FRAMES // 2
        offsets = torch.arange(-margin, margin + 1, device=frames.device)
        has_picture = functional.pad(shown, (margin, margin))
        where = shown.nonzero()
        slab = len(where) if self.training else SLAB_PIXELS // frames[0, 0].numel()
        vectors = [torch.zeros(0, self.channels, device=frames.device)]
        for part in where.split(max(slab, 1)) if len(where) else ():
            row, time = part[:, :1], part[:, 1:]
            present = has_picture[row, time + offsets + margin]
            # An absent neighbour is stood in for by the frame itself, or else by zeros.
            images = (frames[row, time + offsets * present] / 255 - PIXEL_MEAN) / PIXEL_DEVIATION
            if not self.skip_gaps:
                images *= present[:, :, None, None]
            images = images.contiguous(memory_format=torch.channels_last)
            vectors.append(self.stages(self.stem(images)).mean((2, 3)))
        found = torch.cat(vectors)
        return found.new_zeros(int(valid.sum()), self.channels).index_put((shown[valid],), found)


class VisualEncoder(nn.Module):
    def __init__(self, config: VisualConfig) -> None:
        super().__init__()
        self.config = config
        self.resnet = MouthResNet(config)
        self.video_projection = nn.Linear(config.channels[-1], config.width)
        self.layer_norm = nn.LayerNorm(2 * config.width)
        self.post_extract_proj = nn.Linear(2 * config.width, config.width)
        layout = {
            "hidden_size": config.width,
            "num_hidden_layers": config.layers,
            "num_attention_heads": config.heads,
            "intermediate_size": config.feed_forward,
            "num_conv_pos_embeddings": config.position_kernel,
            "num_conv_pos_embedding_groups": config.position_groups,
            "hidden_dropout": config.dropout,
            "attention_dropout": config.dropout,
            "activation_dropout": 0.0,
            "layerdrop": 0.0,
        }
        self.encoder = Wav2Vec2EncoderStableLayerNorm(
            Wav2Vec2Config.from_dict(layout, attn_implementation="sdpa")
        )

    def forward(self, frames: Tensor, lengths: Tensor) -> Tensor:
        """(batch, time, crop, crop) bytes to (layers + 1, batch, time, width).

        Chunks of `chunk_frames` are encoded independently; a shorter batch is not padded up to one.
        """
        batch, time = frames.shape[:2]
        chunk = min(time, self.config.chunk_frames)
        padding = -time % chunk
        chunks = functional.pad(frames, (0, 0, 0, 0, 0, padding)).unflatten(1, (-1, chunk))
        valid = valid_frames(lengths, time + padding).view(-1, chunk)
        valid[:, 0] = True  # a chunk that is all padding still needs a key to attend to
        states = self._encode(chunks.flatten(0, 1), valid)
        return states.view(len(states), batch, time + padding, -1)[:, :, :time]

    def _encode(self, frames: Tensor, valid: Tensor) -> Tensor:
        video = self.video_projection(self.resnet(frames, valid))
        # AV-HuBERT puts audio features first; with video alone they are zero.
        joined = self.post_extract_proj(self.layer_norm(functional.pad(video, (video.shape[1], 0))))
        state = joined.new_zeros(*valid.shape, joined.shape[1]).index_put((valid,), joined)

        state = self.encoder.dropout(state + self.encoder.pos_conv_embed(state))
        mask = attention_mask(valid, self.config.attention_reach)
        states: Tensor = state.new_empty(len(self.encoder.layers) + 1, *state.shape)
        for index, layer in enumerate(self.encoder.layers):
            states[index] = state
            state = layer(state, attention_mask=mask)
        states[-1] = self.encoder.layer_norm(state)
        return states
