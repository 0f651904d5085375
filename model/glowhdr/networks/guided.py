"""Running a guided prior: read the photo once, then draw any number of candidates."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from glowhdr.networks.device import mixed_precision
from glowhdr.networks.generator import Generator

# z mostly moves the level, so of three draws taken by chance two are often twins. Each free draw
# has its own level instead, in standard deviations from the most likely scene's.
_LEVELS = (0.9, -0.9, 1.35, 0.25, -1.25, 0.6, -0.4)
_POOL = 40


class _Pick(NamedTuple):
    number: int  # among a seed's draws; 0 is z = 0
    noise: float


_LIKELIEST = _Pick(0, 0)


@torch.inference_mode()
def draw_stops(
    generator: Generator, picture: NDArray[np.float32], candidates: int, seed: int
) -> NDArray[np.float32]:
    """Each channel's stops above the clip level, [candidates, h, w, 3], 0 or more.

    `picture` is [h, w, 3], encoded, 0 to 1, with sides that are multiples of 32. Candidate 0 is
    the most likely scene, whatever the seed; the others are free draws. The values mean
    something only where the picture is clipped.
    """
    photo = torch.tensor(picture, dtype=torch.float32, device=generator.device).movedim(2, 0)[None]
    free = _free_picks(generator, seed)[: candidates - 1] if candidates > 1 else []
    stops = _draw(generator, photo, seed, [_LIKELIEST, *free])
    return stops.movedim(1, 3).contiguous().cpu().numpy()


@lru_cache(maxsize=8)
def _free_picks(generator: Generator, seed: int) -> list[_Pick]:
    """A z is about as bright on any photo, so a small made-up sky ranks a seed's draws for all."""
    photo = torch.ones(1, 3, 32, 64, device=generator.device)
    photo[:, :, 14:] = 0.25
    stops = _draw(generator, photo, seed, [_Pick(number, 0) for number in range(_POOL)])
    levels = np.log(stops[:, :, :14].mean([1, 2, 3]).cpu().numpy() + 0.05)
    levels -= levels[0]
    unused, picks = list(range(1, _POOL)), []
    # The next seed begins on the other side.
    for wanted in np.multiply(_LEVELS, levels.std() * (-1) ** seed):
        number = unused.pop(np.abs(levels[unused] - wanted).argmin())
        # Texture grows with the level: a dim draw would be flat, and a bright one blotchy.
        picks.append(_Pick(number, float(np.exp(-1.6 * levels[number]).clip(0.65, 2))))
    return picks


def _draw(generator: Generator, photo: Tensor, seed: int, picks: list[_Pick]) -> Tensor:
    draw = generator.draw([(seed, pick.number) for pick in picks], *photo.shape[2:])
    z = draw.z * draw.z.new_tensor([pick.number > 0 for pick in picks])[:, None]
    strength = draw.z.new_tensor([pick.noise for pick in picks]).view(-1, 1, 1, 1)
    noise = [level * strength for level in draw.noise]
    with mixed_precision(generator.device):
        stops: Tensor = generator(generator.styles(z), noise, generator.read(photo))
    return stops.clamp_(min=0)
