"""What a linear model of smooth responses has missed: a sharp delay, or a product of two series.

Candidates are the rows of `series` (C, N), centred and of length 1, in single precision.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import orth

from ..arrays import Floats
from ..correlation import unit_columns

LEAST_NOVELTY = 1e-4  # Single precision cannot resolve a smaller unexplained share of a variance.
FEW_ROWS = 2000  # The search among all pairs sees only so many rows, which bounds its time.


def best_addition(
    series: NDArray[np.float32], given: Floats, residual: Floats
) -> tuple[int, Floats, Floats]:
    """The candidate of greatest partial correlation with the residual (N,), `given` (N, M).

    Also returns what the given columns leave of that candidate, and of the residual.
    """
    basis = orth(given, 1e-6)
    residual = residual - basis @ (residual @ basis)
    novelty = 1 - np.sum((series @ basis.astype(np.float32)) ** 2, axis=1)
    score = (series @ residual.astype(np.float32)) ** 2 / novelty.clip(LEAST_NOVELTY)
    best = int(np.argmax(score * (novelty > LEAST_NOVELTY)))
    return best, series[best] - basis @ (series[best] @ basis), residual


def best_product(series: NDArray[np.float32], residual: Floats) -> tuple[int, int, Floats]:
    """The two candidates whose product (N,) covaries most with the residual, and that product.

    They may be the same one, whose square then shows a response with a peak or a trough. Each is
    squashed by tanh first, so that no few extremes decide.
    """
    squashed = np.tanh(series * np.float32(np.sqrt(len(residual))))
    rows = slice(None, None, -(-len(residual) // FEW_ROWS))
    x, r = squashed[:, rows], unit_columns(residual[rows]).astype(np.float32)
    first, second = divmod(int(np.triu(np.abs((x * r) @ x.T)).argmax()), len(x))
    return first, second, np.asarray(squashed[first] * squashed[second], np.float64)
