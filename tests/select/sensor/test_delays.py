"""The search for a delay, on a planted one and on drifts."""

import numpy as np
import pytest

from bedlevel.select.information import histogram
from bedlevel.select.sensor.delays import best_delay

ROWS = np.arange(20, 2000)
SOURCES = ROWS[:, None] - np.arange(21)


@pytest.mark.parametrize("paper", [False, True])
@pytest.mark.parametrize("delay", [0, 7, 20])
def test_the_delay_of_an_uncorrelated_effect_is_found(delay, paper):
    tag = np.random.default_rng(0).uniform(-1, 1, 2000)
    found, bits, luck = best_delay(tag, SOURCES, histogram(tag[ROWS - delay] ** 2, paper), paper)
    assert found == delay
    assert bits > 1 > 10 * luck


def test_shifts_account_for_the_information_between_random_walks():
    target, *tags = np.random.default_rng(0).normal(size=(21, 2000)).cumsum(axis=1)
    target = histogram(target[ROWS])
    _, bits, luck = np.array([best_delay(tag, SOURCES, target, False) for tag in tags]).T
    assert bits.min() > 0.3
    assert np.mean(bits > luck) <= 0.35
