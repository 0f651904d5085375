"""Which pixels are clipped, as weights that are smooth although the photo is noisy.

A weight is a gate times a vote. The gate is the pixel's own, and shuts just under white, so edges
stay as sharp as the photo's. The vote is the share of the open pixels nearby that are at white, so
JPEG ringing leaves no speckle and a slow gradient no step.
"""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from glowhdr.arrays import (
    Array,
    channel_max,
    channel_min,
    in_parallel,
    smoothstep,
    spans,
    thinned,
    to_8_bits,
)

TILE = (192, 512)
# Under 90% of full scale, only a pixel that is enclosed by a clipped area may change.
_UNTOUCHED = 229.5
_ERROR_ALLOWED = 255**2 * 10 ** (-40.3 / 10)
_RING = np.pad(np.zeros((3, 3), np.uint8), 1, constant_values=1)
_VOTE = np.rint(255 * smoothstep(np.linspace(0, 1, 256), 0.06, 0.55)).astype(np.uint8)


@dataclass(frozen=True)
class Clipping:
    # uint8 [h, w, 4]: how much of a gain red, green and blue take, and all three together.
    # The last follows the luma, which has none of JPEG's colour noise.
    weights: Array
    share: float  # of the pixels, with a channel at white


@dataclass(frozen=True)
class _Depths:
    """How far under white each test starts to pass, in 8-bit codes."""

    gate: float
    white: float
    # Beside a clipped channel: cameras roll the others off, and they linger under white.
    shoulder: float
    # With white all round: ringing can dip deeper than the gate reaches.
    dip: float
    # Whether a pixel is white by its lowest channel, and not by its luma.
    is_strict: bool = False


# Lighting a channel that is under white is an error once the result is clipped again. The first
# of these that keeps that error within the promised 40 dB is taken; the last always does.
_DEPTHS = (
    _Depths(25, 6, 17, 55),
    _Depths(25, 6, 12, 55),
    _Depths(25, 6, 0, 55),
    _Depths(20, 4, 0, 45),
    _Depths(12, 4, 0, 30),
    _Depths(6, 4, 0, 0),
    _Depths(2.5, 2.5, 0, 0, is_strict=True),
)


