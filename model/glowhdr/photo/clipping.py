"""Which pixels are clipped, as weights that are smooth although the photo is noisy.

A weight is a gate times a vote. The gate is the pixel's own, and shuts just under white, so edges
stay as sharp as the photo's. The vote is the share of the open pixels nearby that are at white, so
JPEG ringing leaves no speckle and a slow gradient no step.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from glowhdr.arrays import Array, channel_max, in_parallel, smoothstep, spans, to_8_bits

TILE = (128, 768)
# Under 90% of full scale, only a pixel that is enclosed by a clipped area may change.
_UNTOUCHED = 229.5
# Lighting a channel that is under white is an error once the result is clipped again. The
# gate narrows by these factors until that error is within the promised 40 dB.
_SLACKS = (1.0, 0.7, 0.5, 0.35, 0.2, 0.1, 0.0)
_ERROR_ALLOWED = 255**2 * 10 ** (-40.5 / 10)
_WITH_MEAN = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [0.33, 0.42, 0.25]], np.float32)
_RING = np.pad(np.zeros((3, 3), np.uint8), 1, constant_values=1)
_CODES = np.arange(256.0)[:, None, None]
_VOTE = np.rint(255 * smoothstep(_CODES / 255, 0.08, 0.6)).astype(np.uint8)


@dataclass(frozen=True)
class Clipping:
    # uint8 [h, w, 4]: how much of a gain red, green and blue take, and all three together.
    # Chroma noise cancels in the last.
    weights: Array
    share: float  # of the pixels, with a channel at white


@dataclass(frozen=True)
class _Rule:
    white: Array  # uint8 [4]
    gate: Array  # uint8 [256, 1, 4]
    at_white: Array  # uint8 [256, 1, 4]
    lowest_white: Array  # the first code of each channel that `at_white` counts
    deepest_dip: float
    radius: int


def find_clipping(pixels: Array, white: tuple[int, ...]) -> Clipping:
    radius = int(np.clip(max(pixels.shape[:2]) // 400, 1, 12))
    # A thinned copy tells cheaply which slack is likely to do.
    step = max(1, round((pixels.shape[0] * pixels.shape[1] / 200_000) ** 0.5))
    thinned = np.ascontiguousarray(pixels[::step, ::step]) if step > 2 else None
    for slack in _SLACKS:
        if thinned is not None and slack:
            if _weigh(thinned, _rule(white, slack, 1))[1] > 4 * _ERROR_ALLOWED:
                continue
        clipping, error = _weigh(pixels, _rule(white, slack, radius))
        if error <= _ERROR_ALLOWED:
            break
    return clipping


def _rule(white: tuple[int, ...], slack: float, radius: int) -> _Rule:
    top = np.rint(_WITH_MEAN @ white)
    depth = np.maximum(np.minimum(25.5 * slack, top - _UNTOUCHED), 1.5)
    gate = smoothstep(_CODES, top - depth, top - 0.5 * depth)
    at_white = np.minimum(gate, smoothstep(_CODES, top - 6, top - 2))
    gate, at_white = (np.rint(255 * table).astype(np.uint8) for table in (gate, at_white))
    lowest_white = (at_white[:, 0] > 0).argmax(axis=0)
    return _Rule(top.astype(np.uint8), gate, at_white, lowest_white, top[3] - 55 * slack, radius)


def _weigh(pixels: Array, rule: _Rule) -> tuple[Clipping, float]:
    """Also the mean squared error, in codes, if every channel with a weight went to white."""
    height, width = pixels.shape[:2]
    weights = np.zeros((height, width, 4), np.uint8)
    margin = 2 * rule.radius + 2

    def weigh_tile(tile: tuple[slice, slice]) -> tuple[int, float]:
        around = tuple(slice(max(0, s.start - margin), s.stop + margin) for s in tile)
        inner = tuple(slice(s.start - a.start, s.stop - a.start) for s, a in zip(tile, around))
        codes = to_8_bits(pixels[around])
        unclipped = cv2.inRange(codes, np.zeros(3), rule.lowest_white[:3] - 1.0)
        if cv2.countNonZero(unclipped) == unclipped.size:
            return 0, 0
        if codes.min() >= rule.white.max() - 1:
            weights[tile] = 255
            return unclipped[inner].size, float(unclipped[inner].size * 3)
        levels = cv2.transform(codes, _WITH_MEAN)
        weights[tile] = found = _tile_weights(levels, codes, rule)[inner]
        count = unclipped[inner].size - cv2.countNonZero(unclipped[inner])
        return count, _squared_error(levels[inner], found, rule)

    tiles = [
        (rows, columns) for rows in spans(height, TILE[0]) for columns in spans(width, TILE[1])
    ]
    count, error = np.sum(in_parallel(weigh_tile, tiles), axis=0) / (height * width)
    return Clipping(weights, float(count)), error / 3


def _tile_weights(levels: Array, codes: Array, rule: _Rule) -> Array:
    gate, at_white = cv2.LUT(levels, rule.gate), cv2.LUT(levels, rule.at_white)
    # Ringing can dip deeper than the gate reaches. A dip with white all round is no detail.
    mean = cv2.extractChannel(levels, 3)
    rim = cv2.erode(mean, _RING, borderType=cv2.BORDER_CONSTANT, borderValue=0)
    enclosed = cv2.inRange(rim, (rule.white[3] + rule.deepest_dip) / 2 + 12, 255)
    cv2.copyTo(np.full_like(gate, 255), enclosed & cv2.inRange(mean, rule.deepest_dip, 255), gate)
    size = (2 * rule.radius + 1,) * 2
    vote = cv2.divide(cv2.blur(at_white, size), cv2.blur(gate, size), scale=255)
    return cv2.multiply(gate, cv2.LUT(vote, _VOTE), scale=1 / 255)


def _squared_error(levels: Array, weights: Array, rule: _Rule) -> float:
    # A channel is lit by its own weight or by the common one.
    is_lit = cv2.compare(cv2.transform(weights, _EITHER), 2, cv2.CMP_GT)
    shortfall = cv2.subtract((*rule.white[:3].tolist(), 0), levels)
    return float(cv2.norm(cv2.bitwise_and(shortfall, is_lit), cv2.NORM_L2SQR))


_EITHER = np.array([[1, 0, 0, 1], [0, 1, 0, 1], [0, 0, 1, 1], [0, 0, 0, 0]], np.float32)
