"""Gaussian process regression under a drifting noise (Rasmussen and Williams 2006).

The covariance of the target in two rows, t rows apart and with features z and z' (F,), is

    curved × matern(|(z - z') × scales|) + straight × z · z' / F + drift × exp(-t / memory)

and `noise` is added where t = 0. The first two terms are the sensor. The others are its error, so
a slow disturbance that no tag shows is not blamed on the tags. See docs/derivations/process.md.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag, cholesky, lapack
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from ..arrays import Floats, Ints
from .ridge import linear

SETS, SET_ROWS = 4, 200  # The evidence costs the cube of its rows, so it is summed over small sets.
ITERATIONS = 20  # Further steps of the search hardly change the estimates.
PRIOR_VARIANCE = 3.0  # A setting's logarithm is then expected within about 3.5 of its guess.
CANDIDATES = 1500  # The centres are picked among so many rows, which bounds the time.
LARGEST_WEIGHT = 30.0  # This prior deviation keeps the sum from cancelling in fixed point.


def matern(distances: Floats) -> Floats:
    """(1 + r) exp(-r): the Matérn covariance of order 3/2."""
    return np.asarray((1 + distances) * np.exp(-distances))


@dataclass(frozen=True)
class Kernel:
    """y = Σ weights[m] matern(|v - centres[m]|), where v is `mixing` (F, I + 1) times (u, 1)."""

    mixing: Floats
    centres: Floats
    weights: Floats

    def predict(self, u: Floats) -> Floats:
        return np.asarray(matern(cdist(linear(self.mixing.T, u), self.centres)) @ self.weights)


class Settings(NamedTuple):
    scales: Floats
    curved: float
    straight: float
    drift: float
    noise: float
    memory: float


def settings_of(logarithms: Floats) -> Settings:
    return Settings(np.exp(logarithms[:-5]), *np.exp(logarithms[-5:]))


def surprise(logarithms: Floats, z: Floats, y: Floats, times: Ints) -> tuple[float, Floats]:
    """-ln p(y), less a constant, and its gradient by the settings' logarithms (their eq. 5.9).

    z (N, F) and y (N,) are in the rows `times` (N,). With K the covariance and α = K⁻¹ y, a change
    dK changes it by the sum of Q ∘ dK, where Q = (K⁻¹ - α α') / 2.
    """
    s = settings_of(logarithms)
    v, ages = z * s.scales, np.minimum(np.abs(times[:, None] - times) / s.memory, 50)
    r = cdist(v, v)
    decay = s.curved * np.exp(-r)
    parts = (1 + r) * decay, s.straight / z.shape[1] * z @ z.T, s.drift * np.exp(-ages)
    covariance = sum(parts, s.noise * np.eye(len(y)))
    root = cholesky(covariance, lower=True, check_finite=False)
    inverse = lapack.dpotri(root, lower=True)[0]
    inverse += np.tril(inverse, -1).T
    alpha = inverse @ y
    q = (inverse - np.outer(alpha, alpha)) / 2
    m = q * decay  # d matern / d ln scales[f] = -exp(-r) (v[f] - v'[f])²
    by_scales = 2 * (np.vecdot(v.T, (m @ v).T) - m.sum(axis=1) @ v**2)
    by_variances = [*(np.vdot(q, part) for part in parts), s.noise * np.trace(q)]
    gradient = np.array([*by_scales, *by_variances, np.vdot(q, parts[2] * ages)])
    return float(y @ alpha / 2 + np.log(np.diag(root)).sum()), gradient


def spread(count: int, most: int) -> Ints:
    """At most `most` of so many rows, evenly spaced."""
    return np.linspace(0, count - 1, min(count, most)).astype(np.intp)


def tune(z: Floats, y: Floats, times: Ints) -> Settings:
    """The most probable settings for standard z (N, F) and y (N,), under a log-normal prior."""
    features, rows = z.shape[1], spread(len(y), SETS * SET_ROWS)
    count = -(-len(rows) // SET_ROWS)
    sets = [(z[some], y[some], times[some]) for k in range(count) for some in [rows[k::count]]]
    # The guess is a gentle curve and a line of equal size, with a tenth of the variance as error.
    guess = np.log([*[0.5 / features**0.5] * features, 0.3, 0.3, 0.05, 0.05, np.ptp(times) / 100])

    def cost(logarithms: Floats) -> tuple[float, Floats]:
        values, gradients = zip(*(surprise(logarithms, *part) for part in sets), strict=True)
        pull = (logarithms - guess) / PRIOR_VARIANCE
        return sum(values) + pull @ (logarithms - guess) / 2, sum(gradients) + pull

    # The search starts from a rougher curve. From a smooth one it would take detail for noise.
    start = guess + np.append(np.ones(features), np.zeros(5))
    bounds, limit = np.add.outer(guess, [-12, 6]), {"maxiter": ITERATIONS}
    return settings_of(minimize(cost, start, jac=True, bounds=bounds, options=limit).x)


def pick_centres(v: Floats, most: int) -> Ints:
    """Rows of v (N, F), each the one that those before it predict worst (pivoted Cholesky)."""
    rows = spread(len(v), CANDIDATES)
    v, picked = v[rows], list[int]()
    root, doubt = np.zeros((most, len(v))), np.ones(len(v))
    for k in range(most):
        worst = int(doubt.round(9).argmax())  # Rounding settles ties alike in any units.
        if doubt[worst] < 1e-7:
            break
        column = matern(cdist(v[[worst]], v))[0] - root[:k, worst] @ root[:k]
        root[k] = column / np.sqrt(doubt[worst])
        doubt -= root[k] ** 2
        picked.append(worst)
    return rows[picked]


def discounted(x: Floats, times: Ints, s: Settings) -> Floats:
    """E⁻¹ x for x (N, M), where E is the covariance of the drift and the noise at these times.

    The drift is a Markov process, so its precision P is tridiagonal, and
    E⁻¹ = (I - (I + noise P)⁻¹) / noise takes linear time.
    """
    carried = np.exp(-np.diff(times) / s.memory)
    news, ratio = 1 / (1 - carried**2), s.noise / s.drift
    diagonal = 1 + ratio * (np.append(1, news) + np.append(news - 1, 0))
    return np.asarray(x - lapack.dptsv(diagonal, -ratio * carried * news, x)[2]) / s.noise


def posterior(
    z: Floats, y: Floats, times: Ints, s: Settings, centres: Floats
) -> tuple[Floats, Floats]:
    """The mean weights of kernels at the centres (M, F), and of z (N, F) itself.

    Only those kernels are used: this is the subset of regressors (their section 8.3.1).
    """
    count, features = centres.shape
    basis = np.hstack([matern(cdist(z * s.scales, centres)), z])
    curved = matern(cdist(centres, centres)) / s.curved + np.eye(count) / LARGEST_WEIGHT**2
    prior = block_diag(curved, np.eye(features) * features / s.straight)
    weighed = discounted(basis, times, s)
    weights = np.linalg.solve(basis.T @ weighed + prior, weighed.T @ y)
    return weights[:count], weights[count:]
