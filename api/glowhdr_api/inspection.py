"""Checking what callers send. It runs in pooled processes, and imports its decoders only there."""

import io
from pathlib import Path

from glowhdr.settings import LibrarySettings


def inspect(path: Path, settings: LibrarySettings) -> tuple[str, int, int]:
    from glowhdr.photo.header import inspect_photo

    header = inspect_photo(path, settings)
    return header.format, header.width, header.height


def mask_as_png(picture: bytes, settings: LibrarySettings) -> bytes:
    """Any readable picture as a grey PNG, white where the photo is kept."""
    from PIL import Image

    from glowhdr.photo.header import inspect_photo
    from glowhdr.photo.mask import read_mask

    inspect_photo(picture, settings)
    png = io.BytesIO()
    Image.fromarray(read_mask(picture)).save(png, "PNG", compress_level=1)
    return png.getvalue()
