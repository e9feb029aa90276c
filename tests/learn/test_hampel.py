"""The Hampel filter against a plain loop."""

from statistics import median

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bedlevel.learn.hampel import BLOCK, hampel, resolution
from bedlevel.learn.sensor.lags import ages

SIGNALS = {
    "noisy": lambda z: z,
    "flat": np.zeros_like,
    "quantised": lambda z: np.rint(z.cumsum() / 3),
    "offset": lambda z: 1e9 + z / 1000,
}


def plain(x, window, floor, causal, restarts):
    filtered = []
    for run in np.split(x, np.flatnonzero(restarts)):
        for t, value in enumerate(run):
            first, last = (t - window + 1, t) if causal else (t - window // 2, t + window // 2)
            near = run[max(first, 0) : last + 1]
            middle = median(near)
            sigma = max(1.4826 * median(abs(near - middle)), floor)
            filtered.append(middle if abs(value - middle) > 3 * sigma else value)
    return filtered


def check(signal, rows, window, floor, causal):
    rng = np.random.default_rng(rows)
    x = SIGNALS[signal](rng.normal(size=rows)) + 20 * (rng.random(rows) < 0.15)
    restarts = rng.random(rows) < 0.08
    filtered, replaced = hampel(x, window, 3, floor, causal, ages(restarts))
    np.testing.assert_array_equal(filtered, plain(x, window, floor, causal, restarts))
    np.testing.assert_array_equal(replaced, filtered != x)


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("signal", SIGNALS)
@given(st.integers(0, 80), st.sampled_from([1, 3, 7, 15]), st.sampled_from([0, 1]))
def test_the_filter_is_the_plain_loop_at_ends_and_breaks(signal, causal, rows, window, floor):
    check(signal, rows, window, floor, causal)


@pytest.mark.parametrize("causal", [False, True])
def test_blocks_leave_no_seam(causal):
    check("noisy", BLOCK + 50, 7, 0, causal)


def test_spikes_go_from_the_first_and_last_rows_too():
    x = np.full(20, 5.0)
    x[[0, 9, 19]] = 1e8
    np.testing.assert_array_equal(hampel(x)[0], 5)


def test_a_floor_at_the_resolution_saves_single_steps_but_not_spikes():
    x = 0.25 * (np.arange(200) % 10 == 5)
    x[100] = 9
    assert resolution(x) == 0.25
    assert hampel(x)[1].sum() == 21
    assert np.flatnonzero(hampel(x, floor=resolution(x))[1]).tolist() == [100]
