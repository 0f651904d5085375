"""What libvips doesn't tell of a TIFF. Most raw files pass for one."""

import io
import logging

from glowhdr.errors import UnsupportedFileError
from glowhdr.photo import codec
from glowhdr.photo.kind import already_hdr, camera_raw

_RAW_PHOTOMETRICS = (32803, 34892)  # colour filter array, linear raw
_DNG_VERSION = 50706


def inspect_tiff(data: bytes) -> list[tuple[int, int]]:
    """The picture's size and its tiles'. Raises for a TIFF that is no ordinary, whole photo."""
    import tifffile

    logging.getLogger("tifffile").setLevel(logging.CRITICAL)
    try:
        with tifffile.TiffFile(io.BytesIO(data)) as file:
            first = file.pages.first
            pages = [first, *(page.aspage() for page in (first.pages or [])[:8])]
            is_raw = _DNG_VERSION in first.tags or any(
                page.photometric in _RAW_PHOTOMETRICS for page in pages
            )
            is_float = first.sampleformat == 3 or first.photometric in (32844, 32845)  # LogLuv
            is_plain = first.sampleformat == 1 and first.bitspersample in (1, 2, 4, 8, 16)
            sizes = [(first.imagewidth, first.imagelength), (first.tilewidth, first.tilelength)]
            sizes = [(int(width), int(height)) for width, height in sizes]
            samples = int(first.samplesperpixel)
            end = max(map(sum, zip(first.dataoffsets, first.databytecounts, strict=False)))
    except Exception as error:  # On broken tags, tifffile raises nearly anything.
        raise ValueError("unreadable tags") from error
    if is_raw:
        raise camera_raw()
    if is_float:
        raise already_hdr("a floating-point TIFF")
    if not is_plain or samples > 8:
        raise UnsupportedFileError(
            "This TIFF's samples are of an unusual kind. Export it as RGB with 8 or 16 bits."
        )
    if end > len(data):
        raise codec.cut_off("TIFF")
    return sizes
