"""Encoding an ordinary JPEG, for the preview and for a gain-map JPEG's two pictures."""

import imagecodecs
import numpy as np

from glowhdr.arrays import HALF_VALUES, Array
from glowhdr.compose import Composite, Tile
from glowhdr.containers import jpeg
from glowhdr.export.credits import Credits
from glowhdr.photo.colour import icc_profile
from glowhdr.primaries import Chromaticities
from glowhdr.transfer import srgb_encode

LONGEST_SIDE = 65_500
SRGB_CODES = np.rint(255 * srgb_encode(HALF_VALUES.clip(0, 1))).astype(np.uint8)


def encode(codes: Array, quality: int) -> bytes:
    """Tables and scan, with no start marker and no metadata. Chroma is kept at full size."""
    data = bytes(imagecodecs.jpeg8_encode(codes, level=quality, subsampling="444"))
    return data[4 + int.from_bytes(data[4:6]) :]  # past the JFIF segment


def on_white(light: Array, composite: Composite, tile: Tile) -> Array:
    """JPEG has no alpha, so what is transparent becomes paper."""
    return light if composite.view.alpha is None else (light - 1) * composite.opacity(tile) + 1


def exif_segment(credits: Credits, orientation: int = 1) -> bytes:
    return jpeg.segment(jpeg.APP1, credits.exif(orientation))


def xmp_segment(packet: bytes) -> bytes:
    return jpeg.segment(jpeg.APP1, jpeg.XMP + packet)


def profile_segment(chromaticities: Chromaticities, gamma: float | None = None) -> bytes:
    return jpeg.segment(jpeg.APP2, jpeg.ICC + b"\1\1" + icc_profile(chromaticities, gamma))
