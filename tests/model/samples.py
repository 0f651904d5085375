"""Files of each kind, and stand-ins for a method's answer."""

import io
import struct
import zlib

import imagecodecs
import numpy as np
import OpenEXR
import pillow_heif
import tifffile

from glowhdr.compose import Composite
from glowhdr.gainmap import GainMap, Provenance
from glowhdr.photo.read import read_photo
from glowhdr.result import Candidate


def linear(source):
    """The photo as it came, in linear Rec.709."""
    return Composite(read_photo(source)).radiance()


def lit(source, stops=2.0):
    """A candidate with the same gain everywhere, which needs no network."""
    gain = np.full((4, 4, 3), stops, np.float16)
    return Candidate(
        read_photo(source), GainMap(gain, Provenance("glowgan", "guided", "0", 7, 0, "profile"))
    )


def read_exr(path):
    file = OpenEXR.File(str(path))
    return next(iter(file.channels().values())).pixels.astype(np.float32), file.header()


def flat(colour, height=16, width=16, dtype=np.uint8):
    return np.full((height, width, len(colour)), colour, dtype)


def png(pixels, **chunks):
    data = bytes(imagecodecs.png_encode(pixels))
    added = b"".join(png_chunk(name.encode(), content) for name, content in chunks.items())
    return data[:33] + added + data[33:]


def png_chunk(name, content):
    checksum = zlib.crc32(name + content)
    return struct.pack(">I", len(content)) + name + content + struct.pack(">I", checksum)


def tiff(pixels, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, pixels, **{"photometric": "rgb", **options})
    return file.getvalue()


def avif(pixels, **options):
    return bytes(imagecodecs.avif_encode(pixels, level=100, speed=10, **options))


def heic(pixels, **options):
    mode = "RGBA"[: pixels.shape[2]] + (";16" if pixels.dtype == np.uint16 else "")
    file = io.BytesIO()
    image = pillow_heif.from_bytes(mode, pixels.shape[1::-1], pixels.tobytes())
    image.save(file, quality=-1, chroma=444, **options)
    return file.getvalue()
