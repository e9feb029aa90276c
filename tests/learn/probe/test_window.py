"""Several frames as one."""

import numpy as np
import pytest

from bedlevel.learn.probe.window import pooled
from tests.learn.probe.worlds import INSTRUMENT, drawn, forward


def still(count):
    resistances = forward(*drawn(1, 0)).repeat(count, axis=0)
    return INSTRUMENT.measure(resistances, np.random.default_rng(0))


def test_the_readings_are_the_mean_and_the_end_of_the_fitted_line():
    frames, times = still(9), np.arange(9) - 8
    (mean, end), worths = pooled(frames, INSTRUMENT)
    np.testing.assert_allclose(mean, frames.mean(axis=0))
    np.testing.assert_allclose(end, np.polyfit(times, frames, 1)[1])
    assert worths == pytest.approx([9, 9 * 10 / (4 * 9 - 2)])  # n (n + 1) / (4n - 2) at its end


def test_a_frame_of_another_state_is_left_out():
    frames, kept = still(6), np.array([0, 2, 4, 5])
    frames[[1, 3]] *= 1.1
    (mean, end), worths = pooled(frames, INSTRUMENT)
    np.testing.assert_allclose(mean, frames[kept].mean(axis=0))
    np.testing.assert_allclose(end, np.polyfit(kept - 5, frames[kept], 1)[1])
    assert worths[0] == pytest.approx(4)


@pytest.mark.parametrize("gaps", [slice(0), slice(3), slice(None)])
def test_a_lone_frame_stays_as_it_is(gaps):
    frames = still(1)
    frames[0, gaps] = np.nan
    readings, worths = pooled(frames, INSTRUMENT)
    np.testing.assert_array_equal(readings, frames.repeat(2, axis=0))
    assert worths.tolist() == [1, 1]
