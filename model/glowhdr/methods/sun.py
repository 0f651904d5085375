"""A panorama's sun. It is a few pixels and most of the light, so it is estimated as one number."""

from functools import lru_cache

import cv2
import numpy as np

from glowhdr.arrays import Array, channel_min
from glowhdr.primaries import LUMA

GRID = (128, 256)
# For each of `clues` and then a constant: its weight in the two `energies`. Fitted to the
# training panoramas by benchmarks/fit_sun.py.
COEFFICIENTS = np.array(
    [
        [-0.266, 0.228],
        [-0.304, -0.034],
        [0.864, -0.21],
        [0.449, -0.11],
        [0.285, 0.083],
        [0.004, -0.048],
        [0.023, -0.003],
        [0.039, -0.089],
        [0.052, 0.14],
        [0.23, 0.054],
        [0.402, 0.162],
        [1.166, -0.327],
        [0.685, -0.924],
        [-0.026, 0.17],
        [-0.388, -0.016],
        [0.214, 0.15],
        [-0.185, 0.117],
        [1.501, -0.596],
        [-0.141, -0.086],
        [-3.736, 3.05],
    ]
)


@lru_cache(maxsize=2)  # the grid, and the last panorama
def rays(height: int, width: int) -> tuple[Array, Array]:
    """Each cell's direction, [h, w, 3] with y up, and its share of the sphere, [h, w]."""
    polar, around = np.meshgrid(
        (np.arange(height) + 0.5) * np.pi / height,
        (np.arange(width) + 0.5) * 2 * np.pi / width,
        indexing="ij",
    )
    ring = np.sin(polar)
    directions = np.stack([ring * np.cos(around), np.cos(polar), ring * np.sin(around)], -1)
    return directions.astype(np.float32), (ring / ring.sum()).astype(np.float32)


def locate(light: Array) -> Array | None:
    """The direction of the middle of the strongest white glow above the horizon."""
    directions, areas = rays(*light.shape[:2])
    whiteness = channel_min(light)
    spots = directions[(whiteness > 0.95) & (directions[..., 1] > 0)]
    if not len(spots):
        return None
    spots = spots[:: len(spots) // 600 + 1]
    glows = (whiteness > 0.4) & (directions[..., 1] > -0.05)
    step = glows.sum() // 4000 + 1
    nearness = spots @ directions[glows][::step].T - 1
    # Bells 4 and 12 degrees wide: the first finds a small sun, the second a large one's middle.
    bells = cv2.exp(nearness * 200) + 0.15 * cv2.exp(nearness * 22)
    best: Array = spots[(bells @ (whiteness**3 * areas)[glows][::step]).argmax()]
    return best


def clues(light: Array, sun: Array) -> Array:
    """What tells a strong sun, from linear light on `GRID`."""
    directions, areas = rays(*GRID)
    up, toward = directions[..., 1], directions @ sun
    luma = light @ LUMA + 1e-3
    stops, blue = np.log2(luma), np.log2((light[..., 2] + 1e-3) / (light[..., 0] + 1e-3))
    relief = np.abs(stops - cv2.blur(stops, (5, 5)))
    white = channel_min(light) > 0.95

    def mean(values: Array, where: Array) -> float:
        return float((values * areas)[where].sum() / (areas[where].sum() + 1e-9))

    sky, ground, level = up > 0.25, up < -0.15, np.abs(up - 0.05) < 0.2
    far_sky = sky & (toward < 0.5)
    sky_light = mean(luma, sky)
    # A clear sky darkens and turns blue evenly away from the sun; cloud is patchy and grey.
    glow = (up > 0.1) & (toward > 0.6) & ~white
    angle = np.arccos(toward.clip(-1, 1))

    def evenness(values: Array) -> float:
        a, b = (v[glow] - mean(v, glow) for v in (angle, values))
        return float(a @ b / np.sqrt((a @ a) * (b @ b) + 1e-6))

    return np.array(
        [
            evenness(stops),
            evenness(blue),
            min(mean(np.abs(blue), far_sky), 1),
            np.clip(mean(blue, far_sky) - mean(blue, ground), 0, 2),
            np.log2(mean(luma, ground) / sky_light),  # sunlit ground outshines a blue sky
            np.log2(mean(luma, up < 2)),
            mean(blue, far_sky),
            mean(blue, ground),
            np.log2(np.quantile(relief[sky], 0.25) + 0.003),
            np.log2(mean(relief, ground) + 0.003),
            stops[ground].std(),
            sun[1],
            (areas[white & (toward > 0.85)].sum() + 1e-5) / (areas[white].sum() + 1e-5),
            np.log2(mean(luma, (up > 0) & (toward > 0.85) & (toward < 0.97)) / sky_light + 1e-3),
            np.log2(mean(luma, far_sky) / sky_light + 1e-3),
            np.log2(mean(luma, level & (toward < 0)) / sky_light + 1e-3),
            np.log2(areas[white].sum() + 1e-4),
            mean(white, toward > 0.99),
            np.log2(mean(relief, (up > 0.05) & (toward > 0.85)) + 0.003),
        ]
    )


def rectify(score: Array) -> Array:
    softened: Array = np.logaddexp(0, 3 * score) / 3
    return softened


def energies(clues: Array, coefficients: Array = COEFFICIENTS) -> Array:
    """The light lost in the sun, and that lost elsewhere, each as a multiple of what is left."""
    multiples: Array = 2 ** rectify(clues @ coefficients[:-1] + coefficients[-1]).clip(0, 4) - 1
    return multiples
