"""Where a photo's white lies. Editing or video-range coding can leave it under full scale."""

import cv2
import numpy as np

from glowhdr.arrays import Array, thinned, to_8_bits

FULL_SCALE = (255, 255, 255)
_LOWEST_WHITE = 234  # video range ends at 235


def find_white(pixels: Array) -> tuple[int, ...]:
    """Each channel's clip level, as an 8-bit code.

    Clipping piles values up at one level and leaves next to none above it. A bright wall or an
    overcast sky spreads over many levels instead.
    """
    sample = to_8_bits(thinned(pixels, 250_000))
    is_pale = cv2.inRange(sample, np.full(3, _LOWEST_WHITE - 16), np.full(3, 255))
    white = []
    for channel in range(3):
        counts = cv2.calcHist([sample], [channel], is_pale, [256], [0, 256]).ravel()
        level = _LOWEST_WHITE + int(counts[_LOWEST_WHITE:].argmax())
        pile = counts[level - 1 : level + 2].sum()
        slope = counts[level - 8 : level - 2].sum()
        above = np.count_nonzero(sample[..., channel] > level + 1)
        if pile < max(4, 0.002 * is_pale.size, 2.5 * slope) or above > 0.2 * pile:
            return FULL_SCALE
        if pile > 0.98 * is_pale.size:
            return FULL_SCALE  # A blank sheet says nothing of where white lies.
        white.append(level)
    return tuple(white)
