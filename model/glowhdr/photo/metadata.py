"""Author, copyright, camera data and location. Only what is listed here leaves with a result."""

import contextlib
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from io import BytesIO
from xml.etree import ElementTree

from PIL import Image
from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import IFDRational

Value = str | int | IFDRational

TEXT_TAGS = (
    Base.Artist,
    Base.Copyright,
    Base.ImageDescription,
    Base.Make,
    Base.Model,
    Base.LensMake,
    Base.LensModel,
    Base.DateTimeOriginal,
    Base.OffsetTimeOriginal,
)
NUMBER_TAGS = (
    Base.ExposureTime,
    Base.FNumber,
    Base.ISOSpeedRatings,
    Base.ExposureBiasValue,
    Base.FocalLength,
    Base.FocalLengthIn35mmFilm,
)
_DUBLIN_CORE = {Base.Artist: "creator", Base.Copyright: "rights"}
_LONGEST_TEXT = 1000


@dataclass(frozen=True)
class Position:
    latitude: float  # degrees north
    longitude: float  # degrees east
    altitude: float | None  # metres


@dataclass(frozen=True)
class Metadata:
    tags: Mapping[Base, Value] = field(default_factory=dict)
    position: Position | None = None
    is_panorama: bool = False  # of the whole sphere


def open_exif(data: bytes | None) -> Image.Exif:
    """Exif as a JPEG holds it, or a whole TIFF. Empty if it is broken."""
    exif = Image.Exif()
    with warnings.catch_warnings(action="ignore"):
        try:
            if data:
                exif.load_from_fp(BytesIO(data.removeprefix(b"Exif\0\0")))
                # Pillow parses lazily; make it fail here or never.
                dict(exif), exif.get_ifd(IFD.Exif), exif.get_ifd(IFD.GPSInfo)
        except Exception:  # Broken metadata is no reason to refuse a photo.
            return Image.Exif()
    return exif


def read_metadata(exif_data: bytes | None, xmp: bytes | None) -> Metadata:
    exif = open_exif(exif_data)
    found = {**exif.get_ifd(IFD.Exif), **exif}
    tags: dict[Base, Value] = {}
    for tag in TEXT_TAGS:
        if text := _text(found.get(tag)):
            tags[tag] = text
    for tag in NUMBER_TAGS:
        if (number := _number(tag, found.get(tag))) is not None:
            tags[tag] = number
    # Editors write XMP, and leave the camera's Exif as it was.
    return Metadata(
        tags | _credits_in(xmp), _position(exif.get_ifd(IFD.GPSInfo)), _is_panorama(xmp)
    )


def xmp_property(xmp: bytes | None, name: str) -> list[str]:
    """Its words, whether it is written as an attribute, an element or a sequence."""
    pattern = rf""":{name}(?:=["']([^"']{{0,99}})|>(.{{0,999}}?)</\w+:{name}>)"""
    found = re.search(pattern, (xmp or b"").decode(errors="replace"), re.DOTALL)
    return re.sub(r"<[^>]*>|,", " ", found[1] or found[2] or "").split() if found else []


def _is_panorama(xmp: bytes | None) -> bool:
    """By Photo Sphere XMP. A phone's sweep has it too, but covers only part of the sphere."""
    return xmp_property(xmp, "ProjectionType") == ["equirectangular"] and all(
        xmp_property(xmp, f"CroppedAreaImage{side}Pixels")
        == xmp_property(xmp, f"FullPano{side}Pixels")
        for side in ("Width", "Height")
    )


def _number(tag: Base, value: object) -> Value | None:
    """In the type and range that Exif prescribes, whatever the file had."""
    if not isinstance(value, int | IFDRational) or not abs(float(value)) < 2**16:
        return None
    if float(value) < 0 and tag is not Base.ExposureBiasValue:
        return None
    if tag in (Base.ISOSpeedRatings, Base.FocalLengthIn35mmFilm):
        return int(float(value))
    return IFDRational(Fraction(float(value)).limit_denominator(32_000))


def _text(value: object) -> str:
    """On one line, since some formats keep it in a header of lines."""
    if not isinstance(value, str):
        return ""
    # Pillow reads Latin-1, where most writers mean UTF-8.
    with contextlib.suppress(UnicodeError):
        value = value.encode("latin-1").decode()
    return "".join(c if c.isprintable() else " " for c in value[:_LONGEST_TEXT]).strip()


def _credits_in(xmp: bytes | None) -> dict[Base, Value]:
    if not xmp or b"<!DOCTYPE" in xmp:
        return {}
    try:
        root = ElementTree.fromstring(xmp.rstrip(b"\0"))
    except (ElementTree.ParseError, ValueError, LookupError):
        return {}
    credits: dict[Base, Value] = {}
    for tag, name in _DUBLIN_CORE.items():
        element = root.find(f".//{{http://purl.org/dc/elements/1.1/}}{name}")
        texts = [] if element is None else [t.strip() for t in element.itertext() if t.strip()]
        if texts:
            credits[tag] = _text("; ".join(texts) if tag is Base.Artist else texts[0])
    return credits


def _position(gps: Mapping[int, object]) -> Position | None:
    def degrees(reference: int, negative: str) -> float:
        parts = gps[reference + 1]
        if not isinstance(parts, tuple):
            raise TypeError
        size = sum(float(part) / 60**i for i, part in enumerate(parts[:3]))
        return -size if gps.get(reference) == negative else size

    try:
        latitude, longitude = degrees(1, "S"), degrees(3, "W")
    except (KeyError, TypeError, ValueError):
        return None
    height, sign = gps.get(6), -1 if gps.get(5) in (1, b"\1") else 1
    altitude = sign * float(height) if isinstance(height, IFDRational) and height < 1e6 else None
    is_on_earth = abs(latitude) <= 90 and abs(longitude) <= 180
    return Position(latitude, longitude, altitude) if is_on_earth else None
