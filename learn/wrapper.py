"""The wrapper's verdict on a set of inputs: refit PCA and one network, and score them."""

import numpy as np

from . import mlp
from .arrays import Floats, Ints
from .scaling import fit_pca, fit_scaler

HIDDEN = 8
EPOCHS = 15  # within 3 % of where early stopping would end, in half the time


def holdout_error(
    x: Floats, y: Floats, split: tuple[Ints, Ints, Ints], components: int, seed: int
) -> float:
    """The mean square error of y (N, O), scaled to unit variance, from inputs x (N, V).

    `split` lists the rows that train, that stop the training, and that are scored. With no inputs
    the estimate is the mean, and the error about 1.
    """
    training, stopping, scored = split
    y = fit_scaler(y[training]).apply(y)
    if not x.shape[1]:
        return float(np.mean(y[scored] ** 2))
    x = fit_pca(x[training], components).apply(x)
    start = mlp.initial_network(x.shape[1], HIDDEN, y.shape[1], np.random.default_rng(seed))
    network, _ = mlp.train(start, (x[training], y[training]), (x[stopping], y[stopping]), EPOCHS)
    return mlp.mean_square_error(network, x[scored], y[scored])
