"""PIQE (Venkatanath et al. 2015), a score that needs no reference: 0 is best, 100 worst.

The one open package for it scales each picture to its own maximum, which would undo PU21.
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from glowhdr.arrays import Array

_BLOCK, _SEGMENT = 16, 6
_ACTIVE_VARIANCE, _FLAT_DEVIATION = 0.1, 0.1


def piqe(grey: Array) -> float:
    """`grey` is [h, w], in steps like those of 8-bit codes."""
    blocks = _blocks(_normalised(np.pad(grey, [(0, -n % _BLOCK) for n in grey.shape], "symmetric")))
    variance = blocks.var((1, 2), ddof=1)
    blocks, variance = blocks[variance > _ACTIVE_VARIANCE], variance[variance > _ACTIVE_VARIANCE]

    edges = np.stack([blocks[:, 0], blocks[:, -1], blocks[..., 0], blocks[..., -1]], 1)
    segments = sliding_window_view(edges, _SEGMENT, axis=2)
    is_impaired = (segments.std(3, ddof=1) < _FLAT_DEVIATION).any((1, 2))

    # The surround leaves out columns 7 and 9, as in the published scores.
    centre, surround = blocks[..., 7:9], np.delete(blocks, [7, 9], axis=2)
    ratio = centre.std((1, 2), ddof=1) / surround.std((1, 2), ddof=1).clip(1e-12)
    deviation = np.sqrt(variance)
    is_noisy = deviation > 2 * np.abs(deviation - ratio) / np.maximum(deviation, ratio)

    distortion = is_impaired * (1 - variance) + is_noisy * variance
    return float(100 * (distortion.sum() + 1) / (len(blocks) + 1))


def _normalised(grey: Array) -> Array:
    """Less the local mean, over the local contrast."""

    def local(values: Array) -> Array:
        return cv2.GaussianBlur(values, (7, 7), 7 / 6, borderType=cv2.BORDER_REPLICATE)

    grey = grey.astype(float)
    mean = local(grey)
    normalised: Array = (grey - mean) / (np.sqrt(np.abs(local(grey * grey) - mean * mean)) + 1)
    return normalised


def _blocks(plane: Array) -> Array:
    grid = plane.reshape(len(plane) // _BLOCK, _BLOCK, -1, _BLOCK)
    return grid.swapaxes(1, 2).reshape(-1, _BLOCK, _BLOCK)
