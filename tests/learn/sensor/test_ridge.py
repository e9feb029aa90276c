"""Ridge regression from Gram matrices, against least squares on the rows themselves."""

import numpy as np

from bedlevel.learn.sensor.ridge import PENALTIES, fit_linear, folds, linear, pooled

RNG = np.random.default_rng(0)
X, NOISE = RNG.normal(size=(203, 3)), RNG.normal(size=203)
Y = X @ [1, -2, 0] + 5 + NOISE / 10


def plain(x, y, penalty):
    prior = np.column_stack([np.sqrt(len(y) * penalty) * np.eye(3), np.zeros(3)])
    design = np.vstack([np.column_stack([x, np.ones(len(y))]), prior])
    return np.linalg.lstsq(design, np.append(y, np.zeros(3)))[0]


def test_folds_are_stretches_of_time():
    assert [rows.tolist() for rows in folds(10)] == [[0, 1], [2, 3], [4, 5], [6, 7], [8, 9]]
    assert np.concatenate(folds(203)).tolist() == list(range(203))


def test_weights_are_those_of_a_separate_fit_with_the_best_penalty():
    y = Y + 12 * NOISE

    def error(penalty):
        fits = [plain(np.delete(X, k, axis=0), np.delete(y, k), penalty) for k in folds(203)]
        pairs = zip(fits, folds(203), strict=True)
        return pooled(np.array([np.mean((linear(w, X[k]) - y[k]) ** 2) for w, k in pairs]))

    best = min(PENALTIES, key=error)
    assert best > PENALTIES[0]
    np.testing.assert_allclose(fit_linear(X, y), plain(X, y, best))


def test_one_upset_does_not_outweigh_a_gain_in_every_other_fold():
    assert pooled(np.array([1, 1, 1, 1, 120.0])) < pooled(np.array([2, 2, 2, 2, 100.0]))


def test_repeated_inputs_share_their_weight():
    weights = fit_linear(X[:, [0, 0]], 2 * X[:, 0] + 1)
    np.testing.assert_allclose(weights, 1, atol=1e-5)
