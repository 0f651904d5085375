"""Half-float OpenEXR."""

from pathlib import Path

import numpy as np
import OpenEXR
from PIL.ExifTags import Base

from glowhdr.arrays import THREADS
from glowhdr.compose import Composite
from glowhdr.export.credits import SOFTWARE, Credits
from glowhdr.options import ExportOptions
from glowhdr.primaries import REC709

OpenEXR.set_global_thread_count(THREADS)

# OpenEXR's standard attributes, and two of our own for which it has none.
_TEXTS = {
    Base.Artist: "author",
    Base.Copyright: "owner",
    Base.ImageDescription: "comments",
    Base.DateTimeOriginal: "capDate",
    Base.Make: "cameraMake",
    Base.Model: "cameraModel",
    Base.LensMake: "lensMake",
    Base.LensModel: "lensModel",
}
_NUMBERS = {
    Base.ExposureTime: "expTime",
    Base.FNumber: "aperture",
    Base.ISOSpeedRatings: "isoSpeed",
    Base.FocalLength: "nominalFocalLength",
}


def write(composite: Composite, credits: Credits, options: ExportOptions, path: Path) -> None:
    header = {
        "type": OpenEXR.scanlineimage,
        "compression": OpenEXR.DWAA_COMPRESSION if options.lossy else OpenEXR.PIZ_COMPRESSION,
        "chromaticities": REC709,
        **_attributes(credits),
    }
    pixels = composite.premultiplied(np.float16)
    channels = {"RGBA"[: pixels.shape[2]]: pixels}
    # Through a Python file, a full disk is an OSError like any other.
    with path.open("wb") as file:
        OpenEXR.File(header, channels).write(file)


def _attributes(credits: Credits) -> dict[str, object]:
    found: dict[str, object] = {"software": SOFTWARE}
    found |= {f"glowhdr:{name}": value for name, value in credits.recipe.items()}
    for tag, value in credits.tags.items():
        if tag in _TEXTS:
            found[_TEXTS[tag]] = value
        elif tag in _NUMBERS:
            found[_NUMBERS[tag]] = float(value)
    if credits.position:
        found |= {name: v for name, v in vars(credits.position).items() if v is not None}
    return found
