"""The wrapper's criterion for a set of inputs: refit PCA and one network, and score them."""

import numpy as np

from . import mlp
from .arrays import Floats, Ints
from .pca import fit_pca
from .scaling import fit_scaler

HIDDEN = 8  # A search trains hundreds of networks, so each is small.
EPOCHS = 15  # This comes within 3 % of where early stopping would end, in half the time.
STOPPING = 0.25  # This share of the rows to learn from is kept back for early stopping.


def holdout_error(
    x: Floats, y: Floats, learnt: Ints, scored: Ints, components: int, seed: int
) -> float:
    """The mean square error of y (N, O), scaled to unit variance, from inputs x (N, V).

    The `learnt` rows train the network and stop its training, so it never sees the `scored` ones.
    With no inputs the estimate is the mean, and the error about 1.
    """
    training, stopping = np.split(learnt, [round((1 - STOPPING) * len(learnt))])
    y = fit_scaler(y[training]).apply(y)
    if not x.shape[1]:
        return float(np.mean(y[scored] ** 2))
    x = fit_pca(x[training], components).apply(x)
    start = mlp.initial_network(x.shape[1], HIDDEN, y.shape[1], np.random.default_rng(seed))
    network, _ = mlp.train(start, (x[training], y[training]), (x[stopping], y[stopping]), EPOCHS)
    return mlp.mean_square_error(network, x[scored], y[scored])
