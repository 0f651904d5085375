from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from glowhdr.study import statistics
from glowhdr.study.findings import find
from glowhdr.study.plan import Plan
from glowhdr.study.votes import Vote, add_vote, read_votes

PLAN = Plan(
    seed="1",
    methods={name: {} for name in "abcde"},
    scenes={"overall": ["one", "two"], "mirror": ["three"]},
)


def ranking(t):
    return np.triu(np.ones((t, t), int), 1)


def alphabetical_votes(observer):
    return [
        Vote(observer=observer, trial=t, side=("right", "left")[t.left < t.right], simulated=True)
        for t in PLAN.trials(observer)
    ]


def test_the_statistics_meet_the_published_check_values():
    assert statistics.studentised_range(5) == pytest.approx(3.86, abs=0.005)
    assert [round(statistics.least_difference(5, s)) for s in (24, 144, 192)] == [21, 52, 60]
    assert statistics.agreement_test(0, 5, 24).critical == pytest.approx(18.31, abs=0.005)


@pytest.mark.parametrize("t", [3, 4, 5, 6, 7])
def test_consistency_counts_circular_triads(t):
    assert statistics.consistency(ranking(t)) == 1
    most = (t**3 - t if t % 2 else t**3 - 4 * t) / 24
    for seed in range(20):
        upper = np.triu(np.random.default_rng(seed).integers(2, size=(t, t)), 1)
        matrix = upper + (ranking(t) - upper).T
        circular = np.trace(matrix @ matrix @ matrix) / 3
        assert statistics.consistency(matrix) == pytest.approx(1 - circular / most)


def test_agreement_and_both_tests_on_a_worked_example():
    matrix = np.array([[0, 3, 4], [1, 0, 2], [0, 2, 0]])
    u = statistics.agreement(matrix, 4)
    assert u == pytest.approx(2 * (3 + 6 + 1 + 1) / (6 * 3) - 1)
    assert statistics.agreement_test(u, 3, 4).value == pytest.approx(5)
    equality = statistics.equality_test(matrix, 4)
    assert equality.value == pytest.approx(4 * (49 + 9 + 4 - 48) / 12)
    assert (equality.degrees, equality.significant) == (2, False)
    assert equality.p == pytest.approx(np.exp(-equality.value / 2))


def test_groups_may_overlap_and_none_lies_within_another():
    scores = {"c": 80, "a": 100, "b": 90, "d": 20, "e": 15}
    assert statistics.groups(scores, 15) == [["a", "b"], ["b", "c"], ["d", "e"]]


def test_each_observer_meets_each_pair_once_a_scene_in_an_order_of_their_own():
    trials = PLAN.trials("ann")
    met = Counter((t.scene, *sorted([t.left, t.right])) for t in trials)
    pairs = list(combinations("abcde", 2))
    assert met == {(scene, *pair): 1 for scene in ("one", "two", "three") for pair in pairs}
    assert [t.question for t in trials] == ["overall"] * 20 + ["mirror"] * 10
    assert 7 < sum(t.left < t.right for t in trials) < 23
    assert trials == PLAN.trials("ann") != PLAN.trials("bob")


def test_an_unfinished_scene_waits():
    findings = find(PLAN, alphabetical_votes("ann") + alphabetical_votes("bob")[:-1])
    assert findings.uncounted_votes == 9
    overall, mirror = findings.questions.values()
    assert (overall.rounds, overall.agreement, overall.consistency) == (4, 1, 1)
    assert overall.matrix == (4 * ranking(5)).tolist()
    assert (mirror.rounds, mirror.agreement) == (1, None)


def test_votes_outlast_a_crash_in_the_middle_of_one(tmp_path):
    first, second, third = alphabetical_votes("ann")[:3]
    add_vote(tmp_path, first)
    with (tmp_path / "votes.jsonl").open("a") as file:
        file.write(second.model_dump_json()[:30])
    add_vote(tmp_path, third)
    add_vote(tmp_path, first.model_copy(update={"simulated": False}))
    assert read_votes(tmp_path) == [first, third]
