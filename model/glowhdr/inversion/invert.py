"""Inversion from end to end, on a picture at working size."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray

from glowhdr.inversion.blend import blend_anchored, blend_unaided
from glowhdr.inversion.fit import Steps, fit
from glowhdr.inversion.perceptual import Perceptual
from glowhdr.inversion.starts import Seed, best_starts
from glowhdr.inversion.target import Target
from glowhdr.networks.device import own_stream
from glowhdr.networks.generator import Generator
from glowhdr.priors.architecture import Architecture

POOL_WORK = 12  # looking through a pool of starts takes about as long as this many steps


@torch.no_grad()
def invert(
    generator: Generator,
    metric: Perceptual,
    picture: NDArray[np.float32],
    estimate: NDArray[np.float32] | None,
    *,
    candidates: int,
    seed: int,
    steps: Steps,
    progress: Callable[[float], None],
) -> NDArray[np.float32]:
    """Each channel's stops above the clip level, [candidates, h, w, 3], 0 or more.

    `picture` is [h, w, 3], encoded, 0 to 1. `estimate` is the guided prior's stops for it; without
    one, this is the paper's unaided procedure. `progress` gets 0 to 1 twice a step, and whatever
    it raises stops the work.
    """
    device = generator.device
    # The first candidate is the best that we can find, so it doesn't depend on the seed.
    wanted = [(seed if rank else 0, rank) for rank in range(candidates)]
    pools = [] if estimate is None else sorted({pool for pool, _ in wanted})
    work, done = max(1, POOL_WORK * len(pools) + candidates * sum(steps)), 0.0

    def advance(amount: float) -> None:
        nonlocal done
        done += amount
        progress(min(1, done / work))

    def tensor(array: NDArray[np.float32]) -> torch.Tensor:
        return torch.tensor(array, device=device).movedim(2, 0)[None]

    with own_stream(device):
        photo, anchor = tensor(picture), None if estimate is None else tensor(estimate)
        target = Target(photo, anchor, fit_size(generator.architecture, *photo.shape[2:]), metric)
        ranked = {
            pool: best_starts(generator, target, pool, lambda share: advance(share * POOL_WORK))
            for pool in pools
        }
        starts = [ranked[pool][rank] if ranked else (pool, rank) for pool, rank in wanted]
        # A batch gains nothing on a CPU, and would make a step too long to cancel.
        batches: list[list[Seed]] = [starts] if device.type == "cuda" else [[s] for s in starts]
        scenes = torch.cat([fit(generator, target, batch, steps, advance) for batch in batches])
        if anchor is None:
            stops = blend_unaided(photo, scenes)
        else:
            stops = blend_anchored(photo, scenes, anchor)
        return stops.movedim(1, 3).contiguous().cpu().numpy()


def fit_size(architecture: Architecture, height: int, width: int) -> tuple[int, int]:
    """About the picture's shape, and the area that the generator was trained at."""
    stretch = float(np.clip((width / height) ** 0.5, 1 / 2, 2))
    return round(4 / stretch) * architecture.stride, round(4 * stretch) * architecture.stride
