"""The test against chance: how often it errs on unrelated series, and what it can find."""

import numpy as np
import pytest
from scipy.signal import lfilter

from bedlevel.select.sensor.chance import chance, effective_rows

SERIES = {
    "noise": lambda z: z,
    "slow": lambda z: lfilter([1], [1, -0.95], z),
    "walk": np.cumsum,
    "trending walk": lambda z: np.cumsum(z + 0.3),
}


def draw(kind, count, rng, rows=400):
    return np.array([SERIES[kind](z) for z in rng.normal(size=(count, rows))])


@pytest.mark.parametrize("columns", [1, 3])
@pytest.mark.parametrize("kind", SERIES)
def test_unrelated_series_pass_no_more_often_than_the_level(kind, columns):
    rng = np.random.default_rng(0)
    tables = [draw(kind, columns + 1, rng) for _ in range(200)]
    passed = sum(chance(table[1:].T, table[0], 1, 1) < 0.05 for table in tables)
    assert passed <= 18  # 10 are expected, and more than 18 with a probability of 0.006


@pytest.mark.parametrize("kind", ["noise", "walk"])
def test_the_best_of_many_tags_keeps_the_level(kind):
    rng = np.random.default_rng(0)
    tables = [draw(kind, 11, rng, 200) for _ in range(60)]
    assert sum(min(chance(x[:, None], y, 10, 1) for x in tags) < 0.05 for y, *tags in tables) <= 7


@pytest.mark.parametrize("kind", SERIES)
def test_a_weak_cause_is_found_beneath_a_disturbance_of_its_own_kind(kind):
    rng = np.random.default_rng(0)
    for cause, disturbance in (draw(kind, 2, rng) for _ in range(10)):
        assert chance(cause[:, None], 0.4 * cause + disturbance, 10, 10) < 0.01


def test_a_slow_cause_is_found_though_the_column_misses_its_delay():
    cause = draw("slow", 1, np.random.default_rng(0), 3000)[0]
    assert chance(cause[12:, None], cause[:-12], 10, 10) < 1e-4


def test_effective_rows_are_the_inverse_mean_square_correlation_of_all_shifts():
    x, y = draw("slow", 2, np.random.default_rng(0), 150)
    squares = [np.corrcoef(np.roll(x, shift), y)[0, 1] ** 2 for shift in range(150)]
    assert effective_rows(x[:, None], y) == pytest.approx(1 / np.mean(squares))


def test_a_constant_or_orthogonal_column_is_certainly_chance():
    for y, x in np.random.default_rng(0).normal(size=(30, 2, 50)):
        known = np.vander(np.arange(50.0), 2), y
        basis = np.linalg.qr(np.column_stack(known))[0]
        assert chance((x - basis @ (x @ basis))[:, None], y, 5, 5) == 1
        assert chance(np.ones((50, 1)), y, 1, 1) == chance(x[:, None], np.ones(50), 1, 1) == 1
