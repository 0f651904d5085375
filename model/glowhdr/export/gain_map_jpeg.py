"""A JPEG with a gain map behind it, described both ways: Ultra HDR's XMP, and ISO 21496-1.

The base picture is the user's own JPEG, with its coded data untouched.
"""

import struct
from pathlib import Path

import cv2
import numpy as np

from glowhdr.arrays import HALF_VALUES, LN2, Array, look_up
from glowhdr.compose import Composite, Tile
from glowhdr.containers import jpeg
from glowhdr.export import plain_jpeg
from glowhdr.export.credits import Credits, xmp_packet
from glowhdr.export.limits import check_sides
from glowhdr.options import ExportOptions
from glowhdr.photo.orientation import as_stored
from glowhdr.photo.photo import StoredJpeg
from glowhdr.primaries import DISPLAY_P3, REC709, conversion

# A screen scales the whole gain down to its headroom, so one uncapped sun would dim all the rest.
_KNEE_STOPS, _MOST_STOPS = 3, 4
_LEAST_STOPS = -2  # A classic operator may darken. Any lower, and the codes would be too coarse.
_VERSION = {"xmlns:hdrgm": "http://ns.adobe.com/hdr-gain-map/1.0/", "hdrgm:Version": "1.0"}
_CONTAINER = {
    "xmlns:Container": "http://ns.google.com/photos/1.0/container/",
    "xmlns:Item": "http://ns.google.com/photos/1.0/container/item/",
}
_ITEM = '<rdf:li rdf:parseType="Resource"><Container:Item Item:Mime="image/jpeg" {}/></rdf:li>'


def write(composite: Composite, credits: Credits, options: ExportOptions, path: Path) -> None:
    check_sides(composite, "JPEG", plain_jpeg.LONGEST_SIDE)
    stored = composite.photo.jpeg
    orientation = stored.orientation if stored else 1
    if stored:
        (colour, body), matrix = _reuse(stored), None
    else:
        colour, body, matrix = _encode_base(composite)
    gain_map = _encode_gain_map(composite, matrix, orientation)

    items = 'Item:Semantic="Primary"', f'Item:Semantic="GainMap" Item:Length="{len(gain_map)}"'
    listed = "".join(map(_ITEM.format, items))
    directory = f"<Container:Directory><rdf:Seq>{listed}</rdf:Seq></Container:Directory>"
    head = b"".join(
        [
            jpeg.START,
            _jfif(stored) if stored else b"",
            plain_jpeg.exif_segment(credits, orientation),
            plain_jpeg.xmp_segment(credits.xmp(_VERSION | _CONTAINER, directory)),
            colour,
            jpeg.segment(jpeg.APP2, jpeg.ISO_GAIN_MAP + bytes(4)),
        ]
    )
    with path.open("wb") as file:
        file.writelines([head, _index(len(head), len(body), len(gain_map)), body, gain_map])


def _jfif(stored: StoredJpeg) -> bytes:
    """It tells a decoder that the picture is YCbCr, and must come first. Less its thumbnail."""
    fields = jpeg.parse(stored.data).find(jpeg.JFIF)
    return jpeg.segment(jpeg.APP0, jpeg.JFIF + fields[:7] + bytes(2)) if fields else b""


def _reuse(stored: StoredJpeg) -> tuple[bytes, bytes]:
    """The segments that say how to read the colours, and the picture's own."""
    segments, tags = jpeg.parse(stored.data).segments, stored.colour_tags
    colour = b"".join(s.raw for s in segments if s.holds(jpeg.ICC) or s.holds(b"Adobe"))
    if not tags.icc:
        colour += plain_jpeg.profile_segment(tags.chromaticities, tags.gamma)
    return colour, b"".join([*(s.raw for s in segments if not s.is_metadata), jpeg.END])


