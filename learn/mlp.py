"""The multilayer perceptron y = W2 tanh(W1 x + b1) + b2, and its training.

It has I inputs, H hidden neurons and O outputs. Samples are rows. Each bias is the last column of
its layer's matrix, and the weight vector w holds the rows of `hidden`, then those of `output`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import DTypeLike

from .arrays import Floats
from .marquardt import early_stopping, levenberg_marquardt

PATIENCE = 6  # Training stops after this many epochs with no gain, a customary number.
RESIDUALS_PER_WEIGHT = 8  # A subsample of this size estimates J'J well enough to steer a step.
ROWS = 512  # The products of this many samples are formed at once, so that they stay in the cache.


@dataclass(frozen=True)
class Network:
    """hidden (H, I + 1) = [W1, b1]; output (O, H + 1) = [W2, b2]."""

    hidden: Floats
    output: Floats

    def activations(self, x: Floats) -> Floats:
        """(N, H) for inputs (N, I)."""
        return np.asarray(np.tanh(x @ self.hidden[:, :-1].T + self.hidden[:, -1]))

    def respond(self, activations: Floats) -> Floats:
        return np.asarray(activations @ self.output[:, :-1].T + self.output[:, -1])

    def predict(self, x: Floats) -> Floats:
        """(N, O) for inputs (N, I)."""
        return self.respond(self.activations(x))

    @property
    def weights(self) -> Floats:
        return np.concatenate([self.hidden.ravel(), self.output.ravel()])

    def with_weights(self, w: Floats) -> Network:
        hidden, output = w[: self.hidden.size], w[self.hidden.size :]
        return Network(hidden.reshape(self.hidden.shape), output.reshape(self.output.shape))


def side_by_side(parts: Sequence[tuple[float, Network]]) -> Network:
    """Σ share × network, as one wide network."""
    outputs = [share * network.output for share, network in parts]
    output = np.column_stack([*(o[:, :-1] for o in outputs), sum(o[:, -1] for o in outputs)])
    return Network(np.vstack([network.hidden for _, network in parts]), output)


def mean_square_error(network: Network, x: Floats, y: Floats) -> float:
    """The mean of (prediction - y)² over samples and outputs."""
    return float(np.mean((network.predict(x) - y) ** 2))


def _with_ones(x: Floats) -> Floats:
    return np.column_stack([x, np.ones(len(x), x.dtype)])


def jacobian(network: Network, x: Floats) -> Floats:
    """dy/dw (N, O, P): the plain definition, which `normal_equations` must agree with.

    dy_o / dhidden[h, i] = W2[o, h] (1 - a_h²) x_i, and dy_o / doutput[o, h] = a_h.
    """
    a, outputs = network.activations(x), len(network.output)
    by_hidden = np.einsum("oh,nh,ni->nohi", network.output[:, :-1], 1 - a**2, _with_ones(x))
    by_output = np.einsum("op,nh->noph", np.eye(outputs), _with_ones(a))
    return np.concatenate([part.reshape(len(x), outputs, -1) for part in (by_hidden, by_output)], 2)


def normal_equations(
    network: Network,
    x: Floats,
    y: Floats,
    precision: DTypeLike = np.float32,
    stride: int = 1,
    activations: Floats | None = None,
) -> tuple[Floats, Floats]:
    """J'J (P, P) and J'r (P,) for r = prediction - y, without forming J.

    With Z[n, (h, i)] = (1 - a_h²) x_i, the outputs differ only by the factors W2[o, h]. So one
    symmetric product of [Z, a, 1] serves them all:

        hidden, hidden:  (W2'W2)[h, k] (Z'Z)[(h, i), (k, j)]
        hidden, output:  W2[o, h] (Z'a)[(h, i), k]
        output, output:  δ[o, p] (a'a)[h, k]

    J'J only steers the step, so single precision is enough, and so is every `stride`-th sample,
    scaled up. J'r, which decides where the steps lead, takes all samples in double precision.
    """
    a, w2 = network.activations(x) if activations is None else activations, network.output[:, :-1]
    residual = network.respond(a) - y
    slope = 1 - a**2
    layers = (residual @ w2 * slope, x), (residual, a)  # each one's errors and inputs
    gradient = np.concatenate(
        [np.column_stack([e.T @ u, e.sum(axis=0)]).ravel() for e, u in layers]
    )
    x1, a1, slope = _with_ones(x[::stride]), _with_ones(a[::stride]), slope[::stride]

    size = network.hidden.size
    slope_t, x_t, a_t = (np.array(part.T, precision, order="C") for part in (slope, x1, a1))
    gram = np.zeros((size + len(a_t), size + len(a_t)), precision)
    for start in range(0, len(x1), ROWS):
        rows = slice(start, start + ROWS)
        z = np.vstack([(slope_t[:, None, rows] * x_t[:, rows]).reshape(size, -1), a_t[:, rows]])
        gram += z @ z.T
    gram *= len(x) / len(x1)
    factors = np.repeat(w2.T, x1.shape[1], axis=0).astype(precision)  # W2[o, h] at [(h, i), o]
    curvature = np.empty((len(gradient), len(gradient)), precision)
    curvature[:size, :size] = gram[:size, :size] * (factors @ factors.T)
    curvature[:size, size:] = (factors[:, :, None] * gram[:size, None, size:]).reshape(size, -1)
    curvature[size:, :size] = curvature[:size, size:].T
    curvature[size:, size:] = 0
    for start in range(size, len(gradient), len(a_t)):
        curvature[start : start + len(a_t), start : start + len(a_t)] = gram[size:, size:]
    return curvature, gradient


def initial_network(inputs: int, hidden: int, outputs: int, rng: np.random.Generator) -> Network:
    """Small random weights, so that standard inputs start in the nearly linear part of tanh."""
    first = rng.normal(0, 0.3 / np.sqrt(inputs), (hidden, inputs))
    return Network(
        np.column_stack([first, rng.normal(0, 0.5, hidden)]),
        rng.normal(0, 0.3 / np.sqrt(hidden), (outputs, hidden + 1)),
    )


Samples = tuple[Floats, Floats]  # standard inputs (N, I) and targets (N, O)


Cost = Callable[[Floats], float]
Equations = Callable[[Floats], tuple[Floats, Floats]]


def least_squares(
    start: Network, training: Samples, precision: DTypeLike
) -> tuple[Cost, Equations, Floats, float]:
    """The arguments of `levenberg_marquardt` for training this network."""
    stride = max(training[1].size // (RESIDUALS_PER_WEIGHT * len(start.weights)), 1)
    a = np.empty(0)  # These activations of the last trial serve J'J too, if it is accepted.

    def cost(w: Floats) -> float:
        nonlocal a
        network = start.with_weights(w)
        a = network.activations(training[0])
        return float(np.sum((network.respond(a) - training[1]) ** 2))

    def equations(w: Floats) -> tuple[Floats, Floats]:
        return normal_equations(start.with_weights(w), *training, precision, stride, a)

    # J'J grows with the samples. A first λ of its own order makes the first steps cautious.
    return cost, equations, start.weights, 0.25 * len(training[0])


def train(
    start: Network,
    training: Samples,
    validation: Samples,
    epochs: int,
    precision: DTypeLike = np.float32,
) -> tuple[Network, float]:
    """Levenberg–Marquardt with early stopping. Returns the network and its validation error."""

    def error(w: Floats) -> float:
        return mean_square_error(start.with_weights(w), *validation)

    steps = levenberg_marquardt(*least_squares(start, training, precision))
    best, least = early_stopping(chain([start.weights], steps), error, PATIENCE, epochs + 1)
    return start.with_weights(best), least
