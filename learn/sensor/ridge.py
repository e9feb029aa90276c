"""Ridge regression, and validation on stretches of time. Samples are rows, in time order."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints

FOLDS = 5  # Each fit of the cross-validation then sees four fifths of the rows.
PENALTIES = (1e-7, 1e-4, 3e-3, 0.03, 0.1, 0.3, 1.0)  # On standard scores, a λ of 1 halves a weight.
# Each pair penalises the inputs and their curvature. A penalty of 1e9 switches the curvature off.
CURVED_PENALTIES = ((1e-6, 1e9), (0.01, 1e9), (0.1, 1e9), (0.01, 0.1), (1e-4, 3e-3), (1e-6, 1e-5))


def folds(rows: int, stretches: int = FOLDS) -> list[Ints]:
    """The rows that each fold holds out: time is cut into `stretches`, which are dealt in turn.

    Shuffled folds would put a row's near-copies, its neighbours, on the training side.
    """
    owner = np.arange(rows) * stretches // rows % FOLDS
    return [np.flatnonzero(owner == fold) for fold in range(FOLDS)]


def pooled(mean_squares: Floats) -> float:
    """One error from those of the folds (FOLDS,): nearly their geometric mean.

    In an arithmetic mean, one upset that no other fold resembles would decide every choice.
    """
    return float(np.exp(np.mean(np.log(mean_squares + 0.02 * mean_squares.mean() + 1e-20))))


def validation_error(errors: Floats, held_out: list[Ints]) -> float:
    return pooled(np.array([np.mean(errors[rows] ** 2) for rows in held_out]))


@dataclass(frozen=True)
class Ridge:
    """Weights (P + 1,), the constant last, from all rows; and (FOLDS, P + 1) from all but a fold.

    `error` is pooled over the folds, each under the weights that did not see it.
    """

    weights: Floats
    fold_weights: Floats
    error: float


def linear(weights: Floats, x: Floats) -> Floats:
    return np.asarray(x @ weights[:-1] + weights[-1])


def fit_ridge(x: Floats, y: Floats, penalties: Floats, held_out: list[Ints]) -> Ridge:
    """Minimise mean (x w + c - y)² + Σ λ w², with the row λ of penalties (M, P) of least `error`.

    One Gram matrix of [x, 1, y] for each fold gives every fit and every error.
    """
    table = np.vstack([x.T, np.ones(len(y)), y])
    parts = np.array([part @ part.T for rows in held_out for part in [table.take(rows, axis=1)]])
    whole = parts.sum(axis=0)

    def solve(grams: Floats, penalty: Floats) -> Floats:
        matrices = grams[:, :-1, :-1] + grams[:, -2:-1, -2:-1] * np.diag(np.append(penalty, 0))
        return np.asarray(np.linalg.solve(matrices, grams[:, :-1, -1:])[..., 0])

    others, fits = whole - parts, []
    for penalty in penalties:
        weights = solve(others, penalty)
        v = np.column_stack([weights, -np.ones(FOLDS)])
        squares = (v[:, None] @ parts @ v[..., None]).ravel().clip(0)
        fits.append((pooled(squares / parts[:, -2, -2]), penalty, weights))
    error, penalty, weights = min(fits, key=lambda fit: fit[0])
    return Ridge(solve(whole[None], penalty)[0], weights, error)


def fit_linear(x: Floats, y: Floats, held_out: list[Ints] | None = None) -> Ridge:
    """With the best of PENALTIES, the same for every input."""
    return fit_ridge(x, y, np.outer(PENALTIES, np.ones(x.shape[1])), held_out or folds(len(y)))


def curvature(x: Floats) -> Floats:
    """For u = tanh(x / 2) (N, I): u, u³, all products of two, and u⁴ and u⁵ of the first two."""
    u = np.tanh(np.ascontiguousarray(x.T) / 2)
    first, second = np.triu_indices(len(u))
    cubes = 3 * u * u * u
    fourths = cubes[:2] * u[:2]
    return np.vstack([2 * u, cubes, fourths, fourths * u[:2], 3 * u[first] * u[second]]).T


def fit_curved(x: Floats, bent: list[int], y: Floats, held_out: list[Ints]) -> tuple[float, Floats]:
    """A quick nonlinear learner: ridge on x and the curvature of its `bent` columns.

    Returns its validation error, and its residuals (N,) when fitted to all rows.
    """
    design = np.vstack([x.T, curvature(x[:, bent]).T]).T
    counts = x.shape[1], design.shape[1] - x.shape[1]
    fit = fit_ridge(design, y, np.repeat(CURVED_PENALTIES, counts, axis=1), held_out)
    return fit.error, y - linear(fit.weights, design)