def _encode_base(composite: Composite) -> tuple[bytes, bytes, Array | None]:
    """Wide colours go into Display P3, as a phone's do. Also gives the matrix to the base."""
    wide = composite.photo.colour.matrix
    matrix = None if wide is None else conversion(REC709, DISPLAY_P3) @ wide

    def paint(tile: Tile, out: Array) -> None:
        light = plain_jpeg.on_white(composite.light(tile, None, matrix), composite, tile)
        out[:] = look_up(light, plain_jpeg.SRGB_CODES)

    colour = plain_jpeg.profile_segment(REC709 if wide is None else DISPLAY_P3)
    return colour, plain_jpeg.encode(composite.render(paint, np.uint8), quality=96), matrix


def _encode_gain_map(composite: Composite, matrix: Array | None, orientation: int) -> bytes:
    # The file's own highlights are real, and stay whole.
    own = composite.photo.own_gain
    knee = max(_KNEE_STOPS, own.peak_stops if own else 0)
    room = _MOST_STOPS - _KNEE_STOPS
    bottom = max(_LEAST_STOPS, composite.lowest_stops)
    stops = HALF_VALUES.clip(bottom)
    capped = np.where(stops < knee, stops, knee + room * np.tanh((stops - knee) / room))
    peak = np.full((1, 1), composite.peak_stops, np.float32)
    top = max(0.01, float(look_up(peak, capped)[0, 0]))
    codes = np.rint(255 * ((capped - bottom) / (top - bottom)).clip(0, 1)).astype(np.uint8)

    def paint(tile: Tile, out: Array) -> None:
        gain = composite.stops(tile)
        if gain is not None and matrix is not None:
            lit, plain = (composite.light(tile, g, matrix).clip(1e-4) for g in (gain, None))
            gain = cv2.log(lit / plain.clip(max=1)) / LN2
        out[:] = codes[0] if gain is None else look_up(gain, codes)

    picture = plain_jpeg.encode(as_stored(composite.render(paint, np.uint8), orientation), 92)
    return jpeg.START + _describe_gain(bottom, top) + picture


def _describe_gain(bottom: float, top: float) -> bytes:
    """Codes run linearly from `bottom` to `top` stops, in the base's primaries, with no offsets."""
    numbers = {"GainMapMin": bottom, "GainMapMax": top, "Gamma": 1, "OffsetSDR": 0, "OffsetHDR": 0}
    capacities = {"HDRCapacityMin": 0, "HDRCapacityMax": top}
    attributes = {f"hdrgm:{name}": f"{value:.6f}" for name, value in (numbers | capacities).items()}
    packet = xmp_packet(_VERSION | attributes | {"hdrgm:BaseRenditionIsHDR": "False"})
    fractions = (
        struct.pack(">iI", round(value * 10**6), 10**6) for value in (capacities | numbers).values()
    )
    versions_and_flags = struct.pack(">HHB", 0, 0, 0x40)
    iso = jpeg.ISO_GAIN_MAP + versions_and_flags + b"".join(fractions)
    return plain_jpeg.xmp_segment(packet) + jpeg.segment(jpeg.APP2, iso)


def _index(head_size: int, body_size: int, gain_map_size: int) -> bytes:
    """The Multi-Picture Format segment (CIPA DC-007). Offsets count from its byte-order mark."""
    tags = struct.pack(">HHI4s", 0xB000, 7, 4, b"0100")  # version
    tags += struct.pack(">HHII", 0xB001, 4, 1, 2)  # number of pictures
    tags += struct.pack(">HHII", 0xB002, 7, 32, 50)  # where their entries are
    table = b"MM\0*" + struct.pack(">IH", 8, 3) + tags + bytes(4)
    to_gain_map = len(table) + 32 + body_size
    entries = struct.pack(">III4x", 0x030000, head_size + 8 + to_gain_map, 0)
    entries += struct.pack(">III4x", 0, gain_map_size, to_gain_map)
    return jpeg.segment(jpeg.APP2, jpeg.MPF + table + entries)
