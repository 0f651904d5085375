"""The decoders: libvips, and pillow-heif for HEIC."""

import io
import logging
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyvips

from glowhdr.arrays import Array
from glowhdr.errors import DamagedFileError, GlowHDRError, UnsupportedFileError
from glowhdr.photo.kind import Kind

# The cache would keep each upload and its pixels alive.
pyvips.cache_set_max(0)
logging.getLogger("pyvips").setLevel(logging.ERROR)

# Each loader is called by name, so no other parser in libvips ever sees an upload.
_LOADERS: dict[Kind, str] = {
    "JPEG": "jpegload_buffer",
    "PNG": "pngload_buffer",
    "TIFF": "tiffload_buffer",
    "WebP": "webpload_buffer",
    "AVIF": "heifload_buffer",
    "HEIC": "heifload_buffer",  # the header only: libvips ships no HEVC decoder
}
# libjpeg's other warnings, such as stray bytes between segments, cost no pixels.
_LOST_PIXELS = re.compile(r"premature end|bad (huffman|arithmetic)|instead of RST", re.IGNORECASE)


def cut_off(kind: Kind) -> DamagedFileError:
    return DamagedFileError(f"The {kind} file is cut off: its end is missing. Copy it again.")


@contextmanager
def reporting_damage(kind: Kind) -> Iterator[None]:
    """Turn what parsers raise on broken data into one clear error."""
    try:
        yield
    except GlowHDRError:
        raise
    except (pyvips.Error, struct.error, ValueError, LookupError, EOFError, RuntimeError) as error:
        raise DamagedFileError(
            f"The {kind} file is damaged or cut off, and can't be decoded. Copy or export it again."
        ) from error


def open_image(data: bytes, kind: Kind, **options: object) -> pyvips.Image:
    """Read the header. Pixels are decoded when they are asked for, once."""
    # The product's own size limit applies instead of the codecs' lower ones.
    unlimited = {"unlimited": True} if kind in ("PNG", "TIFF", "AVIF", "HEIC") else {}
    load = getattr(pyvips.Image, _LOADERS[kind])
    return load(data, **{"access": "sequential", "fail_on": "error", **unlimited, **options})


def field(image: pyvips.Image, name: str) -> bytes | None:
    return bytes(image.get(name)) if image.get_typeof(name) else None


def decode(data: bytes, kind: Kind) -> Array:
    """uint8 or uint16 at full scale, [h, w, bands], alpha straight.

    AVIF and HEIC come upright, the others as stored.
    """
    if kind == "JPEG":
        return decode_jpeg(data)
    if kind == "HEIC":
        return _decode_heic(data)
    image = open_image(data, kind)
    if image.interpretation in ("lab", "labq", "labs"):
        image = image.colourspace("rgb16")
    pixels = _to_array(image)
    return _fill_low_bits(pixels, image.get("bits-per-sample")) if kind == "AVIF" else pixels


def decode_jpeg(data: bytes, shrink: int = 1) -> Array:
    # Some phones leave the end marker out. A second one does no harm.
    data += b"" if data.endswith(b"\xff\xd9") else b"\xff\xd9"
    try:
        return _to_array(open_image(data, "JPEG", shrink=shrink, fail_on="warning"))
    except pyvips.Error as error:
        # The lines before the last can be left over from other files.
        if _LOST_PIXELS.search(str(error).strip().splitlines()[-1]):
            raise
        return _to_array(open_image(data, "JPEG", shrink=shrink))


def require_heic() -> None:
    try:
        import pillow_heif  # noqa: F401
    except ImportError:
        raise UnsupportedFileError(
            "This is a HEIC file, which needs GlowHDR's 'heic' extra. Install that, or send a JPEG."
        ) from None


def _decode_heic(data: bytes) -> Array:
    import pillow_heif

    file = pillow_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=False)
    pixels = _fill_low_bits(np.atleast_3d(np.array(file)), file.info["bit_depth"])
    if file.premultiplied_alpha:
        straight = pixels[..., :3] * (np.iinfo(pixels.dtype).max / pixels[..., 3:].clip(1))
        pixels[..., :3] = straight.clip(0, np.iinfo(pixels.dtype).max).round()
    return pixels


def _to_array(image: pyvips.Image) -> Array:
    dtype = {"uchar": np.uint8, "ushort": np.uint16}[image.format]
    # Numpy's memory comes in huge pages, which makes the decoding a third faster.
    pixels = np.empty((image.height, image.width, image.bands), dtype)
    shape = (image.width, image.height, image.bands, image.format)
    image.write(pyvips.Image.new_from_memory(pixels.reshape(-1).view(np.uint8).data, *shape))
    return pixels


def _fill_low_bits(pixels: Array, bits: int) -> Array:
    """Decoders shift 10 and 12 bits up to 16, which leaves white short of full scale."""
    return pixels | (pixels >> bits) if 8 < bits < 16 else pixels
