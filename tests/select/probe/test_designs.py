"""The linearised criterion, and the choice of pairs."""

from collections import Counter
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bedlevel.select.probe.linearised import expected_error
from bedlevel.select.probe.pairing import evenly, spread_pairs


def test_expected_error_is_that_of_the_best_linear_estimator():
    rng = np.random.default_rng(0)
    slopes, noise = rng.normal(size=(2, 4, 3)), rng.uniform(0.5, 2, (2, 3))
    squares = []
    for case in range(2):
        unknowns = rng.normal(size=(100_000, 4))
        measured = unknowns @ slopes[case] + noise[case] * rng.normal(size=(100_000, 3))
        squares.append(np.linalg.lstsq(measured, unknowns[:, 2])[1][0] / 100_000)
    assert expected_error(slopes, noise, 2) == pytest.approx(np.sqrt(np.mean(squares)), rel=0.01)


@given(st.sets(st.integers(0, 30), min_size=2, max_size=12), st.integers(1, 70))
def test_pairs_are_distinct_few_enough_and_evenly_used(electrodes, most):
    pairs = spread_pairs(tuple(sorted(electrodes)), most)
    uses = Counter(electrode for pair in pairs for electrode in pair)
    assert len({frozenset(pair) for pair in pairs}) == min(most, comb(len(electrodes), 2))
    assert len(pairs) <= most
    assert set(uses) <= electrodes
    assert np.ptp([uses[electrode] for electrode in electrodes]) <= 3


def test_evenly_spaced_keeps_both_ends():
    assert evenly([6, 5, 4, 3, 2, 1, 0], 4) == [6, 4, 2, 0]
    assert spread_pairs(tuple(range(10)), 3) == [(0, 3), (4, 7), (9, 2)]
