"""An ensemble of networks of different sizes, of which the best are averaged."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np

from . import mlp
from .arrays import Floats
from .mlp import Network, Samples
from .scaling import Scaler, fit_scaler


@dataclass(frozen=True)
class Ensemble:
    """y = targets.invert(the mean of the members' outputs)."""

    members: list[Network]
    targets: Scaler

    def predict(self, x: Floats) -> Floats:
        """(N, O) in the targets' units, for standard inputs (N, I)."""
        total = sum(member.predict(x) for member in self.members)
        return self.targets.invert(np.asarray(total) / len(self.members))


def train_ensemble(
    learn: Callable[..., tuple[Network, float]],
    training: Samples,
    validation: Samples,
    sizes: Sequence[int],
    keep: int,
    seed: int,
    executor: Executor,
) -> Ensemble:
    """Train a network of each hidden size, and keep those with the least validation error.

    `learn` is `mlp.train` with its settings. The targets are scaled here, so that each counts
    alike. Member k is seeded by (seed, k).
    """
    scaler = fit_scaler(training[1])
    training, validation = ((x, scaler.apply(y)) for x, y in (training, validation))
    inputs, outputs = training[0].shape[1], training[1].shape[1]
    starts = [
        mlp.initial_network(inputs, size, outputs, np.random.default_rng([seed, index]))
        for index, size in enumerate(sizes)
    ]
    # The last are the largest. Starting with them leaves no worker a long task at the end.
    trained = executor.map(partial(learn, training=training, validation=validation), starts[::-1])
    ranked = sorted(trained, key=lambda result: result[1])
    return Ensemble([network for network, _ in ranked[:keep]], scaler)
