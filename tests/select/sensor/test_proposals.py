"""The proposals, against plain least squares and planted causes."""

from itertools import combinations

import numpy as np
from scipy.signal import lfilter

from bedlevel.select.sensor.proposals import Candidates


def candidates(x):
    """Each column of x (N, K) as a tag with one form."""
    return Candidates(x.T[:, None].astype(np.float32), 1, 0, np.zeros(1))


def unexplained(x, y):
    design = np.column_stack([x, np.ones(len(y))])
    return np.sum((y - design @ np.linalg.lstsq(design, y)[0]) ** 2)


def related(seed):
    """Eight tags (N, 8) that share more or less of one cause, and a target."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(200, 1)) + rng.normal(size=(200, 8)) * rng.uniform(0.1, 2, 8)
    return x, rng.normal(size=200)


def test_linear_proposals_are_those_that_least_squares_gains_most_by():
    for x, y in map(related, range(5)):
        offered = candidates(x)
        offered.choose(x[:, :2])
        best = sorted(range(2, 8), key=lambda k: unexplained(x[:, [0, 1, k]], y))
        assert offered.linear(y, np.ones(8, bool)) == [[best[0]], [best[1]]]
        assert offered.best_of(list(range(2, 8)), x[:, :2], y) == best[0]


def test_the_pair_by_difference_is_the_best_pair_by_least_squares():
    for x, y in map(related, range(5)):
        best = min(combinations(range(8), 2), key=lambda pair: unexplained(x[:, pair], y))
        assert sorted(candidates(x).pairs(y, np.ones(8, bool), [])[1]) == list(best)


def test_a_weak_cause_under_a_drift_is_offered_among_many_random_walks():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(500, 30)).cumsum(axis=0)
    x[:, 7] = lfilter([1], [1, -0.5], rng.normal(size=500))
    y = rng.normal(size=500).cumsum() + 0.4 * x[:, 7]
    assert [7] in candidates(x).by_bank(y, np.ones(30, bool))[4:]
