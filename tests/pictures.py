"""Small made-up photos."""

import io

import numpy as np
from PIL import Image

from glowhdr.transfer import srgb_encode


def shoot(radiance):
    """Clip linear light and encode it as 8-bit sRGB."""
    return np.rint(srgb_encode(np.clip(radiance, 0, 1)) * 255).astype(np.uint8)


def sunset(width=320, height=240, seed=0):
    """Dark hills under a sky whose sun and glow are blown."""
    y, x = np.mgrid[0 : 1 : height * 1j, 0 : 1 : width * 1j].astype(np.float32)
    glow = 0.45 + 0.12 / (0.01 + (x - 0.6) ** 2 + (y - 0.3) ** 2)
    sky = glow[..., None] * np.float32([1, 0.85, 0.7])
    grain = np.random.default_rng(seed).uniform(0.6, 1.4, (height, width, 1))
    hills = grain * np.float32([0.06, 0.08, 0.03])
    return shoot(np.where((y > 0.62 + 0.06 * np.sin(9 * x))[..., None], hills, sky))


def dim(width=64, height=48):
    """Nothing is clipped."""
    return (sunset(width, height) * 0.7).astype(np.uint8)


def encode(pixels, suffix="jpg", **options):
    if suffix == "jpg":
        options.setdefault("quality", 92)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, Image.registered_extensions()[f".{suffix}"], **options)
    return file.getvalue()
