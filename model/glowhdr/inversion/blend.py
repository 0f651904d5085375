"""From a fitted scene to the stops that the photo's clipped pixels gain."""

import torch.nn.functional as F
from torch import Tensor

from glowhdr.networks.camera import inverse_response
from glowhdr.networks.filters import blur, blur_within, brightness, clipped_share

# Structure is what differs from the mean over about this share of the picture's side.
STRUCTURE_REACH = 1 / 14
# Over about this share, it fades out toward the edge of a white area.
EDGE_REACH = 1 / 80
# The most that structure changes a pixel, in stops.
MOST_RELIEF = 0.8
# The relief, in log2 of the encoded value, that tells a clouded sky from a clear one.
CLEAR_RELIEF = 0.006
MOST_STOPS = 16


def blend_unaided(picture: Tensor, scenes: Tensor) -> Tensor:
    """The paper's m 2^(e/2) S(w) + (1 - m) CRF^-1(l), as stops over CRF^-1(l)."""
    mask = clipped_share(picture).amax(1, keepdim=True)
    own = inverse_response(picture).clamp(min=1e-4)
    blended = own.lerp(_enlarge(scenes, picture).clamp(max=MOST_STOPS).exp2(), mask)
    return (blended / own).log2().clamp(0, MOST_STOPS)


def blend_anchored(picture: Tensor, scenes: Tensor, estimate: Tensor) -> Tensor:
    """The estimate's level and colour, with the scenes' light and shade where all is white.

    Where a channel survives, the photo shows the true structure, and another would tint it. Near
    an outline, the scene's own is never quite in place, and would draw a rim.
    """
    side = (picture.shape[2] * picture.shape[3]) ** 0.5
    white = (clipped_share(blur(picture, 1)).amin(1, keepdim=True) * 2).clamp(max=1)
    # The frame counts as an outline: a generator's padding leaves lines there.
    framed = F.pad(white, [8] * 4)
    inside = (blur(framed, side * EDGE_REACH)[..., 8:-8, 8:-8] * 2 - 1).clamp(0, 1).square()
    relief = brightness(_enlarge(scenes, picture))
    for _ in range(2):  # once would leave a band where a gradient meets an edge
        relief = relief - blur_within(relief, inside, side * STRUCTURE_REACH)
    relief = relief * _cloudiness(picture, white, side)
    # Shade can't go below the clip level, and one-sided relief would raise the level.
    room = blur_within(estimate.amin(1, keepdim=True), white, 2).clamp(1e-3, MOST_RELIEF)
    return (estimate + inside * white * room * (relief / room).tanh()).clamp(min=0)


def _cloudiness(picture: Tensor, white: Tensor, side: float) -> Tensor:
    """1, unless the sky that shows round the white area is smooth: that gets only a faint veil."""
    bright = (picture.amax(1, keepdim=True) > 0.7) * (picture.amin(1, keepdim=True) < 0.96)
    around = (blur(bright.float(), 3) > 0.97) * blur(white, side * STRUCTURE_REACH)
    light = (picture.amin(1, keepdim=True) + 0.05).log2()
    relief = (blur(light, 1) - blur(light, 3)).abs()
    texture = relief / (relief + CLEAR_RELIEF)
    # With little sky to go by, the doubt goes to clouds.
    share = ((texture * around).mean() + 1e-3) / (around.mean() + 1e-3)
    return (4 * share - 0.8).clamp(0.3, 1)


def _enlarge(scenes: Tensor, picture: Tensor) -> Tensor:
    return F.interpolate(scenes, picture.shape[2:], mode="bicubic", antialias=True)
