"""Meylan et al. 2006: two slopes, which meet at diffuse white.

The share of the range that diffuse surfaces get is the one that leaves them at their level.
"""

import cv2
import numpy as np

from glowhdr.arrays import Array
from glowhdr.classic.sketch import Sketch
from glowhdr.expansion import LEVELS, Expansion

_ROUNDING = 1e-4  # of a mean filter, which would make false highlights
_LEAST_ROOM = 0.02  # above diffuse white; with less, the second slope would stretch only noise
_MOST_ROUNDS = 1000
_SOFTENING = (5, 5)
_DARKEST_SOFTENED = 0.01  # A darker pixel has no colour that would bear the light.


def expand(sketch: Sketch, peak: float) -> Expansion:
    luminance = sketch.luminance
    white = diffuse_white(luminance)
    if white is None or sketch.brightest - white < _LEAST_ROOM:
        return sketch.expansion(LEVELS)

    def slopes(values: Array) -> Array:
        steep = white + (peak - white) * (values - white) / (sketch.brightest - white)
        return np.where(values > white, steep, values)

    above = (luminance > white).view(np.uint8)
    softness = cv2.blur((above | (_neighbours(above) >= 2)).astype(np.float32), _SOFTENING)
    softness[softness < _ROUNDING] = 0
    soft = softness * cv2.blur(slopes(luminance), _SOFTENING)
    curve = slopes(LEVELS)
    return sketch.expansion(
        curve, (softness, -curve), (soft, (LEVELS / _DARKEST_SOFTENED).clip(max=1))
    )


def diffuse_white(luminance: Array) -> float | None:
    """The dimmest highlight. A highlight is too small to outlast a mean filter, so a picture
    with a blown sky has none."""
    size = max(1, round(len(luminance) / 50))
    high, low = (cv2.blur(luminance, (n, n)).max() + _ROUNDING for n in (size, 2 * size + 1))
    core, eligible = luminance > high, luminance > low
    x, y, width, height = cv2.boundingRect((core | eligible).view(np.uint8))
    if not core.any():
        return None
    box = np.s_[y : y + height, x : x + width]
    members = _grown(core[box], eligible[box])
    return float(luminance[box][members].min()) if members.any() else None


def _grown(core: Array, eligible: Array) -> Array:
    """Drop lone members, then admit pixels with four members beside them, until none is left.

    Only a newcomer's neighbours can come next, so each round looks at those alone.
    """
    members = np.pad(core & (_neighbours(core.view(np.uint8)) > 0), 1)
    waiting = (np.pad(eligible, 1) & ~members).ravel()
    stride, flat = members.shape[1], members.ravel()
    around = np.delete(np.add.outer([-stride, 0, stride], [-1, 0, 1]), 4)
    due = np.flatnonzero(waiting)
    for _ in range(_MOST_ROUNDS):
        admitted = due[flat[due[:, None] + around].sum(1) >= 4]
        if not admitted.size:
            break
        flat[admitted], waiting[admitted] = True, False
        due = np.unique(admitted[:, None] + around)
        due = due[waiting[due]]
    return flat.reshape(members.shape)[1:-1, 1:-1]


def _neighbours(mask: Array) -> Array:
    block = cv2.boxFilter(mask, -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT)
    count: Array = block - mask
    return count
