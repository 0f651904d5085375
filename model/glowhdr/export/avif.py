"""10-bit AVIF: Rec.2020 primaries, the PQ curve, and the photo's white at 203 cd/m2."""

from pathlib import Path

import cv2
import imagecodecs
import numpy as np

from glowhdr.arrays import HALF_VALUES, THREADS, Array, look_up
from glowhdr.compose import Composite, Tile
from glowhdr.containers import heif, jpeg
from glowhdr.export.credits import Credits
from glowhdr.export.limits import check_sides
from glowhdr.options import ExportOptions
from glowhdr.primaries import REC709, REC2020, conversion
from glowhdr.transfer import pq_encode

_WHITE = 203 / 10_000  # ITU-R BT.2408
_REC2020_CODE, _PQ_CODE = 9, 16  # ITU-T H.273
_LONGEST_SIDE = 32_768  # what decoders accept by default


def write(composite: Composite, credits: Credits, options: ExportOptions, path: Path) -> None:
    check_sides(composite, "AVIF", _LONGEST_SIDE)
    codes = np.rint(1023 * pq_encode((HALF_VALUES * _WHITE).clip(0, 1))).astype(np.uint16)
    matrix = conversion(REC709, REC2020) @ composite.photo.colour.to_rec709

    def paint(tile: Tile, out: Array) -> None:
        out[:] = look_up(composite.light(tile, composite.stops(tile), matrix), codes)

    pixels, alpha = composite.render(paint, np.uint16), composite.view.alpha
    if alpha is not None:
        opacity = cv2.multiply(alpha, 1023 / np.iinfo(alpha.dtype).max, dtype=cv2.CV_16U)
        pixels = np.dstack([pixels, opacity])
    avif = imagecodecs.avif_encode(
        pixels,
        level=88,
        speed=9,
        bitspersample=10,
        pixelformat="444",
        numthreads=THREADS,
        primaries=_REC2020_CODE,
        transfer=_PQ_CODE,
        matrix=_REC2020_CODE,
    )
    exif = credits.exif().removeprefix(jpeg.EXIF)
    path.write_bytes(heif.with_metadata(bytes(avif), exif, credits.xmp()))
