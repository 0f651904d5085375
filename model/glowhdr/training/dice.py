"""Randomness that follows from a seed alone, so that a resumed run goes on as it would have."""

import math

import numpy as np
import torch
from torch import Tensor

from glowhdr.networks.generator import Draw, Generator


class Dice:
    def __init__(self, device: torch.device, *seed: int) -> None:
        self.device = device
        self.host = np.random.default_rng(seed)
        self.rng = torch.Generator(device).manual_seed(int(self.host.integers(2**62)))

    def uniform(self, count: int, low: float = 0, high: float = 1) -> Tensor:
        """One number for each picture: [count, 1, 1, 1]."""
        values = torch.rand(count, 1, 1, 1, generator=self.rng, device=self.device)
        return low + (high - low) * values

    def octaves(self, count: int, low: float, high: float) -> Tensor:
        """As `uniform`, but each doubling is as likely as any other."""
        return self.uniform(count, math.log(low), math.log(high)).exp()

    def normal(self, *shape: int) -> Tensor:
        """Standard normal, cut off at three deviations."""
        return torch.randn(shape, generator=self.rng, device=self.device).clamp(-3, 3)

    def chance(self, count: int, probability: float) -> Tensor:
        return self.uniform(count) < probability

    def sign(self, count: int) -> Tensor:
        return self.chance(count, 0.5) * 2.0 - 1

    def order(self, count: int) -> Tensor:
        return torch.from_numpy(self.host.permutation(count)).to(self.device)

    def draw(self, generator: Generator, count: int, side: int) -> Draw:
        return generator.draw(self.host.integers(2**62, size=(count, 1)).tolist(), side, side)
