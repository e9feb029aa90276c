"""First-order NARX: y[t] = f(x[t], y[t - 1]). The previous output is f's last input."""

from collections.abc import Callable

import numpy as np

from .arrays import Bools, Floats


def run_narx(
    f: Callable[[Floats], Floats], x: Floats, known: Floats, restarts: Bools, last: float = 0.0
) -> Floats:
    """Outputs (N,) for inputs x (N, I), all as standard scores.

    Row t is fed known[t] (N,) if that is a number: one step ahead. If it is NaN, the row is fed the
    output above it, which is `last` for the first row and 0 at a restart: free-running.
    """
    fed = np.where(restarts & np.isnan(known), 0, known)
    inputs, waiting = np.column_stack([x, fed]), np.isnan(fed)
    y = np.empty(len(x))
    y[~waiting] = f(inputs[~waiting])
    for row in np.flatnonzero(waiting):
        inputs[row, -1] = y[row - 1] if row else last
        y[row] = f(inputs[row : row + 1])[0]
    return y
