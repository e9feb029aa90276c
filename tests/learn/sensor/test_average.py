"""The members' average, and the honesty of their errors."""

import numpy as np
import pytest

from bedlevel.learn.sensor import average
from bedlevel.learn.sensor.learners import Learners
from bedlevel.learn.sensor.regressor import weighted_sum
from bedlevel.learn.sensor.terms import Term


def members(x, y, only=None):
    columns = list(range(x.shape[1]))
    learners = Learners(x, y, np.arange(len(y)), [Term(k, 0, 0) for k in columns])
    return average.fit_members(learners, columns, only, 0, None)


def test_one_regressor_is_the_weighted_sum_of_all_members():
    x = np.random.default_rng(0).uniform(-2, 2, (150, 2))
    parts = [(k / 10, m.regressor) for k, m in enumerate(members(x, np.abs(x).sum(axis=1)), 1)]
    expected = sum(share * regressor.predict(x) for share, regressor in parts)
    np.testing.assert_allclose(weighted_sum(parts).predict(x), expected)


@pytest.mark.parametrize("only", ["linear", "mlp", "anfis"])
def test_held_out_errors_cannot_foretell_noise(only):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(60, 10)), rng.normal(size=60)
    for member in members(x, y, only):
        assert np.mean(np.concatenate(member.errors) ** 2) > 0.95 * y.var(), member.name


def test_the_narrow_networks_cannot_foretell_noise_either():
    """In one short log, a few inputs may really correlate with the noise, so six are averaged."""
    left = []
    for table in np.random.default_rng(0).normal(size=(6, 60, 11)):
        networks = [m for m in members(table[:, 1:], table[:, 0]) if m.name == "mlp"]
        left.append([np.mean(np.concatenate(m.errors) ** 2) / table[:, 0].var() for m in networks])
    assert np.mean(left, axis=0).min() > 0.95


def test_shares_follow_the_held_out_errors():
    found = [average.Member("", None, [np.full(3, size)] * 5) for size in (1, 2**0.25, 3)]
    np.testing.assert_allclose(average.shares_of(found), [0.8, 0.2, 0])


def test_trust_falls_just_far_enough():
    """For errors (0, e) against (1, 0), (1 - λ)² + λ² e² is 1 at λ = 2 / (1 + e²)."""
    baseline = np.array([1.0, 0])
    assert average.trust(baseline / 2, baseline) == 1
    assert average.trust(np.array([0, 2.9]), baseline) == pytest.approx(0.2)
    assert average.trust(1.01 * baseline, baseline) == 0
