"""The fast path for sharp profiles of high contrast, in each window of depths."""

import pytest

from bedlevel.fem.converged import windows
from tests.fem.test_surrogate import PROBLEM, SHARP, assert_matches_direct_solves


@pytest.mark.parametrize("window", [0, -1])
def test_sharp_profiles_of_high_contrast(window):
    assert_matches_direct_solves(windows(PROBLEM, SHARP)[window], 12)
