"""Choosing and averaging networks."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from bedlevel.learn import mlp
from bedlevel.learn.ensemble import Ensemble, train_ensemble
from bedlevel.learn.mlp import Network
from bedlevel.learn.scaling import Scaler


def samples(seed):
    """Two targets whose units differ by a factor of a million."""
    x = np.random.default_rng(seed).uniform(-1.7, 1.7, (300, 2))
    return x, np.column_stack([5e3 + 1e3 * np.sin(x[:, 0]), 1e-3 * x.prod(axis=1)])


def train(sizes, keep, seed=0, workers=1):
    with ThreadPoolExecutor(workers) as executor:
        return train_ensemble(
            partial(mlp.train, epochs=40), samples(1), samples(2), sizes, keep, seed, executor
        )


def test_prediction_is_the_mean_in_the_units_of_the_targets():
    constants = [Network(np.zeros((1, 2)), np.array([[0, bias]])) for bias in (1.0, 2.0, 6.0)]
    ensemble = Ensemble(constants, Scaler(np.array([100.0]), np.array([10.0])))
    np.testing.assert_allclose(ensemble.predict(np.zeros((2, 1))), [[130], [130]])


def test_the_best_members_are_kept_and_fit_both_targets():
    ensemble = train([1, 8, 2, 10], keep=2)
    assert {len(member.hidden) for member in ensemble.members} == {8, 10}
    x, y = samples(3)
    assert (np.sqrt(np.mean((ensemble.predict(x) - y) ** 2, axis=0)) < 0.02 * y.std(axis=0)).all()


def test_the_seed_alone_decides_the_members():
    first, again, other = (
        np.array([member.weights for member in train([3, 3], 2, seed, workers).members])
        for seed, workers in [(0, 1), (0, 2), (1, 1)]
    )
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)
    assert not np.allclose(*first)
