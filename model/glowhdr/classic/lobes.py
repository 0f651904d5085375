"""One elliptical Gaussian for each overexposed region. Its logarithm is a quadric."""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from glowhdr.arrays import Array

_RIM = 4  # the squared Mahalanobis distance of a filled ellipse's edge
_RING_PIXELS = (3, 40)  # Between these, a ring is half as wide as its region's radius.
_LEAST_RING = 30
_LEAST_EXPLAINED = 0.7  # of the ring's variance, for a fit to be believed
_OVERHANG = 3  # pixels, so that a region's edge is still covered at full size


@dataclass(frozen=True)
class _Regions:
    area: Array  # [n]
    centre: Array  # [n, 2]
    whitening: Array  # [n, 2, 2]: to a frame in which the region's second moments are 1

    def terms(self, owners: Array, points: Array) -> Array:
        """[6, points]: 1, u, v, uu, uv and vv, each in its owner's frame."""
        u, v = np.einsum("pij,pj->ip", self.whitening[owners], points - self.centre[owners])
        return np.stack([np.ones_like(u), u, v, u * u, u * v, v * v])


def light_lobes(
    illumination: Array, is_over: Array, is_clipped: Array, is_glow: Array, highest: float
) -> Array:
    """float32 [h, w]: the natural logarithm of the light, from 0 at white to `highest`."""
    _, labels = cv2.connectedComponents(is_over.view(np.uint8))
    is_inside = np.isin(labels, np.unique(labels[is_clipped])) & is_over
    if not is_inside.any():
        return np.zeros_like(illumination)
    distance, found = cv2.distanceTransformWithLabels((~is_inside).view(np.uint8), cv2.DIST_L2, 3)
    nearest: Array = found - 1
    regions = _measured(nearest[is_inside], np.argwhere(is_inside))

    ring_width = (np.sqrt(regions.area / np.pi) / 2).clip(*_RING_PIXELS)
    in_ring = is_glow & (distance <= ring_width[nearest])
    fits, is_sound = _fitted(regions, nearest[in_ring], np.argwhere(in_ring), illumination[in_ring])
    # Without a fit, the lobe is white at the rim. The largest region's reaches the peak.
    heights = highest * (regions.area / regions.area.max()) ** 0.25
    guesses = np.outer(heights, [1, 0, 0, -1 / _RIM, 0, -1 / _RIM])
    quadrics = np.where(is_sound[:, None], fits, guesses)

    covered = distance <= _OVERHANG
    owners, lobes = nearest[covered], np.zeros_like(illumination)
    lobes[covered] = np.einsum(
        "kp,pk->p", regions.terms(owners, np.argwhere(covered)), quadrics[owners]
    )
    return lobes.clip(0, highest)


def _measured(owners: Array, points: Array) -> _Regions:
    area = np.bincount(owners)
    centre = np.stack([np.bincount(owners, axis) for axis in points.T], 1) / area[:, None]
    moments = _products(owners, (points - centre[owners]).T, len(area)) / area[:, None, None]
    # A pixel is a square, with second moments of its own.
    return _Regions(area, centre, np.linalg.inv(np.linalg.cholesky(moments + np.eye(2) / 12)))


def _fitted(regions: _Regions, owners: Array, points: Array, values: Array) -> tuple[Array, Array]:
    """Least squares on each ring; also whether that gave a lobe with its top inside the region."""
    sums = _products(owners, np.vstack([regions.terms(owners, points), values]), len(regions.area))
    normal, right, squares = sums[:, :6, :6], sums[:, :6, 6], sums[:, 6, 6]
    fits = np.linalg.solve(normal + 1e-6 * np.eye(6), right[..., None])[..., 0]
    count = normal[:, 0, 0]
    variance = squares - right[:, 0] ** 2 / count.clip(1)
    explains = squares - (fits * right).sum(1) < (1 - _LEAST_EXPLAINED) * variance

    level, u, v, uu, uv, vv = fits.T
    determinant = 4 * uu * vv - uv**2
    top = np.stack([uv * v - 2 * vv * u, uv * u - 2 * uu * v]) / determinant.clip(1e-12)
    is_lobe = (uu < 0) & (determinant > 0) & ((top**2).sum(0) < _RIM)
    is_bright = level + (u * top[0] + v * top[1]) / 2 > 0
    return fits, (count >= _LEAST_RING) & explains & is_lobe & is_bright


def _products(owners: Array, rows: Array, count: int) -> Array:
    """[count, k, k]: for each owner, the sums of products of the k rows."""
    sums = np.empty((count, len(rows), len(rows)))
    for i, j in product(range(len(rows)), repeat=2):
        sums[:, i, j] = sums[:, j, i] if j < i else np.bincount(owners, rows[i] * rows[j], count)
    return sums
