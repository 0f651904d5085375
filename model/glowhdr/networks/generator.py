"""The generator of both kinds of prior: a small StyleGAN2 with skip outputs."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glowhdr.networks.guide import Guidance, Guide
from glowhdr.networks.layers import (
    GAIN,
    SLOPE,
    Dense,
    StyleConv,
    channels_last,
    randomise_weights,
    upsample,
)
from glowhdr.priors.architecture import Architecture


class Draw(NamedTuple):
    """All that is random in a batch of pictures."""

    z: Tensor  # [batch, z_dim]
    noise: list[Tensor]  # [batch, 1, h, w] for each noisy level, coarse first

    def scaled(self, amount: Tensor) -> "Draw":
        """`amount` is [batch]. At 0 a draw becomes the prior's most likely picture."""
        return Draw(self.z * amount[:, None], [n * amount.view(-1, 1, 1, 1) for n in self.noise])


class Level(nn.Module):
    def __init__(self, inputs: int, width: int, style_dim: int) -> None:
        super().__init__()
        self.narrow = StyleConv(inputs, width, style_dim)
        self.refine = StyleConv(width, width, style_dim)
        self.noise_gain = nn.Parameter(torch.empty(width))
        self.rgb = nn.Parameter(torch.empty(3, width, 1, 1))

    def forward(
        self, x: Tensor, w: Tensor, grow: bool, guidance: Tensor | None, noise: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """The next features, and what this level adds to the picture."""
        x = self.narrow(x, w)
        if grow:
            x = upsample(x)
        if guidance is not None:
            x = (x + guidance).mul_(math.sqrt(0.5))
        if noise is not None:
            gain = self.noise_gain * (0.05 if guidance is None else 0.2)
            x = x + (noise.movedim(1, 3) * gain).movedim(3, 1).to(x.dtype)
        x = self.refine(x, w)
        colours = F.linear(x.movedim(1, 3), self.rgb.flatten(1) / math.sqrt(x.shape[1]))
        return x, colours.movedim(3, 1).float()


class Generator(nn.Module):
    """Made without weights: load them, or call `randomise`. Never uses torch's global RNG."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        widths, w_dim = architecture.widths, architecture.w_dim
        guided = architecture.kind == "guided"
        self.guide = Guide(architecture) if guided else None
        self.start = None if guided else nn.Parameter(torch.empty(1, widths[0], 4, 4))
        self.mapping = nn.ModuleList([Dense(architecture.z_dim, w_dim), Dense(w_dim, w_dim)])
        self.levels = nn.ModuleList(
            Level(a, b, 2 * w_dim if guided else w_dim) for a, b in pairwise([widths[0], *widths])
        )
        self.rgb_bias = nn.Parameter(torch.full([3, 1, 1], 0.7 if guided else -2.5))

    @property
    def device(self) -> torch.device:
        return self.rgb_bias.device

    def randomise(self, seed: int) -> "Generator":
        """Give it the weights that training from nothing starts with."""
        randomise_weights(self, seed)
        return self

    def draw(self, seeds: Sequence[Sequence[int]], height: int, width: int) -> Draw:
        """A draw for each seed, whatever the other seeds and the device. Its z is the same at
        every size."""
        rngs = [np.random.default_rng(seed) for seed in seeds]

        def normal(*shape: int) -> Tensor:
            values = np.stack([rng.standard_normal(shape, np.float32) for rng in rngs])
            return torch.from_numpy(values).to(self.device)

        shifts = range(len(self.levels))[::-1][: self.architecture.noisy_levels]
        z = normal(self.architecture.z_dim)
        return Draw(z, [normal(1, height >> shift, width >> shift) for shift in shifts])

    def styles(self, z: Tensor) -> Tensor:
        """The W+ code of each z: [batch, level, w_dim]."""
        for layer in self.mapping:
            z = F.leaky_relu(layer(z), SLOPE) * GAIN
        return z[:, None].expand(-1, len(self.levels), -1)

    def read(self, photo: Tensor) -> Guidance:
        if self.guide is None:
            raise TypeError("an unguided generator can't read a photo")
        guidance: Guidance = self.guide(photo)
        return guidance

    def forward(
        self, styles: Tensor, noise: Sequence[Tensor], guidance: Guidance | None = None
    ) -> Tensor:
        """[batch, 3, height, width], at the size that the noise was drawn for.

        Guided: each channel's stops above the clip level. Unguided: log2 radiance.
        """
        if guidance is None:
            x = self._stretched_start(noise[0].shape[2] // 2, noise[0].shape[3] // 2)
        else:
            x = guidance.maps[0]
            seen = guidance.style.to(styles.dtype)[:, None].expand_as(styles)
            styles = torch.cat([styles, seen], 2)
        picture: Tensor = self.rgb_bias
        for i, level in enumerate(self.levels):
            x, detail = level(
                x,
                styles[:, i],
                grow=i > 0 or guidance is None,
                guidance=None if guidance is None else guidance.maps[i],
                noise=noise[i] if i < len(noise) else None,
            )
            picture = (upsample(picture) if i else picture) + detail
        return picture

    def _stretched_start(self, height: int, width: int) -> Tensor:
        """Stretching the learned layout, and not the picture, keeps textures true to scale."""
        if self.start is None:
            raise TypeError("a guided generator needs guidance")
        return channels_last(F.interpolate(self.start, (height, width), mode="bilinear"))
