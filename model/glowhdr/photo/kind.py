"""What a file is, judged by its content."""

import re
from typing import Literal

from glowhdr.containers import heif
from glowhdr.errors import AlreadyHDRError, EmptyFileError, UnsupportedFileError

Kind = Literal["JPEG", "PNG", "TIFF", "WebP", "AVIF", "HEIC"]

_READABLE = "JPEG, PNG, TIFF, WebP, AVIF or HEIC"
_SIGNATURES: dict[Kind, bytes] = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "WebP": rb"RIFF....WEBP",
}
# Canon (three kinds), Fujifilm, Olympus, Panasonic, Sigma and Minolta. Others look like TIFF.
_RAW = rb"II\*\0....CR|....ftypcrx |II....HEAPCCDR|FUJIFILM|IIR[OS]|MMOR|IIU\0|FOVb|\0MRM"
_HDR = {"an OpenEXR file": rb"v/1\x01", "a Radiance file": rb"#\?(RADIANCE|RGBE)"}
_OTHERS = {
    "a GIF, a format for animations": rb"GIF8[79]a",
    "a BMP": rb"BM....\0\0\0\0",
    "a JPEG XL file": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "a Photoshop document": rb"8BPS",
    "a PDF": rb"%PDF",
}


def already_hdr(what: str) -> AlreadyHDRError:
    return AlreadyHDRError(
        f"This is {what}, which is HDR already. Use it as it is, or send an SDR export of it."
    )


def camera_raw() -> UnsupportedFileError:
    return UnsupportedFileError(
        "This is a camera raw file. Develop it first, since it may still hold the real "
        "highlights, and send a 16-bit TIFF or a JPEG."
    )


def animation() -> UnsupportedFileError:
    return UnsupportedFileError(
        "This is an animation or a video. Export one frame as JPEG or PNG, and send that."
    )


def kind_of(data: bytes) -> Kind:
    def starts(pattern: bytes) -> bool:
        return re.match(pattern, data, re.DOTALL) is not None

    if not data:
        raise EmptyFileError("The file is empty.")
    if starts(_RAW):
        raise camera_raw()
    for kind, pattern in _SIGNATURES.items():
        if starts(pattern):
            return kind
    if starts(rb"....ftyp"):
        brands = heif.brands(data)
        if brands[0] in (b"avis", b"msf1", b"hevc") or not {b"mif1", b"avif", b"heic"} & {*brands}:
            raise animation()
        return "AVIF" if b"avif" in brands else "HEIC"
    for what, pattern in _HDR.items():
        if starts(pattern):
            raise already_hdr(what)
    for what, pattern in _OTHERS.items():
        if starts(pattern):
            raise UnsupportedFileError(f"This is {what}. Save it as {_READABLE}, and send that.")
    raise UnsupportedFileError(f"The file is not an image that can be read: send a {_READABLE}.")
