"""Overexposed photos whose lost highlights are known: what a guided prior learns from.

A batch is made in two stages. Each *source* supplies its share of scenes, as radiance with 1 at
the clip level; then `photograph` shoots them all. A new kind of scene (a synthetic sky, lamps laid
into a photo) is one more source in `sources`; a new flaw of real cameras goes in `photograph`.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from glowhdr.networks.camera import BETA, GAMMA, SPREAD, inverse_response, response
from glowhdr.training import framing
from glowhdr.training.dice import Dice
from glowhdr.training.pictures import Pictures, Pool


class Scenes(NamedTuple):
    radiance: Tensor  # [count, 3, side, side], linear, 1 at the clip level
    at_least: Tensor  # true where the original was clipped already: its radiance is only a floor


class Shots(NamedTuple):
    photo: Tensor  # encoded, 0 to 1, in 8-bit steps
    lost: Tensor  # each channel's stops above the clip level
    at_least: Tensor


Source = Callable[[int, int, Dice], Scenes]  # of count, side and dice


def sources(pictures: Pictures, hdr_share: float) -> list[tuple[Source, float]]:
    """Each source, with its weight in a batch."""
    found: list[tuple[Source, float]] = []
    hdr_files = len(pictures.panoramas) + len(pictures.views)
    close_up = partial(framing.crop, closest=0.6, mode="bilinear")
    for pool, frame in ((pictures.panoramas, framing.view), (pictures.views, close_up)):
        if pool:
            found.append((partial(from_hdr, pool, frame), hdr_share * len(pool) / hdr_files))
    return [*found, (partial(from_photos, pictures.photos), 1 - hdr_share if found else 1)]


def shoot(mix: list[tuple[Source, float]], count: int, side: int, dice: Dice) -> Shots:
    """A batch in random order, with each source's share right to within one scene."""
    edges = np.cumsum([0, *(weight for _, weight in mix)])
    counts = np.diff(np.floor(edges / edges[-1] * count + dice.host.random()).astype(int))
    parts = [source(int(n), side, dice) for (source, _), n in zip(mix, counts, strict=True) if n]
    order = dice.order(count)
    radiance, at_least = (torch.cat(field)[order] for field in zip(*parts, strict=True))
    return Shots(photograph(radiance, dice), radiance.clamp(min=1).log2(), at_least)


def from_photos(pool: Pool, count: int, side: int, dice: Dice) -> Scenes:
    """An ordinary photo teaches too: brightened until it clips, it shows what was lost."""
    photo = framing.crop(pool.pick(count, dice), side, dice, closest=0.75).clamp(0, 1)
    light = inverse_response(photo, dice.uniform(count, 0.25, 0.8), _around(GAMMA, count, dice))
    light = _tint(light ** dice.uniform(count, 0.95, 1.3), 0.06, dice)
    push = (overexposure(light, dice) + dice.uniform(count, 0, 0.7)).clamp(0.35, 4)
    return Scenes(light * push.exp2(), photo > 0.975)


def from_hdr(
    pool: Pool, frame: Callable[[Tensor, int, Dice], Tensor], count: int, side: int, dice: Dice
) -> Scenes:
    stops = frame(pool.pick(count, dice), side, dice)
    light = _tint((stops * dice.uniform(count, 0.88, 1.12)).exp2(), 0.15, dice)
    push = overexposure(light, dice) + dice.uniform(count, -0.6, 0.7).relu()
    return Scenes(light * push.exp2(), torch.zeros_like(light, dtype=torch.bool))


def overexposure(light: Tensor, dice: Dice) -> Tensor:
    """The stops that make 0.4% to 56% of each scene clip; small shares are the likelier."""
    brightest_first = light[:, :, ::4, ::4].amax(1).flatten(1).sort(descending=True).values
    share = 0.004 + 0.56 * dice.uniform(len(light)).view(-1, 1) ** 1.7
    level = brightest_first.gather(1, (share * brightest_first.shape[1]).long())
    return -level.clamp(min=1e-5).log2().view(-1, 1, 1, 1)


def photograph(radiance: Tensor, dice: Dice) -> Tensor:
    """Through a random response or sRGB's, with a little noise, to 8 bits."""
    count = len(radiance)
    steep = dice.chance(count, 0.3)
    beta = torch.where(steep, dice.uniform(count, 0.2, 0.5), _around(BETA, count, dice))
    photo = response(radiance, beta, _around(GAMMA, count, dice))
    photo = torch.where(dice.chance(count, 0.35), srgb_encode(radiance), photo)
    # Noise that also darkens, since a compressed photo's white is seldom quite 255.
    noise = (dice.normal(*photo.shape) - dice.uniform(count, 0, 2)) * dice.uniform(
        count, -1, 1
    ).relu()
    return (photo * 255 + noise).round().clamp(0, 255) / 255


def srgb_encode(light: Tensor) -> Tensor:
    """Clips first. The floor under the power keeps its gradient finite."""
    light = light.clamp(0, 1)
    curved = 1.055 * light.clamp(min=0.003) ** (1 / 2.4) - 0.055
    return torch.where(light > 0.0031308, curved, 12.92 * light)


def srgb_decode(photo: Tensor) -> Tensor:
    return torch.where(photo > 0.04045, ((photo + 0.055) / 1.055) ** 2.4, photo / 12.92)


def _around(mean: float, count: int, dice: Dice) -> Tensor:
    return mean + SPREAD * dice.normal(count, 1, 1, 1)


def _tint(light: Tensor, stops: float, dice: Dice) -> Tensor:
    return light * (stops * dice.normal(len(light), 3, 1, 1)).exp2()
