"""Refuse a file quickly, and for the right cause, before its pixels are decoded."""

import struct
from dataclasses import dataclass
from pathlib import Path

import pyvips

from glowhdr.containers import heif, jpeg, png, webp
from glowhdr.errors import DamagedFileError, TooLargeError
from glowhdr.photo import codec
from glowhdr.photo.colour_tags import ColourTags, read_colour_tags
from glowhdr.photo.kind import Kind, animation, kind_of
from glowhdr.photo.tiff_tags import inspect_tiff
from glowhdr.settings import LibrarySettings

# Real files have about ten. Each costs a pass over the picture, so thousands stall a decoder.
_MOST_JPEG_SCANS = 100


@dataclass(frozen=True)
class Header:
    format: Kind
    width: int  # upright
    height: int
    orientation: int  # Exif's 1 to 8: what is still to do after decoding
    is_cmyk: bool
    has_coarse_chroma: bool  # a YCbCr JPEG with subsampled colour
    colour_tags: ColourTags
    exif: bytes | None
    xmp: bytes | None


def read_bytes(source: Path | bytes, settings: LibrarySettings) -> bytes:
    size = len(source) if isinstance(source, bytes) else source.stat().st_size
    if size > settings.max_bytes:
        raise TooLargeError(
            f"The file has {size / 1e6:g} MB; the limit is {settings.max_bytes / 1e6:g} MB."
        )
    return source if isinstance(source, bytes) else source.read_bytes()


def check_size(width: int, height: int, settings: LibrarySettings) -> None:
    if width * height > settings.max_pixels:
        raise TooLargeError(
            f"The photo has {width} x {height} pixels ({width * height / 1e6:g} MP); "
            f"the limit is {settings.max_pixels / 1e6:g} MP."
        )


def inspect_photo(source: Path | bytes, settings: LibrarySettings | None = None) -> Header:
    """Raises an `InputError` for all but damage in the middle of the pixel data."""
    settings = settings or LibrarySettings()
    data = read_bytes(source, settings)
    kind = kind_of(data)
    with codec.reporting_damage(kind):
        for size in _unpacked_sizes(data, kind):
            check_size(*size, settings)
        image = codec.open_image(data, kind)
        check_size(image.width, image.height, settings)
        _check_whole_and_still(data, kind, image)
        # HEIF's own boxes turn the picture, and its decoder obeys them; Exif only repeats them.
        turned = kind not in ("AVIF", "HEIC") and image.get_typeof("orientation")
        orientation = image.get("orientation") if turned else 1
        size = (image.width, image.height)
        width, height = size[::-1] if orientation in (5, 6, 7, 8) else size
        return Header(
            kind,
            width,
            height,
            orientation,
            is_cmyk=image.interpretation == "cmyk",
            has_coarse_chroma=kind == "JPEG"
            and image.bands == 3
            and image.get("jpeg-chroma-subsample") != "4:4:4",
            colour_tags=read_colour_tags(data, kind, image),
            exif=data if kind == "TIFF" else codec.field(image, "exif-data"),
            xmp=codec.field(image, "xmp-data"),
        )


def _check_whole_and_still(data: bytes, kind: Kind, image: pyvips.Image) -> None:
    whole = True
    if kind == "JPEG":
        whole = _is_whole_jpeg(data)
    elif kind == "PNG":
        if int.from_bytes(png.leading_chunks(data).get(b"acTL", b"")[:4]) > 1:
            raise animation()
        whole = any(name == b"IEND" for name, _ in png.chunks(data))
    elif kind == "WebP":
        if image.get_n_pages() > 1:
            raise animation()
        whole = int.from_bytes(data[4:8], "little") + 8 <= len(data)
    elif kind in ("AVIF", "HEIC"):
        media = [box for box in heif.boxes(data) if box.name == b"mdat"]
        whole = bool(media) and all(box.is_whole for box in media)
    if not whole:
        raise codec.cut_off(kind)
    if kind == "HEIC":
        codec.require_heic()


def _is_whole_jpeg(data: bytes) -> bool:
    parsed = jpeg.parse(data)
    if parsed.count_scans() > _MOST_JPEG_SCANS:
        raise DamagedFileError(f"The JPEG file has over {_MOST_JPEG_SCANS} scans. Export it again.")
    if parsed.has_end:
        return True
    if parsed.lacks_scans():
        return False
    # Only the decoder can tell whether more than the end marker is missing. If nothing is, it
    # makes no difference what follows.
    try:
        first, second = (codec.decode_jpeg(data + fill * 64, shrink=8) for fill in (b"\0", b"\xb6"))
    except pyvips.Error:
        return False
    return bool((first == second).all())


def _unpacked_sizes(data: bytes, kind: Kind) -> list[tuple[int, int]]:
    """What a decoder would make room for: before it reports a size, or beyond that size."""
    if kind == "TIFF":
        return inspect_tiff(data)
    if kind == "PNG":
        return [struct.unpack_from(">II", data, 16)]
    if kind == "WebP":
        return [webp.canvas_size(data)]
    return [] if kind == "JPEG" else heif.coded_sizes(data)
