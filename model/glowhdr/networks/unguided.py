"""Running an unguided prior: HDR scenes from nothing."""

from collections.abc import Iterator

import torch
from torch import Tensor

from glowhdr.networks.device import mixed_precision
from glowhdr.networks.generator import Generator


@torch.no_grad()
def draw_scenes(generator: Generator, count: int, seed: int) -> Iterator[Tensor]:
    """log2 radiance, [3, side, side] on the CPU. Scene k is the same whatever the count."""
    side = generator.architecture.size
    together = 2 if generator.device.type == "cpu" else 32
    for first in range(0, count, together):
        seeds = [(seed, k) for k in range(first, min(count, first + together))]
        z, noise = generator.draw(seeds, side, side)
        with mixed_precision(generator.device):
            scenes = generator(generator.styles(z), noise)
        yield from scenes.cpu()


def dynamic_range(scene: Tensor) -> float:
    """log2(max / min) of the radiance, over all channels."""
    return float(scene.max() - scene.min())
