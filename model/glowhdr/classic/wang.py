"""After Wang et al. 2007: light lobes over each overexposed area, and texture carried into it.

In the paper a person shapes the lobes and picks the texture. Here both are automatic, and
underexposed areas are left alone.
"""

import cv2
import numpy as np

from glowhdr.arrays import blur
from glowhdr.classic.lobes import light_lobes
from glowhdr.classic.sketch import Sketch
from glowhdr.classic.texture import carried_texture
from glowhdr.expansion import LEVELS, Expansion

_PIXELS = 1280 * 854
_OVEREXPOSED = 0.85
_CLIPPED = 0.97
_DIMMEST_GLOW = 0.25  # What is darker stands in front of a light, and says nothing of it.


def expand(sketch: Sketch, peak: float) -> Expansion:
    luminance = sketch.luminance_at(_PIXELS)
    is_clipped = luminance >= _CLIPPED * max(_OVEREXPOSED / _CLIPPED, sketch.brightest)
    if not is_clipped.any():
        return sketch.expansion(LEVELS)
    logarithm = cv2.log(luminance.clip(1e-3))
    illumination = cv2.bilateralFilter(logarithm, 15, sigmaColor=0.3, sigmaSpace=6)
    is_over = luminance > _OVEREXPOSED
    is_glow = (luminance > _DIMMEST_GLOW) & ~is_clipped

    lobes = light_lobes(illumination, is_over, is_clipped, is_glow, np.log(peak))
    texture = carried_texture(logarithm - illumination, is_clipped, is_glow)
    gain = cv2.exp(blur(lobes, 1) + texture).clip(1, peak)
    blend = ((LEVELS - _OVEREXPOSED) / (1 - _OVEREXPOSED)).clip(0)
    return sketch.expansion(LEVELS, (gain - 1, blend * LEVELS))
