"""A file's colour space as a curve table and a matrix, far faster than a colour engine."""

from dataclasses import dataclass
from functools import cache

import imagecodecs
import numpy as np

from glowhdr.arrays import Array, in_parallel, spans
from glowhdr.errors import DamagedFileError
from glowhdr.photo.colour_tags import ColourTags
from glowhdr.primaries import REC709, REC2020, Chromaticities, conversion
from glowhdr.transfer import srgb_decode

_RELATIVE_COLORIMETRIC, _BLACK_POINT_COMPENSATION = 1, 0x2000


@dataclass(frozen=True)
class Colour:
    # float32 [codes, 1, 3]: each code's linear light, in the file's own primaries.
    curves: Array
    # From those primaries to Rec.709; None where they are the same.
    matrix: Array | None

    @property
    def to_rec709(self) -> Array:
        return np.eye(3) if self.matrix is None else self.matrix


@cache
def icc_profile(chromaticities: Chromaticities, gamma: float | None = None) -> bytes:
    """A matrix profile; with no gamma, its curve is sRGB's."""
    curve = np.rint(srgb_decode(np.linspace(0, 1, 1024)) * 65535).astype(np.uint16)
    profile = imagecodecs.cms_profile(
        "rgb",
        whitepoint=[*chromaticities[6:], 1.0],
        primaries=[v for i in (0, 2, 4) for v in (*chromaticities[i : i + 2], 1.0)],
        transferfunction=None if gamma else curve,
        gamma=gamma,
    )
    # A fixed date of creation, so that the same picture always gives the same bytes.
    return profile[:24] + bytes([7, 235, 0, 1, 0, 1]) + bytes(6) + profile[36:]


def interpret(pixels: Array, tags: ColourTags) -> tuple[Array, Colour]:
    """Grey, RGB or CMYK codes as RGB codes with their colour space.

    The codes stay the file's own wherever curves and a matrix can describe them, since
    that is where they were clipped.
    """
    bands = pixels.shape[2]
    icc = tags.icc if tags.icc and _fits(tags.icc, bands) else None
    try:
        if bands == 4:
            return _through_profile(pixels, icc) if icc else _from_plain_cmyk(pixels)
        if bands == 1:
            pixels = pixels.repeat(3, axis=2)
        if not icc:
            return pixels, _from_numbers(pixels, tags.chromaticities, tags.gamma)
        colour = _probe(icc, _codes(pixels))
        return (pixels, colour) if colour else _through_profile(pixels, icc)
    except (imagecodecs.CmsError, np.linalg.LinAlgError) as error:
        raise DamagedFileError(
            "The file's colour profile is damaged, so its colours are unknown. Export it again."
        ) from error


def _fits(icc: bytes, bands: int) -> bool:
    """Editors leave an old profile behind when they change the colour model; viewers skip it."""
    models = {1: (b"CMYK",), 3: (b"GRAY", b"CMYK"), 4: (b"GRAY", b"RGB ")}
    return icc[16:20] not in models[bands]


def _codes(pixels: Array) -> Array:
    return np.linspace(0, 1, np.iinfo(pixels.dtype).max + 1)


def _colour(curves: Array, matrix: Array) -> Colour:
    is_rec709 = np.allclose(matrix, np.eye(3), atol=2e-3)
    table = np.broadcast_to(curves.reshape(len(curves), 1, -1), (len(curves), 1, 3))
    return Colour(np.ascontiguousarray(table, np.float32), None if is_rec709 else matrix)


def _from_numbers(pixels: Array, chromaticities: Chromaticities, gamma: float | None) -> Colour:
    curve = _codes(pixels) ** gamma if gamma else srgb_decode(_codes(pixels))
    return _colour(curve, conversion(chromaticities, REC709))


def _to_linear_rec709(colours: Array, icc: bytes) -> Array:
    is_grey = icc[16:20] == b"GRAY"
    linear: Array = imagecodecs.cms_transform(
        np.ascontiguousarray(colours[None, :, 0] if is_grey else colours[None], np.float32),
        icc,
        icc_profile(REC709, gamma=1.0),
        colorspace="gray" if is_grey else "rgb",
        outcolorspace="rgb",
        outdtype="f4",
        intent=_RELATIVE_COLORIMETRIC,
    )
    return linear.reshape(-1, 3)


def _probe(icc: bytes, codes: Array) -> Colour | None:
    """Measure a profile's curves and matrix. None if they don't describe it."""
    is_grey = icc[16:20] == b"GRAY"
    matrix = np.eye(3) if is_grey else _to_linear_rec709(np.eye(3), icc).T.astype(np.float64)
    greys = _to_linear_rec709(codes[:, None].repeat(3, axis=1), icc)
    curves = np.linalg.solve(matrix, greys.T).T
    if not is_grey:
        picks = np.random.default_rng(0).integers(len(codes), size=(64, 3))
        modelled = np.take_along_axis(curves, picks, axis=0) @ matrix.T
        if not np.allclose(modelled, _to_linear_rec709(codes[picks], icc), atol=2e-3):
            return None
    if not (np.abs(curves) < 2).all() or not np.allclose(matrix.sum(1), 1, atol=0.02):
        return None
    # The many sRGB profiles differ by rounding; all give the same result as none.
    if np.allclose(curves, srgb_decode(codes)[:, None], atol=5e-4):
        curves = srgb_decode(codes)
    return _colour((curves / curves[-1]).clip(0, 1), matrix / matrix.sum(1, keepdims=True))


def _through_profile(pixels: Array, icc: bytes) -> tuple[Array, Colour]:
    """For CMYK and other table profiles: the colour engine, to 16-bit Rec.2020."""
    converted = np.empty((*pixels.shape[:2], 3), np.uint16)

    def convert(rows: slice) -> None:
        converted[rows] = imagecodecs.cms_transform(
            np.ascontiguousarray(pixels[rows]),
            icc,
            icc_profile(REC2020),
            colorspace="cmyk" if pixels.shape[2] == 4 else "rgb",
            outcolorspace="rgb",
            outdtype="u2",
            intent=_RELATIVE_COLORIMETRIC,
            flags=_BLACK_POINT_COMPENSATION,
        )

    in_parallel(convert, spans(len(pixels), max(1, 4_000_000 // pixels.shape[1])))
    return converted, _from_numbers(converted, REC2020, None)


def _from_plain_cmyk(inks: Array) -> tuple[Array, Colour]:
    """With no profile, each ink takes its share of sRGB away, as in a browser."""
    full = np.iinfo(inks.dtype).max
    paper = (~inks[..., :3]).astype(f"u{2 * inks.itemsize}")
    paper *= ~inks[..., 3:]
    paper += full // 2
    paper //= full
    pixels = paper.astype(inks.dtype)
    return pixels, _from_numbers(pixels, REC709, None)
