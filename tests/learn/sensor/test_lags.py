"""The causal operations against their recursions."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bedlevel.learn.sensor.lags import ages, delayed, held
from bedlevel.learn.sensor.smoothing import smoothed


@given(st.lists(st.tuples(st.floats(-100, 100), st.booleans()), min_size=1), st.floats(0, 500))
def test_the_smoother_is_its_recursion(rows, lag):
    expected = []
    for value, restart in rows:
        before = value if restart or not expected else expected[-1]
        expected.append(before + (value - before) / (1 + lag))
    x, restarts = map(np.array, zip(*rows, strict=True))
    np.testing.assert_allclose(smoothed(x, lag, ages(restarts)), expected, atol=1e-10)


def test_the_smoother_trails_a_ramp_by_its_lag():
    rows = np.arange(300)
    np.testing.assert_allclose(smoothed(1.0 * rows, 4, rows)[200:], rows[200:] - 4)


def test_a_delay_stops_at_the_start_of_its_run():
    rows = np.arange(8)
    assert delayed(ages(rows == 4), 2, rows).tolist() == [0, 0, 0, 1, 4, 4, 4, 5]


def test_gaps_hold_the_value_above():
    assert held(np.array([np.nan, 1, np.nan, np.nan, 2]), 9).tolist() == [9, 1, 1, 1, 2]
