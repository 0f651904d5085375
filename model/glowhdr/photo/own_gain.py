"""The gain map that a phone or an editor stored in a JPEG: real highlights, to be kept."""

import io
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import TiffImagePlugin

from glowhdr.arrays import Array
from glowhdr.containers import jpeg
from glowhdr.errors import InputError
from glowhdr.photo import codec
from glowhdr.photo.header import Header
from glowhdr.photo.metadata import open_exif, xmp_property
from glowhdr.photo.orientation import upright
from glowhdr.transfer import srgb_decode

_CODES = np.linspace(0, 1, 256)[:, None]
_MOST_STOPS = 12
_EXIF_IFD, _MAKER_NOTE = 0x8769, 0x927C


@dataclass(frozen=True)
class OwnGain:
    codes: Array  # uint8 [h, w, 3], upright, at its own size
    stops: Array  # float32 [256, 1, 3]: what each code stands for

    @cached_property
    def peak_stops(self) -> float:
        return float(self.stops[self.codes.max()].max())


def read_own_gain(data: bytes, header: Header) -> OwnGain | None:
    """Reads ISO 21496-1, Adobe's and Google's XMP, and Apple's kind.

    A map that is broken or lost leaves the ordinary picture, as it does in every viewer.
    """
    try:
        with codec.reporting_damage("JPEG"), np.errstate(all="ignore"):
            for picture in _further_pictures(data):
                stops = _meaning_of_codes(jpeg.parse(picture), header)
                if stops is not None:
                    return _decode(picture, stops, header)
    except InputError:
        pass
    return None


def _decode(picture: bytes, stops: Array, header: Header) -> OwnGain | None:
    image = codec.open_image(picture, "JPEG")
    if image.width * image.height > 4 * header.width * header.height:
        return None
    codes = codec.decode_jpeg(picture)
    codes = np.ascontiguousarray(np.broadcast_to(codes, (*codes.shape[:2], 3)))
    table = np.broadcast_to(np.nan_to_num(stops).clip(0, _MOST_STOPS)[:, None], (256, 1, 3))
    return OwnGain(upright(codes, header.orientation), np.ascontiguousarray(table, np.float32))


def _tags(data: bytes, byte_order: bytes, offset: int) -> TiffImagePlugin.ImageFileDirectory_v2:
    tags, file = TiffImagePlugin.ImageFileDirectory_v2(prefix=byte_order), io.BytesIO(data)
    file.seek(offset)
    tags.load(file)
    return tags


def _further_pictures(data: bytes) -> list[bytes]:
    """Those behind the first. Editors leave the MPF index stale, so they are found by walking."""
    pictures: list[bytes] = []
    parsed = jpeg.parse(data) if jpeg.MPF in data[:2_000_000] else None
    while parsed and parsed.segments and len(pictures) < 4:
        last = parsed.segments[-1]
        start = data.find(jpeg.START + b"\xff", last.offset - 4 + len(last.raw))
        if start < 0:
            break
        data = data[start:]
        pictures.append(data)
        parsed = jpeg.parse(data)
    return pictures


def _meaning_of_codes(picture: jpeg.Jpeg, header: Header) -> Array | None:
    """Stops for each code, [256, 1 or 3]. None if the picture is no gain map."""
    if iso := picture.find(jpeg.ISO_GAIN_MAP):
        return _from_iso(iso)
    xmp = picture.find(jpeg.XMP) or b""
    if high := _numbers(xmp, "GainMapMax"):
        return _curve(_numbers(xmp, "GainMapMin") or [0], high, _numbers(xmp, "Gamma") or [1])
    if b"HDRGainMapVersion" in xmp:
        headroom = (_numbers(xmp, "HDRGainMapHeadroom") or [_apple_headroom(header)])[0]
        stops: Array = np.log2(1 + (headroom - 1) * srgb_decode(_CODES))
        return stops
    return None


def _curve(low: list[float], high: list[float], gamma: list[float]) -> Array:
    stops: Array = low + np.subtract(high, low) * _CODES ** np.reciprocal(gamma, dtype=float)
    return stops


def _numbers(xmp: bytes, name: str) -> list[float]:
    return [float(word) for word in xmp_property(xmp, name)]


def _from_iso(metadata: bytes) -> Array:
    flags, words = metadata[4], np.frombuffer(metadata[5:], ">i4", (len(metadata) - 5) // 4)
    shares_denominator, channels = flags & 0x08, 3 if flags & 0x80 else 1
    # All but the first two of each channel's five fractions are unsigned.
    signed, unsigned = words.astype(float), words.view(">u4").astype(float)
    if shares_denominator:
        values = signed[1:] / unsigned[0]
    else:
        pairs = len(words) // 2 * 2
        values = signed[:pairs:2] / unsigned[1:pairs:2]
    low, high, gamma = values[2 : 2 + 5 * channels].reshape(channels, 5).T[:3].tolist()
    return _curve(low, high, gamma)


def _apple_headroom(header: Header) -> float:
    """From two maker-note tags, by Apple's "Applying Apple HDR effect to your photos"."""
    note = open_exif(header.exif).get_ifd(_EXIF_IFD).get(_MAKER_NOTE, b"")
    if not note.startswith(b"Apple iOS"):
        return 8.0  # the most that those tags can say
    tags = _tags(note, b"MM", 14)
    first, second = float(tags.get(33, 1)), float(tags.get(48, 0))
    if first < 1:
        stops = 1.8 - 20 * second if second <= 0.01 else 1.601 - 0.101 * second
    else:
        stops = 3 - 70 * second if second <= 0.01 else 2.303 - 0.303 * second
    return float(2 ** max(stops, 0))
