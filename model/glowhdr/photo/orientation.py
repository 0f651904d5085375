"""Exif's eight orientations."""

import cv2

from glowhdr.arrays import Array

# Whether to transpose, and then OpenCV's code for the flip.
_STEPS = {
    2: (False, 1),
    3: (False, -1),
    4: (False, 0),
    5: (True, None),
    6: (True, 1),
    7: (True, -1),
    8: (True, 0),
}


def upright(stored: Array, orientation: int) -> Array:
    transpose, flip = _STEPS.get(orientation, (False, None))
    image = cv2.transpose(stored) if transpose else stored
    return image if flip is None else cv2.flip(image, flip)


def as_stored(image: Array, orientation: int) -> Array:
    return upright(image, {6: 8, 8: 6}.get(orientation, orientation))
