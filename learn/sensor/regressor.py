"""What a soft sensor learns: a linear model, a network and fuzzy rules, added up."""

from dataclasses import dataclass, replace

import numpy as np

from .. import mlp
from ..anfis import Anfis, train_anfis
from ..arrays import Floats
from ..mlp import Network
from .ridge import fit_linear, linear

LEARNERS = ("linear", "mlp", "anfis")
REACH = 0.5  # of each input's range: how far beyond it the regressor extrapolates
HIDDEN = 8
EPOCHS = 100
RULES = 16
FUZZY_EPOCHS = 20
FUZZY_RIDGES = (1, 1e-2, 1e-4, 1e-6)  # Jang starts his least squares from a covariance of 1 / ridge


@dataclass(frozen=True)
class Rules:
    """An ANFIS of F inputs, which are `mixing` (F, I + 1) times (u, 1)."""

    mixing: Floats
    anfis: Anfis


@dataclass(frozen=True)
class Regressor:
    """y = weights · (u, 1) + network(u) + rules(u), with weights (I + 1,).

    u is x, clipped to REACH beyond the `ranges` (2, I) of training. So y is bounded.
    """

    ranges: Floats
    weights: Floats
    network: Network | None = None
    rules: Rules | None = None

    def predict(self, x: Floats) -> Floats:
        """(N,) for standard inputs (N, I)."""
        room = REACH * (self.ranges[1] - self.ranges[0])
        u = x.clip(self.ranges[0] - room, self.ranges[1] + room)
        y = linear(self.weights, u)
        if self.network:
            y += self.network.predict(u)[:, 0]
        if self.rules:
            y += self.rules.anfis.predict(linear(self.rules.mixing.T, u))
        return y


def ranges_of(x: Floats) -> Floats:
    return np.array([x.min(axis=0), x.max(axis=0)])


def fit_alone(learner: str, x: Floats, y: Floats, seed: int, rules: int | None = None) -> Regressor:
    """One of LEARNERS alone, as in the paper, for standard x (N, I) and y (N,) in time order."""
    inputs = x.shape[1]
    blank = Regressor(ranges_of(x), np.zeros(inputs + 1))
    if learner == "linear":
        return replace(blank, weights=fit_linear(x, y).weights)
    cut = -len(y) // 5
    if learner == "anfis":

        def error(ridge: float) -> float:
            start = train_anfis(x[:cut], y[:cut], rules or RULES, 0, ridge)
            return float(np.sum((start.predict(x[cut:]) - y[cut:]) ** 2))

        # A weak ridge lets a rule with few rows run wild, so it must earn its place.
        errors = np.array([error(ridge) for ridge in FUZZY_RIDGES])
        ridge = FUZZY_RIDGES[np.argmax(errors <= 1.2 * errors.min())]
        anfis = train_anfis(x, y, rules or RULES, FUZZY_EPOCHS, ridge)
        return replace(blank, rules=Rules(np.eye(inputs, inputs + 1), anfis))
    start = mlp.initial_network(inputs, HIDDEN, 1, np.random.default_rng(seed))
    training, validation = (x[:cut], y[:cut, None]), (x[cut:], y[cut:, None])
    return replace(blank, network=mlp.train(start, training, validation, EPOCHS, np.float64)[0])
