"""Akyüz et al. 2007: stretch the whole range, linearly."""

from glowhdr.classic.sketch import Sketch
from glowhdr.expansion import LEVELS, Expansion


def expand(sketch: Sketch, peak: float) -> Expansion:
    span = sketch.brightest - sketch.darkest
    return sketch.expansion(peak * ((LEVELS - sketch.darkest) / span if span else LEVELS))
