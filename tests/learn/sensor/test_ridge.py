"""Ridge regression from Gram matrices, against least squares on the rows themselves."""

import numpy as np
import pytest

from bedlevel.learn.sensor.ridge import fit_curved, fit_linear, fit_ridge, folds, linear, pooled

RNG = np.random.default_rng(0)
X, NOISE = RNG.normal(size=(203, 3)), RNG.normal(size=203)
Y = X @ [1, -2, 0] + 5 + NOISE / 10


def plain(x, y, penalty):
    prior = np.column_stack([np.diag(np.sqrt(len(y) * penalty)), np.zeros(3)])
    design = np.vstack([np.column_stack([x, np.ones(len(y))]), prior])
    return np.linalg.lstsq(design, np.append(y, np.zeros(3)))[0]


def test_folds_are_stretches_of_time_dealt_in_turn():
    assert [rows.tolist() for rows in folds(10)] == [[0, 1], [2, 3], [4, 5], [6, 7], [8, 9]]
    assert folds(20, 10)[1].tolist() == [2, 3, 12, 13]
    assert sorted(np.concatenate(folds(203, 15))) == list(range(203))


def test_weights_and_error_are_those_of_separate_fits_with_the_best_penalty():
    penalties, held_out = np.array([[1, 1, 0], [0.01, 0.02, 3], [0, 5, 0]]), folds(203, 15)
    fit, errors = fit_ridge(X, Y, penalties, held_out), []
    np.testing.assert_allclose(fit.weights, plain(X, Y, penalties[1]))
    for weights, rows in zip(fit.fold_weights, held_out, strict=True):
        others = np.delete(X, rows, axis=0), np.delete(Y, rows)
        np.testing.assert_allclose(weights, plain(*others, penalties[1]))
        errors.append(np.mean((linear(weights, X[rows]) - Y[rows]) ** 2))
    assert fit.error == pytest.approx(pooled(np.array(errors)))


def test_one_upset_does_not_outweigh_a_gain_in_every_other_fold():
    assert pooled(np.array([1, 1, 1, 1, 120.0])) < pooled(np.array([2, 2, 2, 2, 100.0]))


def test_repeated_inputs_share_their_weight():
    weights = fit_linear(X[:, [0, 0]], 2 * X[:, 0] + 1).weights
    np.testing.assert_allclose(weights, 1, atol=1e-5)


def test_the_quick_learner_sees_a_product_only_of_bent_columns():
    y = X[:, 0] * X[:, 1]
    errors = [fit_curved(X, bent, y, folds(203))[0] for bent in ([0, 1], [0, 2], [])]
    assert errors[0] < 0.1 * y.var() < 0.5 * y.var() < min(errors[1:])
