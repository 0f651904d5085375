"""Valid photos in every input format, mutations of them, and decompression bombs."""

import io
import re
import struct
import zlib

import imagecodecs
import numpy as np
import pillow_heif
import tifffile
from PIL import Image, ImageCms

from tests.pictures import encode, sunset

_EDGES = (0, 1, 0x7F, 0x80, 0xFF, 0x7FFF, 0xFFFF, 0x7FFFFFFF, 0xFFFFFFFF)
_PNG = b"\x89PNG\r\n\x1a\n"


def valid_photos():
    pixels = sunset(48, 32)
    deep = pixels.astype(np.uint16) * 257
    exif = Image.Exif()
    exif.update({271: "Maker", 274: 6, 315: "Author"})
    exif.get_ifd(0x8769).update({33434: 0.01, 36867: "2020:01:02 03:04:05"})
    exif.get_ifd(0x8825).update({1: "N", 2: (1.0, 2.0, 3.0)})
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    profile[24:36] = struct.pack(">6H", 2020, 1, 1, 0, 0, 0)  # its date, so that runs are alike
    tags = {"exif": exif.tobytes(), "icc_profile": bytes(profile)}
    xmp = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><a b="c">d</a></x:xmpmeta>'
    with_alpha = np.dstack([pixels, pixels[..., 0]])
    light = np.dstack([4 * (pixels / 255) ** 2.2, np.ones(pixels.shape[:2])]).astype(np.float16)
    return {
        "JPEG": encode(pixels, xmp=xmp, **tags),
        "JPEG progressive": encode(pixels, progressive=True),
        "JPEG with a gain map": bytes(imagecodecs.ultrahdr_encode(light)),
        "PNG": encode(with_alpha, "png", **tags),
        "PNG 16-bit": bytes(imagecodecs.png_encode(deep)),
        "TIFF": encode(pixels, "tif", compression="tiff_lzw", icc_profile=bytes(profile)),
        "TIFF 16-bit tiles": _tiff(deep, compression="zlib", tile=(16, 16)),
        "WebP": encode(pixels, "webp", xmp=xmp, **tags),
        "WebP lossless": encode(with_alpha, "webp", lossless=True),
        "AVIF": encode(pixels, "avif", **tags),
        "AVIF 10-bit": bytes(imagecodecs.avif_encode(deep >> 6, level=70, bitspersample=10)),
        "HEIC": _heic(pixels, exif=tags["exif"]),
    }


def mutate(photo, rng):
    data = bytearray(photo)
    for _ in range(rng.choice((1, 1, 2, 4))):
        # Headers and tags are at either end.
        near = rng.randrange(min(len(data), 400))
        at = rng.choice((near, near, len(data) - 1 - near, rng.randrange(len(data))))
        match rng.choices(("flip", "edge", "noise", "drop", "repeat", "cut"), (6, 6, 2, 1, 1, 1))[
            0
        ]:
            case "flip":
                data[at] ^= 1 << rng.randrange(8)
            case "edge":
                size = rng.choice((1, 2, 4))
                value = rng.choice(_EDGES) % 256**size
                data[at : at + size] = value.to_bytes(size, rng.choice(("big", "little")))
            case "noise":
                data[at : at + 8] = rng.randbytes(8)
            case "drop":
                del data[at + 1 : at + rng.randrange(2, 64)]
            case "repeat":
                data[at:at] = data[at : at + rng.randrange(1, 256)]
            case "cut":
                del data[at + 1 :]
    return _with_right_checksums(data) if data.startswith(_PNG) else bytes(data)


def bombs():
    """Small files that state hundreds of megapixels, or more."""
    side = 30_000
    jpeg = bytearray(encode(sunset(48, 32)))
    frame = jpeg.index(b"\xff\xc0") + 5
    jpeg[frame : frame + 4] = struct.pack(">HH", 65_000, 65_000)
    webp = bytearray(encode(sunset(48, 32), "webp", lossless=True))
    webp[21:25] = (16_382 | 16_382 << 14).to_bytes(4, "little")
    tile = zlib.compress(bytes(1024 * 1024))
    tiles = iter([tile] * 30 * 30)
    heif = {
        "AVIF": encode(sunset(64, 64), "avif"),
        "HEIC": _heic(sunset(64, 64)),
        # The encoder pads so small a picture and adds a crop, which hides the frame's size.
        "HEIC cropped": _heic(sunset(48, 32)),
    }
    size = b"ispe\0\0\0\0" + struct.pack(">II", side, side)
    header = _chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    return {
        "JPEG": bytes(jpeg),
        "PNG": _PNG + header + _chunk(b"IDAT", _zeros(901)) + _chunk(b"IEND", b""),
        "TIFF": _tiff(tiles, shape=(side, side), dtype="u1", tile=(1024, 1024), compression="zlib"),
        "WebP": bytes(webp),
        **{kind: re.sub(rb"(?s)ispe.{12}", lambda _: size, file) for kind, file in heif.items()},
    }


def hidden_bombs():
    """Small pictures, as far as their headers say, with a gigabyte or endless work inside."""
    png, gigabyte = encode(sunset(48, 32), "png"), _zeros(1000)
    start, rest = png[:33], png[33:]
    jpeg = encode(sunset(1200, 1200), progressive=True)
    last_scan = jpeg[jpeg.rindex(b"\xff\xda") : -2][:40]
    return {
        "PNG profile": start + _chunk(b"iCCP", b"p\0\0" + gigabyte) + rest,
        "PNG text": start + _chunk(b"zTXt", b"Raw profile type exif\0\0" + gigabyte) + rest,
        "PNG XMP": start + _chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + gigabyte) + rest,
        "PNG pixels": start + _chunk(b"IDAT", gigabyte) + _chunk(b"IEND", b""),
        "TIFF strip": _tiff(iter([gigabyte]), shape=(32, 48), dtype="u1", compression="zlib"),
        "JPEG scans": jpeg[:-2] + last_scan * 20_000 + jpeg[-2:],
    }


def _zeros(mebibytes):
    """A zlib stream of that many zeros, made without compressing them all."""
    packer = zlib.compressobj(wbits=-15)
    block = packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH)
    adler = (mebibytes << 20) % 65_521 << 16 | 1
    return b"\x78\x9c" + block * mebibytes + packer.flush() + adler.to_bytes(4)


def _chunk(name, body):
    return len(body).to_bytes(4) + name + body + zlib.crc32(name + body).to_bytes(4)


def _with_right_checksums(png):
    """Or the decoder would stop before it reads what was changed."""
    at = len(_PNG)
    while (end := at + 12 + int.from_bytes(png[at : at + 4])) <= len(png):
        png[end - 4 : end] = zlib.crc32(png[at + 4 : end - 4]).to_bytes(4)
        at = end
    return bytes(png)


def _tiff(data, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, data, **options)
    return file.getvalue()


def _heic(pixels, **options):
    file = io.BytesIO()
    pillow_heif.from_pillow(Image.fromarray(pixels)).save(file, **options)
    return file.getvalue()
