"""What a soft sensor learns: a linear model, a network, kernels and fuzzy rules, added up."""

from dataclasses import dataclass, field, replace

import numpy as np

from .. import mlp
from ..anfis import Anfis
from ..arrays import Floats
from ..mlp import Network
from .process import Kernel
from .ridge import fit_linear, linear

REACH = 0.5  # The regressor extrapolates by this share of each input's range, and is flat beyond.
HIDDEN, EPOCHS = 8, 100  # A small network suits ten inputs, and early stopping usually ends sooner.


@dataclass(frozen=True)
class Rules:
    """An ANFIS of F inputs, which are `mixing` (F, I + 1) times (u, 1)."""

    mixing: Floats
    anfis: Anfis


@dataclass(frozen=True)
class Regressor:
    """y = weights · (u, 1) + network(u) + rules(u) + Σ kernel(u), with weights (I + 1,).

    u is x, clipped to REACH beyond the `ranges` (2, I) of training. So y is bounded.
    """

    ranges: Floats
    weights: Floats
    network: Network | None = None
    rules: Rules | None = None
    kernels: list[Kernel] = field(default_factory=list)

    def predict(self, x: Floats) -> Floats:
        """(N,) for standard inputs (N, I)."""
        room = REACH * (self.ranges[1] - self.ranges[0])
        u = x.clip(self.ranges[0] - room, self.ranges[1] + room)
        y = linear(self.weights, u)
        if self.network:
            y += self.network.predict(u)[:, 0]
        if self.rules:
            y += self.rules.anfis.predict(linear(self.rules.mixing.T, u))
        return y + sum(kernel.predict(u) for kernel in self.kernels)


def ranges_of(x: Floats) -> Floats:
    return np.array([x.min(axis=0), x.max(axis=0)])


def bounded_linear(x: Floats, y: Floats) -> Regressor:
    """Ridge regression alone, for standard x (N, I) and y (N,) in time order."""
    return Regressor(ranges_of(x), fit_linear(x, y))


def bounded_network(x: Floats, y: Floats, seed: int) -> Regressor:
    """One network alone. The last fifth of the rows stops its training."""
    start = mlp.initial_network(x.shape[1], HIDDEN, 1, np.random.default_rng(seed))
    cut = -len(y) // 5
    training, validation = (x[:cut], y[:cut, None]), (x[cut:], y[cut:, None])
    network, _ = mlp.train(start, training, validation, EPOCHS, np.float64)
    return Regressor(ranges_of(x), np.zeros(x.shape[1] + 1), network)


def bounded_anfis(x: Floats, anfis: Anfis) -> Regressor:
    """An ANFIS alone, which was trained on x (N, I)."""
    unmixed = np.eye(x.shape[1], x.shape[1] + 1)
    return Regressor(ranges_of(x), np.zeros(x.shape[1] + 1), rules=Rules(unmixed, anfis))


def weighted_sum(parts: list[tuple[float, Regressor]]) -> Regressor:
    """Σ share × regressor. Fuzzy rules are never averaged, so a lone part is left as it is."""
    if len(parts) == 1:
        return parts[0][1]
    networks = [(share, part.network) for share, part in parts if part.network]
    return Regressor(
        parts[0][1].ranges,
        np.sum([share * part.weights for share, part in parts], axis=0),
        mlp.side_by_side(networks) if networks else None,
        kernels=[replace(k, weights=share * k.weights) for share, p in parts for k in p.kernels],
    )
