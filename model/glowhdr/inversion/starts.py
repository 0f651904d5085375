"""Where an anchored fit begins: the draws, out of many, that are most like the target already."""

from collections.abc import Callable
from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor

from glowhdr.inversion.target import Target
from glowhdr.networks.device import mixed_precision
from glowhdr.networks.generator import Generator

POOL = 64
TOGETHER = 2  # on a CPU, larger batches outgrow the cache

Seed = tuple[int, int]


def best_starts(
    generator: Generator, target: Target, seed: int, advance: Callable[[float], None]
) -> list[Seed]:
    """The seed's pool of draws, best first. `advance` is told of each share of the work."""
    seeds = [(seed, index) for index in range(POOL)]
    drafts = []
    for first in range(0, POOL, TOGETHER):
        drafts.append(_drafts(generator, target.size, tuple(seeds[first : first + TOGETHER])))
        advance(TOGETHER / POOL)
    return [seeds[index] for index in target.mismatch(torch.cat(drafts)).argsort(stable=True)]


@lru_cache(maxsize=4 * POOL // TOGETHER)  # 12 MB a pool; photos come in few shapes
def _drafts(generator: Generator, size: tuple[int, int], seeds: tuple[Seed, ...]) -> Tensor:
    z, noise = generator.draw(seeds, *size)
    with mixed_precision(generator.device):
        return F.avg_pool2d(generator(generator.styles(z), noise), 2)
