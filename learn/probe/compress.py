"""Few directions that hold what matters, judged in units of the noise."""

import numpy as np

from ..arrays import Floats
from ..pca import leading_eigenvectors


def leading_combinations(rows: Floats, least: float, most: int) -> tuple[Floats, Floats]:
    """The principal directions of rows (N, V), not centred, whose mean square exceeds `least`.

    There is at least one. Returns the rows' weights (N, R) on those unit directions, and the
    combinations (R, N) of rows that make each. They apply to anything the rows are linear in.
    """
    powers, directions = leading_eigenvectors(rows.T @ rows, max(most, 1))
    count = max(int((powers > max(least * len(rows), 1e-13 * powers[0])).sum()), 1)
    weights = rows @ directions[:, :count]
    return weights, (weights / powers[:count]).T


def without(rows: Floats, directions: Floats) -> Floats:
    """rows (N, V) less their least-squares fit by directions (Q, V)."""
    units = directions / (np.linalg.norm(directions, axis=1, keepdims=True) + 1e-300)
    gram = units @ units.T + 1e-13 * np.eye(len(units))  # The directions need not be independent.
    return np.asarray(rows - np.linalg.solve(gram, units @ rows.T).T @ units)
