"""Cameras as users have them: from a scene's light to an 8-bit photo, and back."""

from io import BytesIO
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from glowhdr.networks.camera import BETA, GAMMA, SPREAD, inverse_response, response
from glowhdr.training.dice import Dice

# Up to this value a photo is taken at its word. What a shoulder squeezed in above it is lost.
_KNEE = 0.975
# In a small JPEG, ringing and bled colour make a strong light look barely clipped.
JPEG_SHARE = 0.45


class Curve(NamedTuple):
    """The parameters of `response`, for each picture."""

    beta: Tensor
    gamma: Tensor

    @classmethod
    def random(cls, softness: Tensor, dice: Dice) -> "Curve":
        """At softness 0, one of GlowGAN's. At 1, the top tenth of the values holds 1.5 stops."""
        beta, gamma = SPREAD * dice.normal(2, len(softness), 1, 1, 1)
        return cls((BETA + beta) * (-4.3 * softness).exp2(), GAMMA + gamma + 0.6 * softness)


def photograph(radiance: Tensor, is_soft: Tensor, dice: Dice) -> tuple[Tensor, Tensor]:
    """The photo, in 8-bit steps and often a JPEG, and each channel's lost stops."""
    count = len(radiance)
    curve = Curve.random(is_soft * dice.uniform(count, 0.35, 1), dice)
    # Such cameras also fade a bright colour to white.
    fading = is_soft * dice.uniform(count, -0.1, 0.3).relu()
    photo = response(radiance + fading * (radiance.amax(1, True) - 0.4).relu(), *curve)
    knee = radiance.new_tensor(_KNEE)
    white = inverse_response(knee, *curve) / srgb_decode(knee)
    is_srgb = ~is_soft & dice.chance(count, 0.35)
    photo, white = torch.where(is_srgb, srgb_encode(radiance), photo), white.masked_fill(is_srgb, 1)
    # Noise that also darkens, since a compressed photo's white is seldom quite 255.
    noise = dice.normal(*photo.shape) - dice.uniform(count, 0, 2)
    codes = (photo * 255 + noise * dice.uniform(count, -1, 1).relu()).round().clamp(0, 255)
    return _some_as_jpeg(codes, dice) / 255, (radiance / white).clamp(min=1).log2()


def _some_as_jpeg(codes: Tensor, dice: Dice) -> Tensor:
    pictures = codes.byte().movedim(1, 3).cpu().numpy()
    for index in np.flatnonzero(dice.host.random(len(codes)) < JPEG_SHARE):
        file = BytesIO()
        Image.fromarray(pictures[index]).save(file, "JPEG", quality=int(dice.host.integers(78, 98)))
        pictures[index] = Image.open(file)
    return torch.from_numpy(pictures).to(codes.device).movedim(3, 1)


def srgb_encode(light: Tensor) -> Tensor:
    """Clips first. The floor under the power keeps its gradient finite."""
    light = light.clamp(0, 1)
    curved = 1.055 * light.clamp(min=0.003) ** (1 / 2.4) - 0.055
    return torch.where(light > 0.0031308, curved, 12.92 * light)


def srgb_decode(photo: Tensor) -> Tensor:
    return torch.where(photo > 0.04045, ((photo + 0.055) / 1.055) ** 2.4, photo / 12.92)
