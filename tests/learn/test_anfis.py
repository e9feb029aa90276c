"""ANFIS against its five layers, finite differences, and Jang's Mackey–Glass task."""

from dataclasses import replace
from itertools import islice
from math import exp, prod

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from bedlevel.app.papers import sensor as paper
from bedlevel.app.sensor.options import FitOptions
from bedlevel.learn.anfis import (
    FIRST_STEP,
    Anfis,
    fit_consequents,
    gradient,
    hybrid_training,
    initial_rules,
    train_anfis,
)

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 3))
Y = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2]
MODEL = Anfis(RNG.normal(size=(4, 3)), RNG.uniform(0.5, 2, (4, 3)), RNG.normal(size=(4, 4)))


def squares(model):
    return np.sum((model.predict(X) - Y) ** 2)


def premises(model):
    return np.array([model.centres, np.log(model.widths)])


def numerical_gradient(model, ties):
    """dE by each membership's centre and ln width (2, M), moving all rules that share it."""

    def error(change):
        centres, logs = premises(model) + change.reshape(2, -1)[:, ties]
        return squares(replace(model, centres=centres, widths=np.exp(logs)))

    return approx_fprime(np.zeros(2 * (ties.max() + 1)), error, 1e-7).reshape(2, -1)


def test_the_five_layers_one_number_at_a_time():
    for x, found in zip(X[:20], MODEL.predict(X[:20]), strict=True):
        w = [
            prod(exp(-(((x[i] - c[i]) / s[i]) ** 2) / 2) for i in range(3))
            for c, s in zip(MODEL.centres, MODEL.widths, strict=True)
        ]
        f = [p[0] * x[0] + p[1] * x[1] + p[2] * x[2] + p[3] for p in MODEL.consequents]
        assert found == pytest.approx(sum(w[r] / sum(w) * f[r] for r in range(4)), rel=1e-11)


@pytest.mark.parametrize("distance", [1e3, 1e8])
def test_far_from_the_data_the_nearest_rule_answers(distance):
    x = distance * X[:20]
    nearest = np.sum(((x[:, None] - MODEL.centres) / MODEL.widths) ** 2, axis=2).argmin(axis=1)
    np.testing.assert_allclose(MODEL.predict(x), MODEL.rule_outputs(x)[np.arange(20), nearest])


def test_the_gradient_matches_finite_differences():
    expected = numerical_gradient(MODEL, np.arange(12).reshape(4, 3)).reshape(2, 4, 3)
    np.testing.assert_allclose(gradient(MODEL, X, Y), expected, rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize(("rules", "memberships"), [(8, 6), (27, 9), (5, 15)])
def test_an_epoch_descends_the_numerical_gradient_of_the_shared_memberships(rules, memberships):
    start, ties = initial_rules(X, rules)
    assert (len(ties), len(np.unique(ties))) == (rules, memberships)
    before, after = islice(hybrid_training(start, ties, X, Y, 0.01), 2)
    slope = numerical_gradient(before, ties)
    step = (premises(after) - premises(before)) / FIRST_STEP
    expected = -slope[:, ties] / np.linalg.norm(slope)
    halvings = np.rint(np.log2(np.linalg.norm(expected) / np.linalg.norm(step)))
    np.testing.assert_allclose(step * 2**halvings, expected, atol=1e-4)


def test_neighbours_on_a_grid_cross_at_one_half():
    model, _ = initial_rules(X[:, :1], 3)
    halfway = np.diff(model.centres, axis=0) / 2
    np.testing.assert_allclose(np.exp(-((halfway / model.widths[1:]) ** 2) / 2), 0.5)


def test_the_forward_pass_recovers_the_consequents_of_exact_data():
    blank = replace(MODEL, consequents=np.zeros((4, 4)))
    found, _ = fit_consequents(blank, X, MODEL.predict(X), 0)
    np.testing.assert_allclose(found.consequents, MODEL.consequents, atol=1e-6)


def test_every_epoch_lowers_the_error():
    models = islice(hybrid_training(*initial_rules(X, 5), X, Y, 0.01), 20)
    errors = [squares(model) + 0.01 * np.sum(model.consequents**2) for model in models]
    assert np.diff(errors).max() < 0
    assert errors[-1] < errors[0] / 2


@pytest.mark.parametrize("rules", [1, 4, 8])
def test_repeated_and_constant_inputs_are_learned(rules):
    x = np.column_stack([X[:, 0], X[:, 0], np.zeros(200)])
    model = train_anfis(x, X[:, 0], rules, 3, ridge=0)
    np.testing.assert_allclose(model.predict(x), X[:, 0], atol=1e-3)


def test_mackey_glass_with_sixteen_rules_at_the_default_settings(shared):
    data = np.loadtxt(shared / "data/mackey_glass/data.csv", delimiter=",", skiprows=1)
    train, test = np.split((data - data[:500].mean(axis=0)) / data[:500].std(axis=0), 2)
    model = paper.train(train[:, :4], train[:, 4], FitOptions())
    assert len(model.rules.anfis.centres) == 16
    error = np.sqrt(np.mean((model.predict(test[:, :4]) - test[:, 4]) ** 2))
    assert error / test[:, 4].std() <= 0.008
