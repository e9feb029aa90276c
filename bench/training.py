"""Time to the same validation error, for the same network from the same first weights.

The common error is the worse of the two learners' best, and then 2 % above that.
Our time includes our validation; the peers' time leaves theirs out.
"""

from bisect import bisect_left
from itertools import product
from time import perf_counter

import numpy as np

from bedlevel.app.probe.files.probe_file import read_probe
from bedlevel.app.probe.heads import profile_features
from bedlevel.app.probe.networks import PRINCIPAL_COMPONENTS
from bedlevel.learn import mlp
from bedlevel.learn.mlp import Network, Samples
from bedlevel.learn.pca import fit_pca
from bedlevel.learn.scaling import fit_scaler

from .learners import Trainer, sklearn_lbfgs, torch_marquardt
from .probes import example
from .report import figure, heading
from .timing import median_seconds, run_command

TRAINING, VALIDATION = 4000, 3000
EPOCHS = 100
STARTS = 5
SLACKS = 1.0, 1.02
PEERS = {"scikit-learn's L-BFGS": sklearn_lbfgs, "torch-levenberg-marquardt": torch_marquardt}


def tasks() -> dict[str, tuple[int, Samples, Samples]]:
    """Hidden size, training and validation samples, for a network of each recipe on the tee."""
    probe = example("tee")
    path = probe.with_suffix(".csv")
    summary = run_command("simulate", probe, "-n", TRAINING + VALIDATION, "-o", path).summary
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    frames = table[:, -summary["channels"] :]
    labels = fit_scaler(table[:TRAINING, :4]).apply(table[:, :4])
    principal = fit_pca(frames[:TRAINING], PRINCIPAL_COMPONENTS).apply(frames)
    transfer = profile_features(read_probe(probe), frames[:TRAINING], False).apply(frames)
    return {
        name: (hidden, (x[:TRAINING], y[:TRAINING]), (x[TRAINING:], y[TRAINING:]))
        for name, hidden, x, y in (
            ("the paper's network", 12, principal, labels),
            ("the default's depth network", 16, transfer, labels[:, 2:3]),
        )
    }


def race(
    peer: Trainer, start: Network, training: Samples, validation: Samples, slack: float
) -> list[float]:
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
    common = slack * max(best, min(errors))
    needed = bisect_left(range(EPOCHS), True, key=lambda epochs: our_error(epochs) <= common)
    theirs = np.cumsum(steps)[np.less_equal(errors, common)][0]
    return [best, min(errors), median_seconds(lambda: our_error(needed), 3), theirs]


def main() -> None:
    rng = np.random.default_rng(0)
    for task, (hidden, training, validation) in tasks().items():
        sizes = training[0].shape[1], hidden, training[1].shape[1]
        starts = [mlp.initial_network(*sizes, rng) for _ in range(STARTS)]
        for (name, peer), slack in product(PEERS.items(), SLACKS):
            heading(f"{task} {sizes} against {name}, to {slack:g} x the common error")
            races = np.array([race(peer, start, training, validation, slack) for start in starts])
            our_best, their_best, ours, theirs = np.median(races, axis=0)
            figure("our least validation error", our_best)
            figure("the peer's", their_best)
            figure("our time to the common error", ours, "s")
            figure("the peer's", theirs, "s")
            figure("our speed-up", np.median(races[:, 3] / races[:, 2]), "x", least=2)
