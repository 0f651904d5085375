"""Linear light as ordinary pictures, for reports and studies."""

from collections.abc import Iterable
from io import BytesIO

import numpy as np
from PIL import Image

from glowhdr.arrays import Array, look_up, resize
from glowhdr.export.plain_jpeg import SRGB_CODES
from glowhdr.lighting import coverage

EXPOSURES = (0, -2, -4)
_BACKDROP = 0.02
_BRIGHTEST_SHADE = 0.7


def exposed(light: Array, ev: float = 0) -> Array:
    """uint8 sRGB, clipped."""
    return look_up((light * 2**ev).clip(0, 1).astype(np.float32), SRGB_CODES)


def scaled_to(light: Array, height: int) -> Array:
    return resize(light, height, max(1, round(light.shape[1] * height / len(light))))


def exposure_strip(light: Array, height: int) -> Array:
    small = scaled_to(light, height)
    return np.hstack([exposed(small, ev) for ev in EXPOSURES])


def sphere_exposure(diffuse: Array) -> float:
    """The EV at which a diffuse sphere just stays under white."""
    return float(np.log2(_BRIGHTEST_SHADE / max(diffuse.max(), 1e-6)))


def sphere_row(spheres: Iterable[Array], ev: float) -> Array:
    def framed(sphere: Array) -> Array:
        share = coverage(len(sphere))[..., None]
        return exposed((sphere * 2**ev).clip(0, 1) * share + _BACKDROP * (1 - share))

    return np.hstack([framed(sphere) for sphere in spheres])


def encoded(picture: Array, format: str) -> bytes:
    file = BytesIO()
    Image.fromarray(picture).save(file, format, quality=82, compress_level=3)
    return file.getvalue()
