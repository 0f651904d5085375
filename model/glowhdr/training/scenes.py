"""Overexposed photos whose lost highlights are known: what a guided prior learns from.

A batch is made in two stages. Each *source* supplies its share of scenes, as radiance with 1 at
the clip level; then `photograph` shoots them all. A new kind of scene is one more source in
`sources`; a new flaw of real cameras goes in `photograph`.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from glowhdr.networks.camera import inverse_response
from glowhdr.networks.filters import brightness
from glowhdr.training import framing
from glowhdr.training.dice import Dice
from glowhdr.training.lights import add_glare, add_sun, backlighting, brighten_lamps
from glowhdr.training.photography import Curve, photograph
from glowhdr.training.pictures import Pictures, Pool

SUN_SHARE = 0.18  # of the scenes that are made from photos
# A soft shoulder makes a strong light look barely clipped. Were it more common, a sky that really
# is barely clipped would come back far too bright.
SOFT_SHARE = 0.15


class Scenes(NamedTuple):
    radiance: Tensor  # [count, 3, side, side], linear, 1 at the clip level
    at_least: Tensor  # true where the original was clipped already: its radiance is only a floor
    is_soft: Tensor  # [count, 1, 1, 1]: whether to shoot it with a soft shoulder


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
    rest = 1 - hdr_share if found else 1
    return [
        *found,
        (partial(from_photos, pictures.photos), rest * (1 - SUN_SHARE)),
        (partial(with_suns, pictures.photos), rest * SUN_SHARE),
    ]


def shoot(mix: list[tuple[Source, float]], count: int, side: int, dice: Dice) -> Shots:
    """A batch in random order, with each source's share right to within one scene."""
    edges = np.cumsum([0, *(weight for _, weight in mix)])
    counts = np.diff(np.floor(edges / edges[-1] * count + dice.host.random()).astype(int))
    parts = [source(int(n), side, dice) for (source, _), n in zip(mix, counts, strict=True) if n]
    order = dice.order(count)
    radiance, at_least, is_soft = (torch.cat(field)[order] for field in zip(*parts, strict=True))
    return Shots(*photograph(add_glare(radiance, dice), is_soft, dice), at_least)


def from_photos(pool: Pool, count: int, side: int, dice: Dice) -> Scenes:
    """An ordinary photo teaches too: brightened until it clips, it shows what was lost."""
    light, is_clipped = _light_of_photos(pool, count, side, dice)
    push = (overexposure(light, dice) + dice.uniform(count, 0, 0.7)).clamp(0.3, 4)
    light = brighten_lamps(light, is_clipped, dice) * push.exp2()
    return Scenes(light, is_clipped, dice.chance(count, SOFT_SHARE))


def with_suns(pool: Pool, count: int, side: int, dice: Dice) -> Scenes:
    """Of three times as many photos, those that look into the light get a sun."""
    light, is_clipped = _light_of_photos(pool, 3 * count, side, dice)
    chosen = backlighting(light).topk(count).indices
    light, lift = add_sun(light[chosen], dice)
    light = light * dice.octaves(count, 0.25, 1.6)
    return Scenes(light, is_clipped[chosen] & (lift < 1), dice.chance(count, 0.9))


def from_hdr(
    pool: Pool, frame: Callable[[Tensor, int, Dice], Tensor], count: int, side: int, dice: Dice
) -> Scenes:
    stops = frame(pool.pick(count, dice), side, dice)
    stops = brightness(stops).lerp(stops, dice.uniform(count, 0.7, 1.5))  # photos are more vivid
    light = _tint((stops * dice.uniform(count, 0.88, 1.12)).exp2(), 0.15, dice)
    push = overexposure(light, dice) + dice.uniform(count, -0.6, 0.7).relu()
    nowhere = torch.zeros_like(light, dtype=torch.bool)
    return Scenes(light * push.exp2(), nowhere, dice.chance(count, SOFT_SHARE))


def overexposure(light: Tensor, dice: Dice) -> Tensor:
    """The stops that make 0.4% to 56% of each scene clip; small shares are the likelier."""
    brightest_first = light[:, :, ::4, ::4].amax(1).flatten(1).sort(descending=True).values
    share = 0.004 + 0.56 * dice.uniform(len(light)).view(-1, 1) ** 1.7
    level = brightest_first.gather(1, (share * brightest_first.shape[1]).long())
    return -level.clamp(min=1e-5).log2().view(-1, 1, 1, 1)


def _light_of_photos(pool: Pool, count: int, side: int, dice: Dice) -> tuple[Tensor, Tensor]:
    """Linear light, by a guess at each photo's curve; and where the photo was clipped."""
    photo = framing.crop(pool.pick(count, dice), side, dice, closest=0.75).clamp(0, 1)
    light = inverse_response(photo, *Curve.random(dice.uniform(count, -0.1, 0.25), dice))
    return _tint(light ** dice.uniform(count, 0.95, 1.3), 0.06, dice), photo > 0.96


def _tint(light: Tensor, stops: float, dice: Dice) -> Tensor:
    return light * (stops * dice.normal(len(light), 3, 1, 1)).exp2()
