"""A tag's noise."""

import numpy as np
import pytest

from bedlevel.learn.sensor.conditioning import noise_floor


def test_the_floor_is_the_deviation_of_white_noise_under_a_slow_swing():
    z = np.random.default_rng(0).normal(0, 0.1, 20_000) + np.sin(np.arange(20_000) / 500)
    assert noise_floor(z) == pytest.approx(0.1, rel=0.03)
