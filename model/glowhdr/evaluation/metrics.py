"""The scores of one aligned result. The clip level is shown at 203 cd/m2."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from glowhdr.arrays import Array
from glowhdr.evaluation.piqe import piqe
from glowhdr.evaluation.shots import Shot
from glowhdr.lighting import THREE_MATERIALS, coverage, lit_sphere
from glowhdr.primaries import LUMA

# Raise it whenever the same result would get another score: kept scores hold it.
METRICS_VERSION = 1
SPHERE_SIZE = 96

_WHITE_NITS, _PEAK_NITS = 203, 10_000
_PU21_PEAK, _PU21_RANGE = 256, 600
_DARKEST = 0.02  # of the clip level; a channel under it is noise
_MOST_DECIBELS = 100


@dataclass(frozen=True)
class Metric:
    title: str
    higher_is_better: bool
    digits: int


METRICS = {
    "stops": Metric("Error, stops", False, 2),
    "psnr": Metric("PU21-PSNR, dB", True, 1),
    "vsi": Metric("PU21-VSI", True, 4),
    "piqe": Metric("PU21-PIQE", False, 1),
    "cvvdp": Metric("ColorVideoVDP, JOD", True, 2),
    **{name: Metric(f"{name.title()} light, stops", False, 2) for name in THREE_MATERIALS},
}


def pu21(nits: Array) -> Array:
    """Perceptually uniform codes (Mantiuk and Azimi 2021, with banding and glare)."""
    power = np.clip(nits, 0.005, _PEAK_NITS) ** 0.9062562627
    ratio = (0.353487901 + 0.3734658629 * power) / (1 + 8.277049286e-05 * power)
    codes: Array = 596.3148142 * (ratio**0.09150303166 - 0.9099517204)
    return codes


def score_picture(result: Array, shot: Shot) -> dict[str, float]:
    found, true = (pu21(light * _WHITE_NITS) for light in (result, shot.truth))
    error = max(np.mean((found - true) ** 2), _PU21_PEAK**2 / 10 ** (_MOST_DECIBELS / 10))
    return {
        "stops": _stops_apart(result[shot.is_clipped], shot.truth[shot.is_clipped], _DARKEST),
        "psnr": float(10 * np.log10(_PU21_PEAK**2 / error)),
        "vsi": _vsi(found, true),
        "piqe": piqe(pu21(result @ LUMA * _WHITE_NITS)),
        "cvvdp": _cvvdp(result, shot.truth),
    }


def spheres(panorama: Array) -> dict[str, Array]:
    """For each material, [2, size, size, 3]: seen from the front and from behind."""
    sides = panorama, np.roll(panorama, panorama.shape[1] // 2, axis=1)
    return {
        material: np.stack([lit_sphere(side, material, SPHERE_SIZE) for side in sides])
        for material in THREE_MATERIALS
    }


def score_light(found: dict[str, Array], true: dict[str, Array]) -> dict[str, float]:
    inside = coverage(SPHERE_SIZE) == 1
    return {
        name: _stops_apart(found[name][:, inside] @ LUMA, true[name][:, inside] @ LUMA, 1e-4)
        for name in found
    }


def _stops_apart(found: Array, true: Array, floor: float) -> float:
    return float(np.abs(np.log2(found.clip(floor) / true.clip(floor))).mean())


def _vsi(found: Array, true: Array) -> float:
    import piq
    import torch

    # piq squeezes its input into 0 to 255, so its constants are squeezed alike.
    squeeze = (255 / _PU21_RANGE) ** 2
    pair = (torch.from_numpy(codes.clip(0)).movedim(2, 0)[None] for codes in (found, true))
    return float(piq.vsi(*pair, data_range=_PU21_RANGE, c2=386 * squeeze, c3=130 * squeeze))


def _cvvdp(found: Array, true: Array) -> float:
    nits = ((light * _WHITE_NITS).clip(0, _PEAK_NITS) for light in (found, true))
    quality, _ = _viewer().predict(*nits, dim_order="HWC")
    return float(quality)


@cache
def _viewer() -> Any:
    """The standard 30-inch 4K HDR display, but with PU21's peak, so that highlights count."""
    import pycvvdp
    import torch

    display = pycvvdp.vvdp_display_photo_eotf(
        _PEAK_NITS, contrast=1e6, source_colorspace="BT.709-linear", E_ambient=10
    )
    return pycvvdp.cvvdp(
        "standard_hdr_linear", display_photometry=display, quiet=True, device=torch.device("cpu")
    )
