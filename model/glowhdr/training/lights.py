"""Lights of real strength, laid into ordinary photos, and the glare that a lens gives them.

HDR files are too few to teach what a sun is, and a photo's own sun was clipped long before.
Everything here is linear light, [count, 3, side, side].
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from glowhdr.networks.filters import blur, brightness
from glowhdr.training.dice import Dice
from glowhdr.training.framing import axes

_REDDENING = (0.4, 0.0, -0.9)  # stops of red, green and blue, for a sun at the horizon


def backlighting(light: Tensor) -> Tensor:
    """[count]: high for a warm glow over dark ground, and low for sunlit clouds or snow."""
    red, green, blue = F.adaptive_avg_pool2d(light, 12).unbind(1)
    glow = (red + green - blue)[:, :8].amax([1, 2])
    return glow / (green.mean([1, 2]) + green[:, 8:].mean([1, 2]) + 0.1)


def add_sun(light: Tensor, dice: Dice) -> tuple[Tensor, Tensor]:
    """The scene with a sun about where it is brightest, and how far that lifts each pixel.

    The sky under the sun's glow has a level of about 1.
    """
    count = len(light)
    across, down, level = _bright_place(light, dice)
    light = light / level
    # Haze scatters more light sideways near the horizon.
    squared = (across / dice.uniform(count, 1, 1.7)) ** 2 + down**2
    reach = dice.octaves(count, 0.1, 0.8)  # where the glow is as bright as the sky
    core, falloff = reach / dice.octaves(count, 3, 14), dice.uniform(count, 0.65, 1.3)
    peak = (1 + (reach / core) ** 2) ** falloff
    glow = peak / (1 + squared / core**2) ** falloff
    radius = dice.octaves(count, 0.015, 0.05)
    disc = ((1 - torch.hypot(across, down) / radius) * 3).clamp(0, 1)
    disc = disc * peak * dice.octaves(count, 2, 40) * dice.chance(count, 0.7)
    # What is dark hides the sun and takes none of its glow, but the lens veils it all the same.
    is_open = ((brightness(light) - 0.2) / 0.45).clamp(0, 1)
    veil = glow * dice.octaves(count, 0.025, 0.4) * _rays(across, down, dice)
    colour = (light.new_tensor(_REDDENING).view(3, 1, 1) * dice.uniform(count, -0.1, 1)).exp2()
    lift = (glow + disc) * is_open
    return light + colour * (light * lift + veil), lift


def brighten_lamps(light: Tensor, is_clipped: Tensor, dice: Dice) -> Tensor:
    """What was clipped in dark surroundings is a lamp or a window, some stops over white."""
    side = light.shape[2]
    darkness = -blur(light.amax(1, True), side / 16).clamp(1 / 16, 1).log2()
    inside = (2 * blur(is_clipped.float(), side / 200) - 1).clamp(min=0)
    return light * (inside * darkness * dice.uniform(len(light), 0, 1.4)).exp2()


def add_glare(light: Tensor, dice: Dice) -> Tensor:
    """Half of the scenes get a lens that scatters up to a few percent of each bright light."""
    count, side = len(light), light.shape[2]
    excess = (light - 1).clamp(min=0)
    share = dice.octaves(count, 0.002, 0.03) * dice.chance(count, 0.5)
    fading = dice.uniform(count, 0.35, 0.8)
    # Bells of doubling width add up to the power law that lenses have.
    small = F.avg_pool2d(excess, 4)
    wide = torch.stack([blur(small, side / 512 * 2**k) * fading**k for k in range(2, 6)]).sum(0)
    near = sum(blur(excess, side / 128 * 2**k) * fading**k for k in range(2))
    return light + share * (near + F.interpolate(wide, side, mode="bilinear"))


def _bright_place(light: Tensor, dice: Dice) -> tuple[Tensor, Tensor, Tensor]:
    """Each pixel's offset from a bright place, most often a high one, and the level there."""
    count, side = len(light), light.shape[2]
    x, y = axes(side, dice.device)
    levels = blur(brightness(light), side / 32)
    whim = F.interpolate(dice.normal(count, 1, 4, 4), side, mode="bicubic")
    place = (levels * (0.15 * whim - 0.2 * x**2 - 1.5 * y.relu()).exp()).flatten(1).argmax(1, True)

    def there(values: Tensor) -> Tensor:
        return values.expand_as(levels).flatten(1).gather(1, place).view(-1, 1, 1, 1)

    return x - there(x), y - there(y), there(levels).clamp(min=0.02)


def _rays(across: Tensor, down: Tensor, dice: Dice) -> Tensor:
    """A factor on the veil: now and then, the star that an aperture's blades make."""
    count = len(across)
    angle = torch.atan2(down, across) + dice.uniform(count, 0, math.pi)
    star = (angle * dice.uniform(count, 3, 10).floor()).cos() ** 8
    return 1 + star * dice.uniform(count, -4, 2).relu()
