"""What a file says of its colours."""

import re
import struct
from dataclasses import dataclass

import pyvips

from glowhdr.containers import heif, png
from glowhdr.errors import UnsupportedFileError
from glowhdr.photo.codec import field
from glowhdr.photo.kind import Kind, already_hdr
from glowhdr.primaries import ADOBE_RGB, BY_CICP_CODE, REC709, Chromaticities

# ITU-T H.273 transfer codes, as exponents. None is the sRGB curve, which is also how viewers
# show stills that are tagged with a video camera's curve, or with none.
_GAMMA_BY_CICP_CODE: dict[int, float | None] = {
    **dict.fromkeys((0, 1, 2, 6, 7, 11, 12, 13, 14, 15)),
    4: 2.2,
    5: 2.8,
    8: 1.0,
}
_HDR_BY_CICP_CODE = {16: "a PQ picture", 18: "an HLG picture"}


@dataclass(frozen=True)
class ColourTags:
    """An ICC profile, or else primaries and a curve. The default is sRGB."""

    icc: bytes | None = None
    chromaticities: Chromaticities = REC709
    gamma: float | None = None


def read_colour_tags(data: bytes, kind: Kind, image: pyvips.Image) -> ColourTags:
    """Raises `AlreadyHDRError` for PQ and HLG."""
    if image.interpretation in ("lab", "labq", "labs"):
        return ColourTags()  # The decoder turns it into sRGB.
    chunks = png.leading_chunks(data) if kind == "PNG" else {}
    if b"cICP" in chunks:
        return _from_cicp(*chunks[b"cICP"][:2])
    cicp = heif.primary_cicp(data) if kind in ("AVIF", "HEIC") else None
    if cicp:
        _refuse_hdr(cicp[1])
    if icc := field(image, "icc-profile-data"):
        _refuse_hdr(_transfer_code_of(icc))
        return ColourTags(icc)
    if cicp:
        return _from_cicp(*cicp)
    if chunks and b"sRGB" not in chunks:
        return _from_png_chunks(chunks)
    # Cameras set to Adobe RGB embed no profile, and say so only in Exif (DCF 2.0).
    index = "exif-ifd4-InteroperabilityIndex"
    if image.get_typeof(index) and image.get(index).startswith("R03"):
        return ColourTags(None, ADOBE_RGB, 563 / 256)
    return ColourTags()


def _refuse_hdr(transfer: int) -> None:
    if transfer in _HDR_BY_CICP_CODE:
        raise already_hdr(_HDR_BY_CICP_CODE[transfer])


def _transfer_code_of(icc: bytes) -> int:
    if tag := re.search(rb"cicp\0\0\0\0.(.)", icc, re.DOTALL):
        return tag[1][0]
    # Profiles from before ICC 4.4 have no such tag, and say it in their name.
    name = re.search(rb"(?:2100|2020|P3).{0,12}?(PQ|HLG)", icc[:4096].replace(b"\0", b""))
    return {b"PQ": 16, b"HLG": 18}[name[1]] if name else 2


def _from_cicp(primaries: int, transfer: int) -> ColourTags:
    _refuse_hdr(transfer)
    if primaries not in BY_CICP_CODE or transfer not in _GAMMA_BY_CICP_CODE:
        raise UnsupportedFileError(
            f"The colour space (CICP {primaries}/{transfer}) is unknown. Export the photo as sRGB, "
            "Display P3 or Rec.2020."
        )
    return ColourTags(None, BY_CICP_CODE[primaries], _GAMMA_BY_CICP_CODE[transfer])


def _from_png_chunks(chunks: dict[bytes, bytes]) -> ColourTags:
    chromaticities = REC709
    if len(chunks.get(b"cHRM", b"")) == 32:
        values = [value / 1e5 for value in struct.unpack(">8I", chunks[b"cHRM"])]
        if all(values[1::2]):
            chromaticities = (*values[2:], *values[:2])
    inverse = int.from_bytes(chunks.get(b"gAMA", b"")) / 1e5
    # Writers put 1 / 2.2 on sRGB pictures.
    is_srgb = not 0.1 <= inverse <= 4 or abs(inverse - 1 / 2.2) < 0.005
    return ColourTags(None, chromaticities, None if is_srgb else 1 / inverse)
