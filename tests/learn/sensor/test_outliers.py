"""Lone extremes among the lab's results."""

import numpy as np

from bedlevel.learn.sensor.conditioning import noise_floor
from bedlevel.learn.sensor.outliers import FAR, tamed


def test_an_extreme_is_drawn_in_on_its_own_side_and_the_rest_stay():
    y = np.resize([0.0, 1, 0, -1], 100)
    y[[20, 60]] = 500, -500
    expected = y.clip(-FAR * noise_floor(y), FAR * noise_floor(y))
    np.testing.assert_allclose(tamed(y), expected)
