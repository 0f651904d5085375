"""The search for a scene that the camera would turn into the photo."""

import copy
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from glowhdr.inversion.descent import descend
from glowhdr.inversion.starts import Seed
from glowhdr.inversion.target import Target
from glowhdr.networks.generator import Generator

LATENT_RATE, TUNING_RATE = 0.05, 0.004
LEASH = 0.3  # the weight of the code's mean squared distance from its start


class Steps(NamedTuple):
    latent: int
    tuning: int


def fit(
    generator: Generator,
    target: Target,
    seeds: Sequence[Seed],
    steps: Steps,
    advance: Callable[[float], None],
) -> Tensor:
    """A scene from each seed's draw, fitted as one batch. `generator` is left as it is.

    `advance` is told how many steps were just done, counting each candidate's.
    """
    z, noise = generator.draw(seeds, *target.size)
    start = generator.styles(z)
    styles = start.clone()
    # In stops: half of the paper's e.
    exposure = torch.zeros(len(seeds), 1, 1, 1, device=generator.device)
    if target.anchored:
        exposure += target.exposure(F.avg_pool2d(generator(start, noise), 2))

    def advance_batch(amount: float) -> None:
        advance(amount * len(seeds))

    def latent_loss() -> Tensor:
        loss = target.loss(generator(styles, noise) + exposure, pixels=False)
        if target.anchored:
            loss = loss + LEASH * (styles - start).square().mean([1, 2])
        return loss.sum()

    descend([styles, exposure], latent_loss, steps.latent, LATENT_RATE, advance_batch)

    # Pivotal tuning. Each candidate tunes its own copy; they share the pass through VGG.
    copies = [copy.deepcopy(generator) for _ in seeds]

    def scenes() -> Tensor:
        drawn = [own(styles[k, None], [n[k, None] for n in noise]) for k, own in enumerate(copies)]
        return torch.cat(drawn) + exposure

    weights: list[Tensor] = [weight for own in copies for weight in own.levels.parameters()]
    descend(
        weights,
        lambda: target.loss(scenes(), pixels=True).sum(),
        steps.tuning,
        TUNING_RATE,
        advance_batch,
    )
    return scenes()
