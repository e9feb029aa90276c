"""ANFIS: first-order Takagi–Sugeno rules with Gaussian memberships, and Jang's hybrid training.

It has I inputs and R rules. Samples are rows, and inputs are standard scores. The five layers:

1. memberships  μ[r, i] = exp(-((x[i] - centres[r, i]) / widths[r, i])² / 2)
2. strengths    w[r] = Π_i μ[r, i]
3. shares       v[r] = w[r] / Σ w
4. consequents  f[r] = consequents[r] · (x, 1)
5. output       y = Σ v[r] f[r]
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, product

import numpy as np

from .arrays import Floats, Ints
from .marquardt import damped_step

RULES = 16  # This default allows a full grid on four inputs.
MOST_MEMBERSHIPS = 4  # A finer grid on one input would leave few rows to each rule.
LEAST_WIDTH = 0.02  # A narrower membership could close in on a single row.
FIRST_STEP, LEAST_STEP = 0.1, 1e-7  # The step adapts, and training ends when it is negligible.
RIDGES = (1, 1e-2, 1e-4, 1e-6)  # Jang's recursive least squares has such a ridge, as 1 / gamma.
RIDGE_SLACK = 1.2  # A stronger ridge is safer, so it wins within this factor of the least error.
LEAST_RIDGE = 1e-12  # So much for each row keeps the equations of collinear inputs solvable.


@dataclass(frozen=True)
class Anfis:
    """centres and widths (R, I); consequents (R, I + 1), with the constant last."""

    centres: Floats
    widths: Floats
    consequents: Floats

    def shares(self, x: Floats) -> Floats:
        """(N, R) for inputs (N, I).

        Far from every centre each w underflows to 0. So ln w is summed, and its greatest value is
        taken off. That leaves v unchanged.
        """
        precision = self.widths**-2.0
        log = x @ (self.centres * precision).T - x**2 @ precision.T / 2
        log -= (self.centres**2 * precision).sum(axis=1) / 2
        w = np.exp(log - log.max(axis=1, keepdims=True))
        return np.asarray(w / w.sum(axis=1, keepdims=True))

    def rule_outputs(self, x: Floats) -> Floats:
        return np.asarray(x @ self.consequents[:, :-1].T + self.consequents[:, -1])

    def predict(self, x: Floats) -> Floats:
        """(N,) for inputs (N, I)."""
        return np.asarray(np.einsum("nr,nr->n", self.shares(x), self.rule_outputs(x)))


def initial_rules(x: Floats, most: int) -> tuple[Anfis, Ints]:
    """Up to `most` rules for inputs (N, I), and the number (R, I) of the membership that each uses.

    If each input can have two memberships, the rules are all their combinations: a grid on which
    neighbours cross at 1/2. Otherwise each rule has memberships of its own, around a cluster.
    """
    inputs = x.shape[1]
    each = min(int(most ** (1 / inputs) + 1e-9), MOST_MEMBERSHIPS)
    if each >= 2:
        grid = np.array(list(product(range(each), repeat=inputs)))
        spacing = np.ptp(x, axis=0) / (each - 1)
        centres, ties = x.min(axis=0) + grid * spacing, grid * inputs + np.arange(inputs)
        widths = np.tile(spacing / np.sqrt(8 * np.log(2)), (len(grid), 1))
    else:
        centres = np.array([cluster.mean(axis=0) for cluster in _clusters(x, most)])
        widths = np.tile(x.std(axis=0) * max(np.sqrt(inputs) / 2, 1), (len(centres), 1))
        ties = np.arange(centres.size).reshape(centres.shape)
    return Anfis(centres, widths.clip(LEAST_WIDTH), np.zeros((len(centres), inputs + 1))), ties


def _clusters(x: Floats, count: int) -> list[Floats]:
    """Halve the most scattered cluster across its longest direction, until there are enough."""
    clusters = [x]
    while len(clusters) < count:
        widest = int(np.argmax([len(cluster) * cluster.var(axis=0).sum() for cluster in clusters]))
        centred = clusters[widest] - clusters[widest].mean(axis=0)
        side = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1] > 1e-9
        if side.all() or not side.any():
            break
        whole = clusters.pop(widest)
        clusters += [whole[side], whole[~side]]
    return clusters


def fit_consequents(model: Anfis, x: Floats, y: Floats, ridge: float) -> tuple[Anfis, float]:
    """The forward pass: consequents c that minimise E = |prediction - y|² + ridge |c|², and E."""
    ones, ridge = np.vstack([x.T, np.ones(len(x))]), max(ridge, LEAST_RIDGE * len(x))
    design = (model.shares(x).T[:, None, :] * ones).reshape(-1, len(x))
    c = damped_step(design @ design.T, design @ -y, np.full(len(design), ridge))
    if c is None:
        return model, np.inf
    error = float(np.sum((c @ design - y) ** 2) + ridge * c @ c)
    return replace(model, consequents=c.reshape(model.consequents.shape)), error


def gradient(model: Anfis, x: Floats, y: Floats) -> Floats:
    """The backward pass: dE/d(centres) and dE/d(ln widths), stacked as (2, R, I).

    With e = prediction - y, dE/d(ln w[r]) = 2 e v[r] (f[r] - prediction). With
    u = (x - centre) / width, d(ln w)/d(centre) = u / width and d(ln w)/d(ln width) = u².
    """
    v, f = model.shares(x), model.rule_outputs(x)
    prediction = (v * f).sum(axis=1, keepdims=True)
    by_strength = 2 * (prediction - y[:, None]) * v * (f - prediction)
    m0, m1, m2 = by_strength.sum(axis=0)[:, None], by_strength.T @ x, by_strength.T @ x**2
    c = model.centres
    return np.asarray(np.array([m1 - c * m0, m2 - 2 * c * m1 + c**2 * m0]) / model.widths**2)


def hybrid_training(
    start: Anfis, ties: Ints, x: Floats, y: Floats, ridge: float
) -> Iterator[Anfis]:
    """Yield the model after each epoch, until no step lowers E. The caller decides when to stop.

    An epoch moves the memberships down the gradient, and fits the consequents again. Rules that
    share a membership pool its gradient. The step has a set length, which grows by half after a
    success and is halved after a failure.
    """
    (model, error), length = fit_consequents(start, x, y, ridge), FIRST_STEP
    while True:
        yield model
        pooled = np.array([np.bincount(ties.ravel(), g.ravel()) for g in gradient(model, x, y)])
        by_centres, by_widths = pooled[:, ties] / max(np.linalg.norm(pooled), 1e-300)
        while True:
            widths = (model.widths * np.exp(-length * by_widths)).clip(LEAST_WIDTH)
            moved = replace(model, centres=model.centres - length * by_centres, widths=widths)
            moved, trial = fit_consequents(moved, x, y, ridge)
            if trial < error:
                break
            if (length := length / 2) < LEAST_STEP:
                return
        model, error, length = moved, trial, length * 1.5


def afforded(x: Floats, rules: int) -> int:
    """Up to `rules` rules, but few enough that each consequent has three rows of x to itself."""
    return int(max(min(rules, len(x) // (3 * (x.shape[1] + 1))), 1))


def train_anfis(x: Floats, y: Floats, rules: int, epochs: int, ridge: float) -> Anfis:
    start, ties = initial_rules(x, afforded(x, rules))
    *_, model = islice(hybrid_training(start, ties, x, y, ridge), epochs + 1)
    return model


def validated_ridge(x: Floats, y: Floats, rules: int) -> float:
    """The strongest of RIDGES with which the initial rules predict the last fifth of y well."""
    cut = -len(y) // 5
    starts = (train_anfis(x[:cut], y[:cut], rules, 0, ridge) for ridge in RIDGES)
    errors = np.array([np.sum((start.predict(x[cut:]) - y[cut:]) ** 2) for start in starts])
    return RIDGES[np.argmax(errors <= RIDGE_SLACK * errors.min())]
