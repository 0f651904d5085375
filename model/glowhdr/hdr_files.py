"""Reading true HDR: OpenEXR and Radiance files."""

from pathlib import Path

import imagecodecs
import numpy as np
import OpenEXR

from glowhdr.arrays import Array
from glowhdr.errors import DamagedFileError, UnsupportedFileError

HDR_SUFFIXES = (".exr", ".hdr")


def read_hdr(path: Path) -> Array:
    """float32 [h, w, 3], as stored."""
    try:
        if path.suffix.lower() == ".hdr":
            return np.array(imagecodecs.rgbe_decode(path.read_bytes()), np.float32)
        with OpenEXR.File(str(path)) as file:
            channels = file.channels()
            if colours := channels.get("RGB") or channels.get("RGBA"):
                return np.array(colours.pixels[..., :3], np.float32)
    except (RuntimeError, ValueError) as error:
        raise DamagedFileError(f"{path} can't be read as an HDR picture.") from error
    raise UnsupportedFileError(f"{path} has no R, G and B channels.")
