"""Landis 2002: a power boost above a threshold."""

from glowhdr.classic.sketch import Sketch
from glowhdr.expansion import LEVELS, Expansion

_THRESHOLD = 0.5
_POWER = 2


def expand(sketch: Sketch, peak: float) -> Expansion:
    boost = ((LEVELS - _THRESHOLD) / (1 - _THRESHOLD)).clip(0) ** _POWER
    return sketch.expansion(LEVELS * (1 + boost * (peak - 1)))
