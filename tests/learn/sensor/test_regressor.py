"""Each learner alone: what it learns, and that it stays bounded."""

import numpy as np
import pytest

from bedlevel.app.papers.sensor import train
from bedlevel.app.sensor.options import FitOptions
from bedlevel.learn.sensor.regressor import bounded_linear

X, FRESH = np.random.default_rng(0).uniform(-1.7, 1.7, (2, 400, 2))


def truth(x, bend):
    return x[:, 0] - x[:, 1] / 2 + bend * np.sin(x[:, 0] * x[:, 1])


@pytest.mark.parametrize("learner", ["linear", "mlp", "anfis"])
def test_a_learner_predicts_fresh_rows_and_is_flat_far_outside(learner):
    bend = learner != "linear"
    model = train(X, truth(X, bend), FitOptions(learner=learner))
    assert np.mean((model.predict(FRESH) - truth(FRESH, bend)) ** 2) < 0.004  # the bend: 0.4
    near, far = (model.predict(distance * np.sign(FRESH)) for distance in (6, 1e200))
    np.testing.assert_array_equal(near, far)
    assert np.isfinite(far).all()


def test_a_line_is_followed_for_half_its_range_beyond_the_data():
    x = np.linspace(-1, 1, 50)[:, None]
    found = bounded_linear(x, x[:, 0]).predict(np.array([[1.5], [-9]]))
    np.testing.assert_allclose(found, [1.5, -2], atol=1e-4)


def test_rules_stay_tame_in_the_empty_corners_between_correlated_inputs():
    rng = np.random.default_rng(0)
    state = rng.normal(size=1000)
    *x, y = state + rng.normal(size=(4, 1000)) / 10
    model = train(np.column_stack(x), y, FitOptions())
    assert np.abs(model.predict(rng.uniform(-3, 3, (500, 3)))).max() < 2 * np.abs(y).max()
