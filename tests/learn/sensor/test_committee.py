"""The committee's average, and the honesty of its errors."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from bedlevel.learn.sensor.committee import Member, fit_committee


def fit(x, y, *members):
    with ThreadPoolExecutor(1) as executor:
        return fit_committee(x, y, list(members), 0, None, executor)


def test_networks_and_rules_count_by_their_shares():
    x = np.random.default_rng(0).uniform(-2, 2, (300, 2))
    y, members = np.abs(x).sum(axis=1), [Member("mlp", (0,), (0,)), Member("anfis", (1,), (1,))]
    fitted, shares = fit(x, y, *members)
    assert list(shares) == members
    parts = [shares[member] * fit(x, y, member)[0].regressor.predict(x) for member in members]
    np.testing.assert_allclose(fitted.regressor.predict(x), sum(parts))


@pytest.mark.parametrize("learner", ["linear", "mlp", "anfis"])
def test_held_out_errors_cannot_foretell_noise(learner):
    rng = np.random.default_rng(0)
    x, y, columns = rng.normal(size=(60, 10)), rng.normal(size=60), tuple(range(10))
    assert np.mean(fit(x, y, Member(learner, columns, columns))[0].errors ** 2) > 0.95 * y.var()
