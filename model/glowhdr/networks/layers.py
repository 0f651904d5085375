"""Layers whose weights are stored at unit variance and scaled on use (equalised learning rate).

Feature maps are [batch, channel, height, width], channels last in memory. On a CPU a pass over a
fine level's map costs about as much as its convolution, so constant factors go into the weights.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

SLOPE = 0.2
GAIN = math.sqrt(2)  # restores the variance that the leaky ReLU takes
HEAD_WIDTH = 32


def upsample(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2, mode="bilinear")


def channels_last(x: Tensor) -> Tensor:
    return x.contiguous(memory_format=torch.channels_last)


@torch.no_grad()
def randomise_weights(network: nn.Module, seed: int) -> None:
    """For training from nothing. Never uses torch's global RNG."""
    rng = torch.Generator().manual_seed(seed)
    for name, weight in network.named_parameters():
        if not name.endswith("bias"):
            spread = 0.2 if name.endswith("rgb") else 1
            weight.copy_(torch.randn(weight.shape, generator=rng) * spread)


class Dense(nn.Module):
    def __init__(self, inputs: int, outputs: int, bias: float = 0, gain: float = 1) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(outputs, inputs))
        self.bias = nn.Parameter(torch.full([outputs], float(bias)))
        self.scale = gain / math.sqrt(inputs)

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(x * self.scale, self.weight, self.bias)


class Conv(nn.Module):
    """3 x 3 convolution and activation."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(channels_last(torch.empty(outputs, inputs, 3, 3)))
        self.bias = nn.Parameter(torch.zeros(outputs))
        self.scale = 1 / math.sqrt(9 * inputs)

    def forward(self, x: Tensor) -> Tensor:
        x = F.conv2d(x, self.weight * (self.scale * GAIN), self.bias * GAIN, padding=1)
        return F.leaky_relu_(x, SLOPE)


class StyleConv(nn.Module):
    """StyleGAN2's modulated convolution. Styles scale the features, so a batch shares weights."""

    def __init__(self, inputs: int, outputs: int, style_dim: int) -> None:
        super().__init__()
        self.affine = Dense(style_dim, inputs, bias=1, gain=0.5)
        self.weight = nn.Parameter(channels_last(torch.empty(outputs, inputs, 3, 3)))
        self.bias = nn.Parameter(torch.zeros(outputs))
        self.scale = 1 / math.sqrt(9 * inputs)

    def forward(self, x: Tensor, w: Tensor) -> Tensor:
        style = self.affine(w) * self.scale
        variance = F.linear(style.square(), self.weight.square().sum([2, 3]))
        norm = GAIN * (variance + 1e-6).rsqrt()
        x = F.conv2d(x * style.to(x.dtype)[:, :, None, None], self.weight, padding=1)
        bias = (self.bias * GAIN).to(x.dtype)[:, None, None]
        return F.leaky_relu_((x * norm.to(x.dtype)[:, :, None, None]).add_(bias), SLOPE)


class Attention(nn.Module):
    """Residual self-attention over a whole feature map."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.qkv = Dense(width, 3 * width)
        self.out = Dense(width, width, gain=0.3)
        self.head_width = math.gcd(width, HEAD_WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        tokens = F.layer_norm(x.flatten(2).mT, [x.shape[1]])
        heads = self.qkv(tokens).unflatten(2, (3, -1, self.head_width)).permute(2, 0, 3, 1, 4)
        mixed = F.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)
        update: Tensor = self.out(mixed).mT.unflatten(2, x.shape[2:])
        return x + update
