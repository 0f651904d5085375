"""What a written file says of itself: the photo's metadata, and how it was rebuilt."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Self
from xml.sax.saxutils import escape, quoteattr

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from PIL.TiffImagePlugin import IFDRational

from glowhdr.gainmap import Provenance
from glowhdr.options import ExportOptions
from glowhdr.photo.metadata import Metadata, Position, Value

SOFTWARE = "GlowHDR"
MAIN_TAGS = (Base.Artist, Base.Copyright, Base.ImageDescription, Base.Make, Base.Model)

_NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "exifEX": "http://cipa.jp/exif/1.0/",
    "GPano": "http://ns.google.com/photos/1.0/panorama/",
    "glowhdr": "urn:glowhdr:xmp:1:",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
}
_XMP_ATTRIBUTES = {
    Base.Make: "tiff:Make",
    Base.Model: "tiff:Model",
    Base.LensMake: "exifEX:LensMake",
    Base.LensModel: "exifEX:LensModel",
    Base.ExposureTime: "exif:ExposureTime",
    Base.FNumber: "exif:FNumber",
    Base.ExposureBiasValue: "exif:ExposureBiasValue",
    Base.FocalLength: "exif:FocalLength",
    Base.FocalLengthIn35mmFilm: "exif:FocalLengthIn35mmFilm",
}
_IN_ANY_LANGUAGE = '<rdf:Alt><rdf:li xml:lang="x-default">{}</rdf:li></rdf:Alt>'
_IN_A_LIST = "<rdf:Seq><rdf:li>{}</rdf:li></rdf:Seq>"
_XMP_ELEMENTS = {
    Base.Artist: ("dc:creator", _IN_A_LIST),
    Base.Copyright: ("dc:rights", _IN_ANY_LANGUAGE),
    Base.ImageDescription: ("dc:description", _IN_ANY_LANGUAGE),
    Base.ISOSpeedRatings: ("exif:ISOSpeedRatings", _IN_A_LIST),
}


@dataclass(frozen=True)
class Credits:
    tags: Mapping[Base, Value]
    position: Position | None
    is_panorama: bool
    recipe: Mapping[str, str]  # method, prior, seed and what else it takes to do it again

    @classmethod
    def of(cls, metadata: Metadata, provenance: Provenance, options: ExportOptions) -> Self:
        recipe = asdict(provenance) | {"strength": options.strength}
        recipe["candidate"] = recipe.pop("index")
        position = metadata.position if options.location else None
        return cls(
            metadata.tags,
            position,
            metadata.is_panorama,
            {name: str(value) for name, value in recipe.items()},
        )

    def exif(self, orientation: int = 1) -> bytes:
        """With the `Exif` signature in front, as a JPEG holds it."""
        exif, camera = Image.Exif(), dict[int, object]()
        for tag, value in self.tags.items():
            if tag in MAIN_TAGS:
                exif[tag] = str(value).encode()  # Pillow would turn all but ASCII into "?".
            else:
                camera[tag] = value  # Here it takes a tag's type from the value's.
        exif[Base.Software], exif[Base.Orientation] = SOFTWARE, orientation
        if camera:
            exif[IFD.Exif] = camera
        if self.position:
            exif[IFD.GPSInfo] = _gps_tags(self.position)
        return exif.tobytes()

    def xmp(self, extra_attributes: Mapping[str, str] = {}, extra_elements: str = "") -> bytes:
        attributes = {f"xmlns:{prefix}": uri for prefix, uri in _NAMESPACES.items()}
        attributes["xmp:CreatorTool"] = SOFTWARE
        attributes |= {f"glowhdr:{name.title()}": value for name, value in self.recipe.items()}
        elements = extra_elements
        for tag, value in self.tags.items():
            if tag in _XMP_ATTRIBUTES:
                attributes[_XMP_ATTRIBUTES[tag]] = _as_text(value)
            elif tag in _XMP_ELEMENTS:
                name, shape = _XMP_ELEMENTS[tag]
                elements += f"<{name}>{shape.format(escape(_as_text(value)))}</{name}>"
        if taken := self.tags.get(Base.DateTimeOriginal):
            date = str(taken).replace(":", "-", 2).replace(" ", "T")
            attributes["exif:DateTimeOriginal"] = (
                f"{date}{self.tags.get(Base.OffsetTimeOriginal, '')}"
            )
        if self.is_panorama:
            attributes["GPano:ProjectionType"] = "equirectangular"
        if self.position:
            attributes["exif:GPSLatitude"] = _xmp_angle(self.position.latitude, "NS")
            attributes["exif:GPSLongitude"] = _xmp_angle(self.position.longitude, "EW")
        return xmp_packet(attributes | dict(extra_attributes), elements)


def xmp_packet(attributes: Mapping[str, str], elements: str = "") -> bytes:
    listed = " ".join(f"{name}={quoteattr(value)}" for name, value in attributes.items())
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description rdf:about="" {listed}>{elements}</rdf:Description>'
        "</rdf:RDF></x:xmpmeta>"
    ).encode()


def _as_text(value: Value) -> str:
    return (
        f"{value.numerator}/{value.denominator}" if isinstance(value, IFDRational) else str(value)
    )


def _xmp_angle(degrees: float, sides: str) -> str:
    whole, minutes = divmod(abs(degrees) * 60, 60)
    return f"{whole:.0f},{minutes:.6f}{sides[degrees < 0]}"


def _gps_tags(position: Position) -> dict[int, object]:
    def sexagesimal(degrees: float) -> tuple[IFDRational, ...]:
        minutes, milliseconds = divmod(round(abs(degrees) * 3_600_000), 60_000)
        return (*map(IFDRational, divmod(minutes, 60)), IFDRational(milliseconds, 1000))

    tags: dict[int, object] = {
        GPS.GPSVersionID: b"\2\3\0\0",
        GPS.GPSLatitudeRef: "NS"[position.latitude < 0],
        GPS.GPSLatitude: sexagesimal(position.latitude),
        GPS.GPSLongitudeRef: "EW"[position.longitude < 0],
        GPS.GPSLongitude: sexagesimal(position.longitude),
    }
    if position.altitude is not None:
        tags[GPS.GPSAltitudeRef] = bytes([position.altitude < 0])
        tags[GPS.GPSAltitude] = IFDRational(round(abs(position.altitude) * 100), 100)
    return tags
