"""The encoder that lets a generator read a photo."""

import math
from itertools import pairwise
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glowhdr.networks.layers import Attention, Conv, Dense, channels_last
from glowhdr.priors.architecture import Architecture

ATTENDING_LEVELS = 2  # the coarsest ones


class Guidance(NamedTuple):
    """What the guide saw. With a batch of one, it serves any number of draws."""

    maps: list[Tensor]  # one for each level of the generator, coarse first
    style: Tensor  # [batch, w_dim]

    def rows(self, index: Tensor) -> "Guidance":
        # Picked channels last, each row is one run of memory, forward and backward.
        maps = [features.movedim(1, 3).index_select(0, index) for features in self.maps]
        return Guidance([features.movedim(3, 1) for features in maps], self.style[index])


class Descent(nn.Sequential):
    """Halves the sides, then a residual pair of convolutions."""

    def forward(self, x: Tensor) -> Tensor:
        widen, refine = self
        x = widen(F.avg_pool2d(x, 2))
        return torch.add(x, refine(x)).mul_(math.sqrt(0.5))


class Guide(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        widths = architecture.widths[::-1]
        self.stem = Conv(8, widths[0])
        self.levels = nn.ModuleList(Descent(Conv(a, b), Conv(b, b)) for a, b in pairwise(widths))
        self.attention = nn.ModuleList(map(Attention, widths[-ATTENDING_LEVELS:]))
        self.style = Dense(widths[-1], architecture.w_dim)

    def forward(self, photo: Tensor) -> Guidance:
        """`photo` is [batch, 3, height, width], encoded, 0 to 1."""
        near_clip = ((photo - 0.9) * 10).clamp(0, 1)
        inputs = [photo * 4 - 2, near_clip, near_clip.amin(1, True), near_clip.amax(1, True)]
        x = self.stem(channels_last(torch.cat(inputs, 1)))
        maps = [x]
        for index, level in enumerate(self.levels, ATTENDING_LEVELS - len(self.levels)):
            x = level(x)
            if index >= 0:
                x = self.attention[index](x)
            maps.insert(0, x)
        style = self.style(x.mean([2, 3]))
        return Guidance(maps, F.layer_norm(style, style.shape[1:]))
