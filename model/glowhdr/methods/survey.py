"""A photo at the size of its gain map: between the network's size and its own."""

from dataclasses import dataclass

import cv2
import numpy as np

from glowhdr.arrays import Array, channel_max, in_parallel, shrink, smoothstep
from glowhdr.methods.chroma import restore_whites
from glowhdr.photo.clipping import find_clipping
from glowhdr.photo.codec import reporting_damage
from glowhdr.photo.orientation import upright
from glowhdr.photo.photo import Photo

_LARGEST_AREA = 750_000
# In a larger photo, a network's cell is far wider than the colour that JPEG bleeds.
_SMALL_PHOTO = 1_200_000


@dataclass(frozen=True)
class Survey:
    """The arrays are float32, 0 to 1."""

    light: Array  # [h, w, 3], linear, 1 at the photo's white
    clipped: Array  # [h, w, 3]: the share of each cell that takes a channel's gain
    white: Array  # [h, w]: the share that takes all three channels' gain
    bright: Array  # [h, w]: whether the cell is near white, with nothing dark mixed in
    pixels_a_cell: float


def survey_of(photo: Photo) -> Survey:
    height, width = photo.height, photo.width
    while height * width > _LARGEST_AREA:
        height, width = max(1, height // 2), max(1, width // 2)
    planes = [photo.visible, photo.clipping.weights]
    jpeg = photo.jpeg
    if jpeg and jpeg.has_coarse_chroma and photo.height * photo.width <= _SMALL_PHOTO:
        with reporting_damage("JPEG"):
            restored = upright(restore_whites(jpeg.data), jpeg.orientation)
        planes = [restored, find_clipping(restored, photo.white).weights]
    codes, weights = in_parallel(lambda plane: shrink(plane, height, width), planes)
    curves = photo.colour.curves
    white = curves[np.multiply(photo.white, len(curves) // 255), 0, range(3)]
    light = cv2.LUT(codes, np.minimum(curves / np.maximum(white, 1e-3), 1))
    shares = weights * np.float32(1 / 255)
    return Survey(
        light,
        cv2.cvtColor(shares, cv2.COLOR_RGBA2RGB),
        cv2.extractChannel(shares, 3),
        smoothstep(channel_max(light), 0.65, 0.85),
        photo.height * photo.width / (height * width),
    )
