"""Patch synthesis: detail from well-exposed, bright places is carried into a clipped area."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from glowhdr.arrays import Array

_STEP = 12
_PATCH = (2 * _STEP, 2 * _STEP)
_MOST_SOURCES = 400  # the nearest to the clipped area
_CHOICES = 4  # One of the best few is taken, or one patch would repeat all over.
_FARNESS = 1e-3  # what a frame's diagonal between source and target costs, as a squared error
_WINDOW = np.outer(*[np.hanning(_PATCH[0] + 2)[1:-1]] * 2).astype(np.float32) ** 2


def carried_texture(detail: Array, is_hole: Array, is_source: Array) -> Array:
    """float32 [h, w]: detail for the hole, and 0 elsewhere. All 0 if no patch can serve.

    The hole is filled from its rim inward. Each patch is matched to all that is known under it,
    earlier patches included.
    """
    height, width = detail.shape
    margins = [(_STEP, 2 * _STEP)] * 2
    detail, hole, usable = (np.pad(plane, margins) for plane in (detail, is_hole, is_source))
    targets = np.argwhere(_patches(hole)[::_STEP, ::_STEP].any((2, 3))) * _STEP
    corners = np.argwhere(_patches(usable)[::_STEP, ::_STEP].all((2, 3))) * _STEP
    if not len(corners):
        return np.zeros((height, width), np.float32)
    outside, inside = (_distance(mask)[_STEP:, _STEP:] for mask in (~hole, ~usable))
    corners = corners[outside[*corners.T].argsort(kind="stable")[:_MOST_SOURCES]]
    sources = _patches(detail)[*corners.T].reshape(len(corners), -1)
    sources -= sources.mean(1, keepdims=True)
    squares = sources**2

    total, weight = np.zeros((2, *detail.shape), np.float32)
    known, is_known = detail * usable, usable.astype(np.float32)
    # Patches of one wave don't overlap, so they can be chosen together.
    waves = inside[*targets.T] // (2 * _STEP) * 4 + targets // _STEP % 2 @ [2, 1]
    dice = np.random.default_rng(0)
    for wave in np.unique(waves):
        due = targets[waves == wave]
        seen, mask = (_patches(plane)[*due.T].reshape(len(due), -1) for plane in (known, is_known))
        # The target's own square is the same for every source.
        errors = (mask @ squares.T - 2 * seen @ sources.T) / mask.sum(1, keepdims=True).clip(1)
        errors += _FARNESS * np.linalg.norm(due[:, None] - corners, axis=2) / np.hypot(*hole.shape)
        ranks = dice.integers(min(_CHOICES, len(sources)), size=len(due))
        chosen = sources[errors.argsort(1)[np.arange(len(due)), ranks]].reshape(-1, *_PATCH)
        _patches(total)[*due.T] += chosen * _WINDOW
        _patches(weight)[*due.T] += _WINDOW
        blended = _patches(total)[*due.T] / _patches(weight)[*due.T]
        is_real = _patches(usable)[*due.T]
        _patches(known)[*due.T] = np.where(is_real, _patches(detail)[*due.T], blended)
        _patches(is_known)[*due.T] = 1
    filled: Array = known * hole
    return filled[_STEP : _STEP + height, _STEP : _STEP + width]


def _patches(plane: Array) -> Array:
    """A view of the patch at each top left corner."""
    return sliding_window_view(plane, _PATCH, writeable=True)


def _distance(mask: Array) -> Array:
    return cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3)
