"""Ridge regression, and validation on stretches of time. Samples are rows, in time order."""

import numpy as np

from ..arrays import Floats, Ints

FOLDS = 5  # Each fit of the cross-validation then sees four fifths of the rows.
PENALTIES = (1e-7, 1e-4, 3e-3, 0.03, 0.1, 0.3, 1.0)  # On standard scores, a λ of 1 halves a weight.


def folds(rows: int, batches: Ints | None = None) -> list[Ints]:
    """The rows that each fold holds out: one unbroken stretch of time.

    Shuffled folds would put a row's near-copies, its neighbours, on the training side. If there are
    enough `batches`, which number the rows in rising order, a fold holds whole ones.
    """
    groups = np.arange(rows)
    if batches is not None and len(np.unique(batches)) >= FOLDS:
        groups = np.unique(batches, return_inverse=True)[1]
    owner = groups * FOLDS // (groups[-1] + 1)
    return [np.flatnonzero(owner == fold) for fold in range(FOLDS)]


def pooled(mean_squares: Floats) -> float:
    """One error from those of the folds (FOLDS,): nearly their geometric mean.

    In an arithmetic mean, one upset that no other fold resembles would decide every choice.
    """
    return float(np.exp(np.mean(np.log(mean_squares + 0.02 * mean_squares.mean() + 1e-20))))


def linear(weights: Floats, x: Floats) -> Floats:
    return np.asarray(x @ weights[:-1] + weights[-1])


def fit_linear(x: Floats, y: Floats) -> Floats:
    """Weights (I + 1,), the constant last, that minimise mean (x w + c - y)² + λ Σ w².

    λ is the one of PENALTIES with the least `pooled` error. One Gram matrix of [x, 1, y] for each
    fold gives every fit and every error.
    """
    table = np.vstack([x.T, np.ones(len(y)), y])
    parts = np.array([part @ part.T for rows in folds(len(y)) for part in [table[:, rows]]])
    whole, penalised = parts.sum(axis=0), np.diag(np.append(np.ones(x.shape[1]), 0))

    def solve(grams: Floats, penalty: float) -> Floats:
        matrices = grams[:, :-1, :-1] + grams[:, -2:-1, -2:-1] * penalty * penalised
        return np.asarray(np.linalg.solve(matrices, grams[:, :-1, -1:])[..., 0])

    def error(penalty: float) -> float:
        v = np.column_stack([solve(whole - parts, penalty), -np.ones(FOLDS)])
        return pooled((v[:, None] @ parts @ v[..., None]).ravel().clip(0) / parts[:, -2, -2])

    return np.asarray(solve(whole[None], min(PENALTIES, key=error))[0])
