"""A panorama's sun. It is a few pixels and most of the light, so it is estimated as one number."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from glowhdr.arrays import Array, blur, channel_min
from glowhdr.methods.clues import GRID, rays

# A linear model of the clues, fitted to the training panoramas by benchmarks/fit_sun.py.
MODEL_FILE = Path(__file__).with_name("sun.json")


def locate(light: Array, gained: Array) -> Array | None:
    """The direction of the white place above the horizon where the network put the most light.

    Both are on `GRID`; `gained` is the luminance that the network added.
    """
    directions, _ = rays(*GRID)
    is_possible = (channel_min(light) > 0.95) & (directions[..., 1] > -0.02)
    if not is_possible.any():
        return None
    glow = blur(np.sqrt(gained) * is_possible, 3)
    best: Array = directions[is_possible][glow[is_possible].argmax()]
    return best


def energies(clues: Array) -> Array:
    """The light lost in the sun, and that lost elsewhere, each as a multiple of what is left."""
    model = _model()
    # A picture unlike any panorama gives clues far out of the fitted range.
    usual = ((clues - model["mean"]) / model["spread"]).clip(-3, 3)
    stops = np.logaddexp(0, 3 * (usual @ model["weights"] + model["bias"])) / 3
    multiples: Array = 2 ** stops.clip(0, 5) - 1
    return multiples


@cache
def _model() -> dict[str, Array]:
    return {name: np.array(values) for name, values in json.loads(MODEL_FILE.read_text()).items()}
