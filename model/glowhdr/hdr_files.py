"""True HDR in files: reading OpenEXR and Radiance, and writing OpenEXR."""

from pathlib import Path

import imagecodecs
import numpy as np
import OpenEXR

from glowhdr.arrays import THREADS, Array
from glowhdr.errors import DamagedFileError, UnsupportedFileError
from glowhdr.primaries import REC709

OpenEXR.set_global_thread_count(THREADS)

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


def write_exr(path: Path, pixels: Array, lossy: bool = False, **attributes: object) -> None:
    """`pixels` is float16 [h, w, 3 or 4], with Rec.709 primaries."""
    header = {
        "type": OpenEXR.scanlineimage,
        "compression": OpenEXR.DWAA_COMPRESSION if lossy else OpenEXR.PIZ_COMPRESSION,
        "chromaticities": REC709,
        **attributes,
    }
    # Through a Python file, a full disk is an OSError like any other.
    with path.open("wb") as file:
        OpenEXR.File(header, {"RGBA"[: pixels.shape[2]]: pixels}).write(file)
