"""The sun in a flat photo: a round spot of white in the sky, with a glow that fades all round it.

The network gives such a spot a stop or two, since a bright cloud looks much the same to it.
"""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
import torch

from glowhdr.arrays import LN2, Array, blur, from_half, resize, smoothstep, to_half
from glowhdr.methods.survey import Survey
from glowhdr.methods.working import MOST_STOPS
from glowhdr.networks.sky import SURE, sky_chance

_SMALLEST_RADIUS = 3  # cells of the working picture
_RINGS = (1.1, 1.4, 1.8, 2.3, 2.9, 3.5)  # in radii of the spot
_GLARE_FALLOFF = 1.5  # stops for each halving of the distance from the sun
_DISC_STOPS = 4  # over the glare beside it
_REDDENING = np.array([0.25, 0, -0.55], np.float32)


@dataclass(frozen=True)
class Sun:
    box: tuple[slice, slice]  # of a gain map
    light: Array  # linear, in the box: what it adds

    def added_to(self, gain_map: Array) -> Array:
        stops = cv2.log(cv2.exp(from_half(gain_map[self.box]) * LN2) + self.light) / LN2
        lit = gain_map.copy()
        lit[self.box] = to_half(stops.clip(0, MOST_STOPS))
        return lit


def find_sun(survey: Survey, picture: Array, stops: Array, device: torch.device) -> Sun | None:
    """`stops` is the network's likeliest answer for the working picture."""
    is_white = resize(survey.white, *picture.shape[:2]) > 0.5
    # A thin ray, or a thread of cloud, is no part of the spot.
    white = cv2.morphologyEx(is_white.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    _, depth, _, (x, y) = cv2.minMaxLoc(cv2.distanceTransform(white, cv2.DIST_L2, 5))
    if not _SMALLEST_RADIUS <= depth < min(white.shape):
        return None
    area, *_ = cv2.floodFill(white, None, (x, y), 2)
    spot, radius = white == 2, (area / np.pi) ** 0.5
    roundness = np.interp(depth / radius, (0.7, 0.77), (0, 1))
    # The frame would make any corner of white look round.
    if not roundness or spot[[0, -1]].any() or spot[:, [0, -1]].any():
        return None
    centre = np.argwhere(spot).mean(0)
    away = np.hypot(*(np.indices(spot.shape) - centre[:, None, None])) / radius
    # The rings round a small spot are even by chance more often; a core from the network counts.
    allowed = np.interp(radius, (5, 14), (0.17, 0.24))
    allowed += np.interp(stops[spot].max(), (2, 3), (0, 0.13))
    certainty = roundness * np.clip(1 - (_scatter(picture, away) - allowed) / 0.08, 0, 1)
    if not certainty:
        return None
    certainty *= smoothstep(resize(sky_chance(picture, device), *spot.shape)[y, x], 0.45, SURE)
    rim = np.median(picture[(away > 1.1) & (away < 1.5)], 0)
    return _draw(spot, survey, rim, float(certainty)) if certainty else None


def _scatter(picture: Array, away: Array) -> float:
    """How much the rings round a spot vary, over how much they darken. A lit cloud's is high."""
    values = picture.mean(2)
    rings = [values[(away > inner) & (away <= outer)] for inner, outer in pairwise(_RINGS)]
    rings = [ring for ring in rings if len(ring)]  # The frame may end sooner.
    falls = -np.diff([np.median(ring) for ring in rings])
    # A glow fades steadily, where a cloud ends in one step.
    if len(falls) < 2 or falls.sum() < 0.06 or falls[1:].max() > 0.52 * falls.sum():
        return np.inf
    # Not the worst of a ring, which may be the ground.
    spreads = [np.quantile(np.abs(ring - np.median(ring)), 0.6) for ring in rings]
    return float(np.mean(spreads) / falls.sum())


def _draw(spot: Array, survey: Survey, rim: Array, certainty: float) -> Sun:
    """`rim` is the encoded colour just outside the spot."""
    inside = resize(spot.astype(np.float32), *survey.white.shape) > 0.3
    left, top, width, height = cv2.boundingRect(inside.view(np.uint8))
    box = slice(top, top + height), slice(left, left + width)
    cells = np.argwhere(inside[box])
    radius = (len(cells) / np.pi) ** 0.5
    away = np.hypot(*(np.indices((height, width)) - cells.mean(0)[:, None, None]))
    depth = cv2.distanceTransform(np.pad(inside[box], 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
    # With a dark rim, the spot is itself the disc. In a glow, the disc is as a wide lens sees it.
    in_glow = min(0.4 * radius, 0.011 * survey.white.size**0.5)
    disc = in_glow + (0.8 * radius - in_glow) * (1 - smoothstep(rim.mean(), 0.55, 0.72))
    outward = np.maximum(away, disc) / (np.maximum(away, disc) + blur(depth, radius / 8))
    glare = -_GLARE_FALLOFF * np.log2(outward) * smoothstep(depth, 0, radius / 4)
    # In doubt, a soft core and no disc: the sun may be behind that cloud.
    edge = smoothstep(disc - away, -1, 1) * np.interp(certainty, (0.6, 1), (0, 1))
    light = (2 ** (certainty * glare + _DISC_STOPS * edge) - 1).astype(np.float32)
    warmth = np.clip(2.2 * np.log2((rim[0] + 0.05) / (rim[2] + 0.05)), 0.2, 1.6)
    return Sun(box, light[..., None] * 2 ** (_REDDENING * np.float32(warmth)))
