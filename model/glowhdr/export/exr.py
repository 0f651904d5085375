"""Half-float OpenEXR."""

from pathlib import Path

import numpy as np
from PIL.ExifTags import Base

from glowhdr.compose import Composite
from glowhdr.export.credits import SOFTWARE, Credits
from glowhdr.hdr_files import write_exr
from glowhdr.options import ExportOptions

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
    write_exr(path, composite.premultiplied(np.float16), options.lossy, **_attributes(credits))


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
