"""The search for a delay, on a planted one and on drifts."""

import numpy as np
import pytest

from bedlevel.select.information import equal_frequency_histogram, equal_width_histogram
from bedlevel.select.sensor.delays import best_delay

ROWS = np.arange(20, 2000)
SOURCES = ROWS[:, None] - np.arange(21)


@pytest.mark.parametrize("histogram", [equal_width_histogram, equal_frequency_histogram])
@pytest.mark.parametrize("delay", [0, 7, 20])
def test_the_delay_of_an_uncorrelated_effect_is_found(delay, histogram):
    tag = np.random.default_rng(0).uniform(-1, 1, 2000)
    found, bits, luck = best_delay(histogram(tag), SOURCES, histogram(tag[ROWS - delay] ** 2))
    assert found == delay
    assert bits > 1 > 10 * luck


def test_shifts_account_for_the_information_between_random_walks():
    target, *tags = np.random.default_rng(0).normal(size=(21, 2000)).cumsum(axis=1)
    target, tags = equal_frequency_histogram(target[ROWS]), map(equal_frequency_histogram, tags)
    _, bits, luck = np.array([best_delay(tag, SOURCES, target) for tag in tags]).T
    assert bits.min() > 0.3
    assert np.mean(bits > luck) <= 0.35
