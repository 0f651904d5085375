"""Undoing the colour that JPEG's half-size chroma bleeds into clipped pixels."""

import cv2
import imagecodecs
import numpy as np

from glowhdr.arrays import Array, blur, channel_max, resize

_CHROMA_TO_RGB = np.array([[0, 0, 1.402], [0, -0.344136, -0.714136], [0, 1.772, 0]], np.float32)
_LUMA_NOISE = 3  # codes
_SHARPENING = 2  # The fit sees only the coarse luma, and so comes out too flat.


def restore_whites(data: bytes) -> Array:
    """A YCbCr JPEG's pixels as stored, with no more colour than each one's luma has room for.

    The luma is kept at full size, and one near white can only have come from a white pixel. The
    decoder instead leaves that pixel tinted, which makes it look barely clipped.
    """
    planes = imagecodecs.jpeg8_decode(data, colorspace="YCBCR", outcolorspace="YCBCR")
    luma = planes[..., :1].astype(np.float32)
    colour = _sharpened(cv2.transform(planes - np.float32(128), _CHROMA_TO_RGB), luma)
    room = (255 - _LUMA_NOISE - luma) / np.maximum(channel_max(colour), 1e-3)[..., None]
    restored: Array = luma + colour * room.clip(0, 1)
    # A channel that was at white stays there.
    restored[luma + colour > 253] = 255
    return cv2.convertScaleAbs(restored.clip(0))


def _sharpened(colour: Array, luma: Array) -> Array:
    """Give the colour the luma's fine detail, as far as the two vary together nearby."""
    luma = cv2.cvtColor(luma, cv2.COLOR_GRAY2RGB)
    coarse = resize(resize(luma, *((side + 1) // 2 for side in luma.shape[:2])), *luma.shape[:2])
    mean = blur(coarse, 1.2)
    covariance = blur(coarse * colour, 1.2) - mean * blur(colour, 1.2)
    slope = covariance / (blur(coarse**2, 1.2) - mean**2 + 30)
    sharpened: Array = colour + _SHARPENING * slope * (luma - coarse)
    return sharpened
