"""What a study's votes say."""

from collections import defaultdict
from collections.abc import Sequence
from math import comb
from statistics import fmean

import numpy as np
from pydantic import BaseModel

from glowhdr.arrays import Array
from glowhdr.study import statistics
from glowhdr.study.plan import Plan, Question
from glowhdr.study.statistics import ChiSquared
from glowhdr.study.votes import Vote


class Finding(BaseModel):
    rounds: int  # observers times scenes
    matrix: list[list[int]]  # votes for the row's method over the column's
    scores: dict[str, int]
    consistency: float | None  # the mean over rounds
    agreement: float | None
    agreement_test: ChiSquared | None
    equality_test: ChiSquared
    least_difference: float
    groups: list[list[str]]


class Answer(Finding):
    """To one question, over all its scenes."""

    consistency_by_observer: dict[str, float | None]
    scenes: dict[str, Finding]


class Findings(BaseModel):
    format_version: int = 1
    methods: list[str]
    observers: int
    votes: int
    simulated_votes: int
    # The statistics need all pairs, so an observer's unfinished scene waits.
    uncounted_votes: int
    questions: dict[Question, Answer]


def find(plan: Plan, votes: Sequence[Vote]) -> Findings:
    methods = list(plan.methods)
    cast = defaultdict[tuple[Question, str, str], Array](lambda: np.zeros((len(methods),) * 2, int))
    for vote in votes:
        place = methods.index(vote.winner), methods.index(vote.loser)
        cast[vote.question, vote.trial.scene, vote.observer][place] += 1
    pairs = comb(len(methods), 2)
    finished = {key: matrix for key, matrix in sorted(cast.items()) if matrix.sum() == pairs}

    answers = {}
    for question in plan.scenes:
        by_scene, by_observer = (defaultdict[str, list[Array]](list) for _ in range(2))
        for (asked, scene, observer), matrix in finished.items():
            if asked == question:
                by_scene[scene].append(matrix)
                by_observer[observer].append(matrix)
        if by_scene:
            answers[question] = Answer(
                **dict(_finding(methods, [m for own in by_scene.values() for m in own])),
                consistency_by_observer={o: _consistency(own) for o, own in by_observer.items()},
                scenes={scene: _finding(methods, own) for scene, own in by_scene.items()},
            )
    return Findings(
        methods=methods,
        observers=len({vote.observer for vote in votes}),
        votes=len(votes),
        simulated_votes=sum(vote.simulated for vote in votes),
        uncounted_votes=len(votes) - pairs * len(finished),
        questions=answers,
    )


def _finding(methods: list[str], rounds: list[Array]) -> Finding:
    matrix, t, s = np.sum(rounds, axis=0), len(methods), len(rounds)
    scores = dict(zip(methods, matrix.sum(1).tolist(), strict=True))
    agreement, least = statistics.agreement(matrix, s), statistics.least_difference(t, s)
    return Finding(
        rounds=s,
        matrix=matrix.tolist(),
        scores=scores,
        consistency=_consistency(rounds),
        agreement=agreement,
        agreement_test=None if agreement is None else statistics.agreement_test(agreement, t, s),
        equality_test=statistics.equality_test(matrix, s),
        least_difference=least,
        groups=statistics.groups(scores, least),
    )


def _consistency(rounds: list[Array]) -> float | None:
    known = [value for value in map(statistics.consistency, rounds) if value is not None]
    return fmean(known) if known else None
