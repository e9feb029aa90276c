"""Few directions that hold what matters, judged in units of the noise."""

import numpy as np

from ..arrays import Floats


def leading_combinations(rows: Floats, least: float, most: int) -> tuple[Floats, Floats]:
    """The principal directions of rows (N, V), not centred, whose mean square exceeds `least`.

    There is at least one. Returns the rows' weights (N, R) on those unit directions, and the
    combinations (R, N) of rows that make each. They apply to anything the rows are linear in.
    """
    powers, directions = np.linalg.eigh(rows.T @ rows)
    count = np.count_nonzero(powers > max(least * len(rows), 1e-13 * powers[-1]))
    strong = np.arange(len(powers))[::-1][: np.clip(count, 1, most)]
    weights = rows @ directions[:, strong]
    return weights, (weights / powers[strong]).T


def without(rows: Floats, directions: Floats) -> Floats:
    """rows (N, V) less their least-squares fit by directions (Q, V)."""
    units = directions / (np.linalg.norm(directions, axis=1, keepdims=True) + 1e-300)
    gram = units @ units.T + 1e-13 * np.eye(len(units))  # The directions need not be independent.
    return np.asarray(rows - np.linalg.solve(gram, units @ rows.T).T @ units)
