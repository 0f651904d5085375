"""Rempel et al. 2007 (Ldr2Hdr): a smooth gain round saturated areas, which stops at edges.

The paper's stretch to a display's range is left out, so that midtones keep their level, and its
amplification is the peak: 4 in the paper, which is 2 stops.
"""

import cv2
import numpy as np

from glowhdr.arrays import Array, blur
from glowhdr.classic.sketch import Sketch
from glowhdr.expansion import LEVELS, Expansion

_SPREAD = 150 / 1920  # of the width
_EDGE = 0.05
_SOBEL_WEIGHT = 96  # the sum of the 5 x 5 kernel's absolute weights


def expand(sketch: Sketch, peak: float) -> Expansion:
    luminance = sketch.luminance
    glow = blur(sketch.saturated, _SPREAD * luminance.shape[1])
    across, down = (cv2.Sobel(luminance, -1, x, 1 - x, ksize=5) for x in (1, 0))
    is_open = (cv2.magnitude(across, down) < _EDGE * _SOBEL_WEIGHT) & (glow > 0.001)
    reached = _flooded(sketch.saturated >= 0.5, is_open).view(np.uint8)
    opened = cv2.morphologyEx(reached, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    weight = glow * blur(opened.astype(np.float32), 1)
    return sketch.expansion(LEVELS, (weight, (peak - 1) * LEVELS))


def _flooded(seeds: Array, is_open: Array) -> Array:
    count, found = cv2.connectedComponents((seeds | is_open).view(np.uint8), connectivity=8)
    labels = np.asarray(found, np.int32)
    is_seeded = np.zeros(count, bool)
    is_seeded[labels[seeds]] = True
    return is_seeded.take(labels)
