"""Pearson's correlation against NumPy's."""

import numpy as np

from bedlevel.select.correlation import correlation


def test_correlation_is_numpys_under_an_offset_and_zero_for_a_constant():
    y, *x = np.random.default_rng(0).normal(size=(4, 70)).cumsum(axis=0)
    found = correlation(np.column_stack([*x, np.full(70, 0.1)]) + 1e9, y)
    np.testing.assert_allclose(found, [*np.corrcoef(y, x)[0, 1:], 0], rtol=1e-6)
