"""Banterle et al. 2006: Reinhard's curve inverted, and blended in where light is dense."""

import cv2
import numpy as np

from glowhdr.arrays import Array, blur, resize
from glowhdr.classic.sketch import Sketch
from glowhdr.expansion import LEVELS, Expansion

# The radius and the count belong to this many pixels, so every photo is brought to it.
_PIXELS = 600 * 400
_RADIUS = 16
_LEAST_SAMPLES = 6
_CUTS = 10  # 1,024 samples
_NARROWEST_CELL = 3


def expand(sketch: Sketch, peak: float) -> Expansion:
    scale = (_PIXELS / sketch.luminance.size) ** 0.5
    height, width = (int(np.clip(round(n * scale), 1, 4096)) for n in sketch.luminance.shape)
    weight = density(resize(sketch.luminance, height, width))
    return sketch.expansion(LEVELS, (weight, inverse_reinhard(LEVELS, peak) - LEVELS))


def inverse_reinhard(luminance: Array, peak: float) -> Array:
    """0 goes to 0, and 1 to the peak. The curve's white is twice the peak."""
    white, rest = 2 * peak, 1 - luminance
    root = np.sqrt(rest**2 + 4 * luminance / white**2)
    expanded: Array = 2 * peak * luminance / white / (rest + root)
    return expanded


def density(luminance: Array) -> Array:
    """0 to 1: how closely the light samples crowd."""
    rows, columns, energies = median_cut(luminance)
    counts, energy = np.zeros((2, *luminance.shape), np.float32)
    np.add.at(counts, (rows, columns), 1)
    np.add.at(energy, (rows, columns), energies)
    steps = np.arange(-_RADIUS, _RADIUS + 1, dtype=np.float32)
    distance = np.hypot(*np.meshgrid(steps, steps))
    disc = (distance <= _RADIUS).astype(np.float32)
    near = cv2.filter2D(energy, -1, disc * np.exp(-2 * (distance / _RADIUS) ** 2))
    smooth = blur(near * (cv2.filter2D(counts, -1, disc) > _LEAST_SAMPLES - 0.5), _RADIUS)
    return smooth / smooth.max() if smooth.max() > 0 else smooth


def median_cut(luminance: Array) -> tuple[Array, Array, Array]:
    """Row, column and energy of samples, one at the centroid of each cell of like energy."""
    height, width = luminance.shape
    weights = (1, np.arange(height)[:, None], np.arange(width))
    tables = [cv2.integral(luminance.astype(float) * weight) for weight in weights]
    cells = np.array([[0, 0, height, width]])  # top, left, bottom, right
    for _ in range(_CUTS):
        cells = _halved(cells, tables[0])
    energy, rows, columns = (_sum_over(cells, table) for table in tables)
    lit = energy > 1e-6
    rows, columns = (np.rint(moment[lit] / energy[lit]).astype(int) for moment in (rows, columns))
    return rows.clip(0, height - 1), columns.clip(0, width - 1), energy[lit]


def _halved(cells: Array, table: Array) -> Array:
    """Cut each cell across its longer side. All cuts are sought together, by bisection."""
    is_wide_enough = (cells[:, 2:] - cells[:, :2]).max(1) > _NARROWEST_CELL
    whole, second = cells[~is_wide_enough], cells[is_wide_enough]
    first, each = second.copy(), np.arange(len(second))
    axis = (second[:, 2:] - second[:, :2]).argmax(1)
    half = _sum_over(second, table) / 2
    low, high = second[each, axis] + 1, second[each, axis + 2] - 1
    while (low < high).any():
        first[each, axis + 2] = middle = (low + high) // 2
        is_short = (_sum_over(first, table) < half) & (low < high)
        low, high = np.where(is_short, middle + 1, low), np.where(is_short, high, middle)
    first[each, axis + 2] = second[each, axis] = low
    return np.concatenate([whole, first, second])


def _sum_over(cells: Array, table: Array) -> Array:
    top, left, bottom, right = cells.T
    total: Array = table[bottom, right] - table[top, right] - table[bottom, left] + table[top, left]
    return total
