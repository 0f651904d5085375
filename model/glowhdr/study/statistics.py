"""Kendall's and David's statistics of paired comparisons.

In a preference matrix, [i, j] counts the votes for i over j. `rounds` is how often each pair was
compared: observers times scenes.
"""

from functools import cache
from math import comb, inf, sqrt

from pydantic import BaseModel
from scipy import stats

from glowhdr.arrays import Array

ALPHA = 0.05


class ChiSquared(BaseModel):
    value: float
    degrees: int
    critical: float
    p: float
    significant: bool


def consistency(matrix: Array) -> float | None:
    """Of one observer on one scene: 1 with no circular triad, 0 with the most that can be."""
    t = len(matrix)
    if t < 3:
        return None
    circular = comb(t, 3) - _pairs_within(matrix.sum(1))
    return 1 - 24 * circular / (t * (t * t - (1 if t % 2 else 4)))


def agreement(matrix: Array, rounds: int) -> float | None:
    """1 if all vote alike."""
    if rounds < 2:
        return None
    return 2 * _pairs_within(matrix) / (comb(rounds, 2) * comb(len(matrix), 2)) - 1


def agreement_test(u: float, methods: int, rounds: int) -> ChiSquared:
    return _chi_squared(comb(methods, 2) * (1 + u * (rounds - 1)), comb(methods, 2))


def equality_test(matrix: Array, rounds: int) -> ChiSquared:
    """Whether the methods' scores differ at all."""
    t, scores = len(matrix), matrix.sum(1)
    excess = float((scores**2).sum()) - t * rounds**2 * (t - 1) ** 2 / 4
    return _chi_squared(4 * excess / (rounds * t), t - 1)


@cache
def studentised_range(methods: int) -> float:
    return float(stats.studentized_range.ppf(1 - ALPHA, methods, inf))


def least_difference(methods: int, rounds: int) -> float:
    return studentised_range(methods) * sqrt(rounds * methods) / 2 + 1 / 4


def groups(scores: dict[str, int], least: float) -> list[list[str]]:
    """Best first. Scores in a group differ by less than `least`; groups may overlap."""
    ranked = sorted(scores, key=lambda name: -scores[name])
    found: list[list[str]] = []
    for start, first in enumerate(ranked):
        group = [name for name in ranked[start:] if scores[first] - scores[name] < least]
        if not found or group[-1] != found[-1][-1]:
            found.append(group)
    return found


def _pairs_within(counts: Array) -> int:
    return int((counts * (counts - 1) // 2).sum())


def _chi_squared(value: float, degrees: int) -> ChiSquared:
    critical, p = stats.chi2.isf(ALPHA, degrees), stats.chi2.sf(value, degrees)
    return ChiSquared(
        value=value, degrees=degrees, critical=critical, p=p, significant=bool(value > critical)
    )
