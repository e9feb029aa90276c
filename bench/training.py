"""Time to the same validation error, for the same network from the same first weights.

The common error is a little above the worse of the two learners' best, so that both reach it.
Our time includes our validation; the peers' time leaves theirs out.
"""

from bisect import bisect_left
from time import perf_counter

import numpy as np

from bedlevel.learn import mlp
from bedlevel.learn.mlp import Network, Samples
from bedlevel.learn.scaling import fit_pca, fit_scaler

from .learners import Trainer, sklearn_lbfgs, torch_marquardt
from .probes import example
from .report import figure, heading
from .timing import median_seconds, run_command

INPUTS, HIDDEN, OUTPUTS = 32, 12, 4
TRAINING, VALIDATION = 4000, 3000
EPOCHS = 100
STARTS = 3
SLACK = 1.02
PEERS = {"scikit-learn's L-BFGS": sklearn_lbfgs, "torch-levenberg-marquardt": torch_marquardt}


def simulated_samples() -> tuple[Samples, Samples]:
    """The tee's principal components, and the standard scores of its profile's parameters."""
    probe = example("tee")
    path = probe.with_suffix(".csv")
    summary = run_command("simulate", probe, "-n", TRAINING + VALIDATION, "-o", path).summary
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    x, y = table[:, -summary["channels"] :], table[:, :OUTPUTS]
    x, y = fit_pca(x[:TRAINING], INPUTS).apply(x), fit_scaler(y[:TRAINING]).apply(y)
    return (x[:TRAINING], y[:TRAINING]), (x[TRAINING:], y[TRAINING:])


def race(peer: Trainer, start: Network, training: Samples, validation: Samples) -> list[float]:
    """Our best error, the peer's best, our seconds to the common error, and the peer's."""
    steps, errors = [], []

    def observe(network: Network) -> None:
        nonlocal resumed
        steps.append(perf_counter() - resumed)
        errors.append(mlp.mean_square_error(network, *validation))
        resumed = perf_counter()

    def our_error(epochs: int) -> float:
        return mlp.train(start, training, validation, epochs)[1]

    resumed = perf_counter()
    peer(start, training, observe)
    best = our_error(EPOCHS)
    common = SLACK * max(best, min(errors))
    needed = bisect_left(range(EPOCHS), True, key=lambda epochs: our_error(epochs) <= common)
    theirs = np.cumsum(steps)[np.less_equal(errors, common)][0]
    return [best, min(errors), median_seconds(lambda: our_error(needed), 3), theirs]


def main() -> None:
    samples, rng = simulated_samples(), np.random.default_rng(0)
    starts = [mlp.initial_network(INPUTS, HIDDEN, OUTPUTS, rng) for _ in range(STARTS)]
    for name, peer in PEERS.items():
        heading(f"{name}: a {INPUTS}-{HIDDEN}-{OUTPUTS} network, medians of {STARTS} starts")
        races = np.array([race(peer, start, *samples) for start in starts])
        our_best, their_best, ours, theirs = np.median(races, axis=0)
        figure("our least validation error", our_best)
        figure("the peer's", their_best)
        figure("our time to the common error", ours, "s")
        figure("the peer's", theirs, "s")
        figure("our speed-up", np.median(races[:, 3] / races[:, 2]), "x", least=2)
