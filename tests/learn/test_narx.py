"""NARX on the known system y[t] = x[t] + 0.8 y[t - 1]."""

import numpy as np
from scipy.signal import lfilter

from bedlevel.learn.narx import run_narx

X, LAB = np.random.default_rng(0).normal(size=(2, 40))
UNKNOWN, ROWS = np.full(40, np.nan), np.arange(40)


def run(known, restarts=ROWS < 0, last=0.0):
    return run_narx(lambda inputs: inputs @ [1, 0.8], X[:, None], known, restarts, last)


def response(x, before=0.0):
    return lfilter([1], [1, -0.8], x, zi=[0.8 * before])[0]


def test_one_step_ahead_uses_the_known_values_even_at_a_restart():
    np.testing.assert_allclose(run(LAB, ROWS == 10, last=5), X + 0.8 * LAB)


def test_free_running_is_the_systems_response():
    np.testing.assert_allclose(run(UNKNOWN, last=5), response(X, 5))


def test_a_restart_or_a_known_value_sets_the_state():
    expected = np.concatenate([response(X[:10], 5), response(X[10:25]), response(X[25:], 3)])
    np.testing.assert_allclose(run(np.where(ROWS == 25, 3, UNKNOWN), ROWS == 10, 5), expected)
