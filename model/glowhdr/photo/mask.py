"""The mask that keeps an area as it was."""

import cv2
import numpy as np

from glowhdr.arrays import Array, channel_max
from glowhdr.photo.read import Source, read_photo


def read_mask(source: Source) -> Array:
    """uint8 [h, w], 255 where the photo is kept: where the picture is white and opaque."""
    if isinstance(source, np.ndarray) and source.dtype == bool:
        source = source.astype(np.uint8) * 255
    picture = read_photo(source)
    full = np.iinfo(picture.pixels.dtype).max
    mask = cv2.convertScaleAbs(channel_max(picture.pixels), alpha=255 / full)
    if picture.alpha is None:
        return mask
    return cv2.multiply(mask, picture.alpha, scale=1 / np.iinfo(picture.alpha.dtype).max, dtype=0)
