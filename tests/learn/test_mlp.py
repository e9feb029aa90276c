"""The network's derivatives, and its training."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bedlevel.learn import mlp


@st.composite
def problems(draw):
    """(network, x, y), with numbers of samples on both sides of a block's end."""
    inputs, hidden, outputs = (draw(st.integers(1, 5)) for _ in range(3))
    samples = draw(st.sampled_from([1, 7, mlp.ROWS, 2 * mlp.ROWS + 3]))
    normal = np.random.default_rng(draw(st.integers(0, 2**32))).standard_normal
    network = mlp.Network(normal((hidden, inputs + 1)), normal((outputs, hidden + 1)))
    return network, normal((samples, inputs)), normal((samples, outputs))


def test_weights_are_packed_by_rows_with_each_bias_last():
    network = mlp.Network(np.zeros((2, 2)), np.zeros((1, 3))).with_weights(np.arange(1, 8) / 10)
    by_hand = 0.5 * np.tanh(0.1 * 3 + 0.2) + 0.6 * np.tanh(0.3 * 3 + 0.4) + 0.7
    assert network.predict(np.array([[3.0]]))[0, 0] == pytest.approx(by_hand)
    np.testing.assert_array_equal(network.weights, np.arange(1, 8) / 10)


@given(problems())
def test_jacobian_matches_finite_differences(problem):
    network, x, _ = problem
    w, h = network.weights, 1e-5
    slopes = [
        (network.with_weights(w + dw).predict(x) - network.with_weights(w - dw).predict(x)) / 2 / h
        for dw in h * np.eye(len(w))
    ]
    np.testing.assert_allclose(mlp.jacobian(network, x), np.stack(slopes, axis=2), atol=1e-7)


@pytest.mark.parametrize(("precision", "tolerance"), [(np.float64, 1e-12), (np.float32, 1e-5)])
@given(problem=problems())
def test_structured_normal_equations_match_the_dense_ones(problem, precision, tolerance):
    network, x, y = problem
    jacobian = mlp.jacobian(network, x).reshape(y.size, -1)
    curvature, gradient = mlp.normal_equations(network, x, y, precision)
    lengths = np.linalg.norm(jacobian, axis=0)
    difference = (curvature - jacobian.T @ jacobian) / np.outer(lengths, lengths)
    assert np.abs(difference).max() < tolerance
    dense = jacobian.T @ (network.predict(x) - y).ravel()
    np.testing.assert_allclose(gradient, dense, rtol=0, atol=1e-12 * np.abs(dense).max())


def test_training_learns_what_another_network_computes():
    rng = np.random.default_rng(0)
    teacher = mlp.Network(rng.normal(size=(3, 4)), rng.normal(size=(2, 4)))
    training, validation, unseen = ((x, teacher.predict(x)) for x in rng.normal(size=(3, 400, 3)))
    network, error = mlp.train(mlp.initial_network(3, 6, 2, rng), training, validation, 100)
    assert error == pytest.approx(np.mean((network.predict(validation[0]) - validation[1]) ** 2))
    assert mlp.mean_square_error(network, *unseen) < 1e-5 * unseen[1].var()


def test_early_stopping_prevents_overfitting():
    rng = np.random.default_rng(1)
    training, validation, unseen = (
        (x, x[:, :1] + 0.5 * rng.normal(size=(len(x), 1)))
        for x in (rng.normal(size=(n, 3)) for n in (60, 200, 2000))
    )
    start = mlp.initial_network(3, 20, 1, rng)
    stopped, _ = mlp.train(start, training, validation, 200)
    overfitted, _ = mlp.train(start, training, training, 200)
    noise = 0.5**2
    assert mlp.mean_square_error(stopped, *unseen) < 1.5 * noise
    assert mlp.mean_square_error(overfitted, *unseen) > 3 * noise
