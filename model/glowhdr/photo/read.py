"""Reading a photo."""

import os
from pathlib import Path

import numpy as np

from glowhdr.arrays import Array
from glowhdr.errors import EmptyFileError, UnsupportedFileError
from glowhdr.photo import codec
from glowhdr.photo.colour import interpret
from glowhdr.photo.colour_tags import ColourTags
from glowhdr.photo.header import check_size, inspect_photo, read_bytes
from glowhdr.photo.kind import already_hdr
from glowhdr.photo.metadata import read_metadata
from glowhdr.photo.orientation import upright
from glowhdr.photo.own_gain import read_own_gain
from glowhdr.photo.photo import Photo, StoredJpeg
from glowhdr.settings import LibrarySettings

Source = str | os.PathLike[str] | bytes | Array


def read_photo(source: Source, settings: LibrarySettings | None = None) -> Photo:
    """A path, a file's bytes, or an sRGB array: grey, RGB or RGBA; uint8, uint16 or float 0..1."""
    settings = settings or LibrarySettings()
    if isinstance(source, str | os.PathLike):
        return _from_file(read_bytes(Path(source), settings), settings)
    if isinstance(source, bytes | bytearray | memoryview):
        return _from_file(bytes(source), settings)
    pixels, alpha = _split_alpha(_checked(np.asarray(source), settings), is_cmyk=False)
    return Photo(*interpret(pixels, ColourTags()), alpha)


def _from_file(data: bytes, settings: LibrarySettings) -> Photo:
    header = inspect_photo(data, settings)
    with codec.reporting_damage(header.format):
        bands = codec.decode(data, header.format)
    pixels, alpha = _split_alpha(bands, header.is_cmyk)
    pixels, colour = interpret(pixels, header.colour_tags)
    is_jpeg = header.format == "JPEG" and not header.is_cmyk
    stored = StoredJpeg(data, header.orientation, header.colour_tags, header.has_coarse_chroma)
    return Photo(
        upright(pixels, header.orientation),
        colour,
        None if alpha is None else upright(alpha, header.orientation),
        read_metadata(header.exif, header.xmp),
        read_own_gain(data, header) if is_jpeg else None,
        stored if is_jpeg else None,
    )


def _split_alpha(bands: Array, is_cmyk: bool) -> tuple[Array, Array | None]:
    count = 4 if is_cmyk else 3 if bands.shape[2] >= 3 else 1
    colours = np.ascontiguousarray(bands[..., :count])
    if bands.shape[2] == count or bands[..., count].min() == np.iinfo(bands.dtype).max:
        return colours, None
    return colours, np.ascontiguousarray(bands[..., count])


def _checked(array: Array, settings: LibrarySettings) -> Array:
    """A copy, so that the caller may reuse the array."""
    if array.ndim not in (2, 3) or (array.ndim == 3 and array.shape[2] > 4):
        raise UnsupportedFileError(
            f"An array must be [height, width] or [height, width, 1 to 4], not {array.shape}."
        )
    if not array.size:
        raise EmptyFileError("The array is empty.")
    check_size(array.shape[1], array.shape[0], settings)
    if array.dtype in (np.uint8, np.uint16):
        return np.atleast_3d(array).copy()
    if array.dtype.kind != "f" or not array.min() >= 0:
        raise UnsupportedFileError("An array must hold uint8, uint16, or floats from 0 to 1.")
    if array.max() > 1:
        raise already_hdr("a float array with values above 1")
    return np.atleast_3d(np.rint(array.astype(np.float32) * 65535).astype(np.uint16))