def find_clipping(pixels: Array, white: tuple[int, ...]) -> Clipping:
    radius = int(np.clip(max(pixels.shape[:2]) // 400, 1, 12))
    sample = thinned(pixels, 100_000)
    for depths in _DEPTHS:
        # A sample tells cheaply which depths have no hope.
        if pixels.size > 20 * sample.size and depths is not _DEPTHS[-1]:
            _, error = _Weigher(white, depths, 1).weigh(sample)
            if error > 1.05 * _ERROR_ALLOWED:
                continue
        clipping, error = _Weigher(white, depths, radius).weigh(pixels)
        if error <= _ERROR_ALLOWED:
            break
    return clipping


class _Weigher:
    def __init__(self, white: tuple[int, ...], depths: _Depths, radius: int) -> None:
        self._white, self._depths = np.array(white, float), depths
        self._gate_depth = min(depths.gate, min(white) - _UNTOUCHED)
        # A wide vote is as good at a half or a quarter of the size.
        self._coarseness = 4 if radius >= 8 else 2 if radius >= 4 else 1
        self._window = (2 * round(radius / self._coarseness) + 1,) * 2
        self._margin = 4 * (radius // 4 + 2)

    def weigh(self, pixels: Array) -> tuple[Clipping, float]:
        """Also the mean squared error, in codes, if each channel with a weight went to white."""
        height, width = pixels.shape[:2]
        weights = np.zeros((height, width, 4), np.uint8)

        def weigh_tile(tile: tuple[slice, slice]) -> tuple[int, float]:
            around = tuple(
                slice(max(0, s.start - self._margin), s.stop + self._margin) for s in tile
            )
            codes = to_8_bits(pixels[around])
            found = self._weights(codes)
            if found is None:
                return 0, 0
            starts = (min(s.start, self._margin) for s in tile)
            inner = tuple(
                slice(at, at + s.stop - s.start) for at, s in zip(starts, tile, strict=True)
            )
            codes, found = codes[inner], found[inner]
            weights[tile] = found
            unclipped = cv2.inRange(codes, np.zeros(3), self._white - 4)
            return unclipped.size - cv2.countNonZero(unclipped), self._error(codes, found)

        tiles = product(spans(height, TILE[0]), spans(width, TILE[1]))
        share, error = np.sum(in_parallel(weigh_tile, tiles), axis=0) / (height * width)
        return Clipping(weights, float(share)), error / 3

    def _weights(self, codes: Array) -> Array | None:
        if self._white.min() < 255:
            codes = cv2.add(codes, (*(255 - self._white), 0))
        lowest, highest = _extremes(codes)
        if highest <= 255 - self._depths.white:
            return None
        if lowest >= 255 - self._depths.white / 3:
            return np.full((*codes.shape[:2], 4), 255, np.uint8)
        vote = self._vote(codes)
        if lowest >= 255 - self._gate_depth / 2:
            return vote
        return cv2.multiply(self._gate(codes), vote, scale=1 / 255)

    def _gate(self, codes: Array) -> Array:
        depths = self._depths
        levels = _with_luma(codes, depths.is_strict)
        gate = _ramp(levels, self._gate_depth, self._gate_depth / 2)
        if depths.dip:
            luma = cv2.extractChannel(levels, 3)
            rim = cv2.erode(luma, _RING, borderType=cv2.BORDER_CONSTANT, borderValue=0)
            is_dip = cv2.inRange(luma, 255 - depths.dip, 255 - self._gate_depth / 2)
            is_dip = cv2.min(is_dip, cv2.inRange(rim, 255 - 0.6 * depths.gate, 255))
            if cv2.countNonZero(is_dip):
                gate = cv2.max(gate, cv2.merge([is_dip] * 4))
        return gate

    def _vote(self, codes: Array) -> Array:
        size, depths = codes.shape[1::-1], self._depths
        if self._coarseness > 1 and min(size) >= 8:
            codes = cv2.resize(codes, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_NEAREST)
        levels = _with_luma(codes, depths.is_strict)
        is_open = _ramp(levels, self._gate_depth, self._gate_depth / 2)
        at_white = _ramp(levels, depths.white, depths.white / 3)
        if depths.shoulder:
            beside = _ramp(channel_max(codes), depths.white, depths.white / 3)
            shoulder = _ramp(levels, depths.shoulder, depths.shoulder - 7)
            at_white = cv2.max(at_white, cv2.min(shoulder, cv2.merge([*[beside] * 3, beside * 0])))

        def near(plane: Array) -> Array:
            if self._coarseness > 2 and min(size) >= 8:
                plane = cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            return cv2.boxFilter(plane, cv2.CV_32F, self._window)

        share = near(cv2.min(at_white, is_open)) / (near(is_open) + 0.01)
        return cv2.resize(cv2.LUT(cv2.convertScaleAbs(share, alpha=255), _VOTE), size)

    def _error(self, codes: Array, weights: Array) -> float:
        *own, common = cv2.split(weights)
        shortfalls = cv2.split(cv2.subtract(np.append(self._white, 0), codes))
        errors = [
            cv2.norm(shortfall, cv2.NORM_L2SQR, cv2.max(weight, common))
            for shortfall, weight in zip(shortfalls, own, strict=True)
        ]
        return sum(errors)


def _extremes(codes: Array) -> tuple[float, float]:
    return cv2.minMaxLoc(codes.reshape(len(codes), -1))[:2]


def _with_luma(codes: Array, is_strict: bool) -> Array:
    levels = cv2.cvtColor(codes, cv2.COLOR_RGB2RGBA)
    if is_strict:
        return cv2.insertChannel(channel_min(codes), levels, 3)
    # Blue counts for more than in the luma proper, or yellow would pass for white.
    luma = cv2.cvtColor(codes, cv2.COLOR_RGB2GRAY)
    luma = cv2.addWeighted(luma, 0.85, cv2.extractChannel(codes, 2), 0.15, 0)
    return cv2.insertChannel(luma, levels, 3)


def _ramp(levels: Array, start: float, end: float) -> Array:
    """0 up to `start` codes under 255, and 255 from `end` codes under it."""
    slope = 255 / (start - end)
    return cv2.addWeighted(levels, slope, levels, 0, (start - 255) * slope)
