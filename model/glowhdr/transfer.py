"""Curves between linear light and encoded values, both in [0, 1]."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Values = NDArray[Any]


def srgb_decode(encoded: Values) -> Values:
    return np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


def srgb_encode(linear: Values) -> Values:
    curved = 1.055 * np.maximum(linear, 0) ** (1 / 2.4) - 0.055
    return np.where(linear <= 0.0031308, linear * 12.92, curved)


def camera_decode(encoded: Values, beta: float = 0.6, gamma: float = 0.9) -> Values:
    """The inverse of GlowGAN's mean camera response (eq. 1)."""
    linear: Values = (beta * encoded / (1 + beta - encoded)) ** (1 / gamma)
    return linear


def pq_encode(linear: Values) -> Values:
    """SMPTE ST 2084; 1 is 10,000 cd/m2."""
    power = linear ** (2610 / 16384)
    encoded: Values = ((3424 + 77216 * power) / (4096 + 76544 * power)) ** (2523 / 32)
    return encoded
