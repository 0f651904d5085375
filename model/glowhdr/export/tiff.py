"""32-bit float TIFF with a linear profile, which Lightroom and Photoshop open as HDR."""

from collections.abc import Iterator
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile

from glowhdr.arrays import Array, from_half, in_parallel, spans
from glowhdr.compose import Composite
from glowhdr.export.credits import MAIN_TAGS, SOFTWARE, Credits
from glowhdr.options import ExportOptions
from glowhdr.photo.colour import icc_profile
from glowhdr.primaries import REC709

_STRIP_ROWS = 32  # divides the height of a band
_XMP_TAG = 700


def write(composite: Composite, credits: Credits, options: ExportOptions, path: Path) -> None:
    has_alpha = composite.view.alpha is not None
    xmp = credits.xmp()
    texts = [(t, "s", 0, str(v).encode(), True) for t, v in credits.tags.items() if t in MAIN_TAGS]
    tifffile.imwrite(
        path,
        _strips(composite),
        shape=(composite.height, composite.width, 3 + has_alpha),
        dtype=np.float32,
        byteorder="<",
        photometric="rgb",
        extrasamples=["assocalpha"] if has_alpha else None,
        rowsperstrip=_STRIP_ROWS,
        compression="adobe_deflate",
        predictor="floatingpoint",
        iccprofile=icc_profile(REC709, gamma=1.0),
        software=SOFTWARE,
        metadata=None,
        extratags=[*texts, (_XMP_TAG, "B", len(xmp), xmp, True)],
    )


def _strips(composite: Composite) -> Iterator[bytes]:
    def compress(strip: Array) -> bytes:
        # At a half float's precision, as in the EXR, the file is less than half the size.
        predicted = imagecodecs.floatpred_encode(from_half(strip), axis=-2)
        return bytes(imagecodecs.deflate_encode(predicted.tobytes(), level=1))

    for rows in composite.bands():
        band = composite.premultiplied(np.float16, rows)
        yield from in_parallel(compress, [band[s] for s in spans(len(band), _STRIP_ROWS)])
