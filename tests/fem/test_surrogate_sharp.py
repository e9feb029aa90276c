"""The fast path for sharp profiles of high contrast, in each window of depths."""

from dataclasses import replace

import numpy as np
import pytest

from bedlevel.fem.converged import solve_converged, windows
from bedlevel.fem.surrogate import build_surrogate
from tests.fem.test_surrogate import PROBLEM, SHARP, assert_matches_direct_solves


@pytest.mark.parametrize("window", [0, -1])
def test_sharp_profiles_of_high_contrast(window):
    assert_matches_direct_solves(windows(PROBLEM, SHARP)[window], 12)


@pytest.mark.slow
def test_oil_on_brine_and_either_alone():
    problem = replace(PROBLEM, uniform=True)
    ranges = np.array([[1e-9, 1e-7], [3, 8], [0.4, 0.7], [0.05, 0.2], [0.001, 0.05]])
    ranges = windows(problem, ranges)[-1]
    rows = problem.hard_cases(ranges, 12, seed=7)
    direct = np.array([solve_converged(problem, row)[0] for row in rows])
    fast = build_surrogate(problem, ranges).resistances(rows)
    assert problem.error(fast, direct, floor=0).max() < 5e-3
