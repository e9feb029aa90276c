"""The Levenberg–Marquardt method, for any sum of squares |r(w)|²."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import numpy as np
from scipy.linalg import lapack

from .arrays import Floats

MAX_DAMPING = 1e16  # Beyond this, a step is lost in the round-off of w.


def damped_step(curvature: Floats, gradient: Floats, damping: Floats) -> Floats | None:
    """δ (P,) with (J'J + diag(damping)) δ = -J'r, or None if round-off made that indefinite."""
    matrix = curvature.copy()
    matrix[np.diag_indices_from(matrix)] += damping
    solve = lapack.get_lapack_funcs("posv", [matrix])
    _, step, failed = solve(matrix.T, -gradient, lower=1, overwrite_a=1)
    return None if failed else np.asarray(step, dtype=np.float64)


def levenberg_marquardt(
    cost: Callable[[Floats], float],
    normal_equations: Callable[[Floats], tuple[Floats, Floats]],
    start: Floats,
    damping: float,
) -> Iterator[Floats]:
    """Yield each accepted w (P,), until no step lowers the cost. The caller decides when to stop.

    cost(w) is |r|², and normal_equations(w) is (J'J, J'r), with J = dr/dw. The step solves
    (J'J + λ I) δ = -J'r, so the entries of w should be of like size. λ starts at `damping` and
    follows the gain ρ, the actual over the predicted fall in cost (Nielsen's rule).
    """
    w, current = start, cost(start)
    while True:
        curvature, gradient = normal_equations(w)
        growth = 2.0
        while True:
            step = damped_step(curvature, gradient, np.full(len(w), damping))
            if step is not None and (trial := cost(w + step)) < current:  # false for NaN
                break
            damping, growth = damping * growth, growth * 2
            if damping > MAX_DAMPING:
                return
        gain = (current - trial) / float(step @ (damping * step - gradient))
        damping = max(damping * max(1 / 3, 1 - (2 * min(gain, 1) - 1) ** 3), 1e-30)
        w, current = w + step, trial
        yield w


def early_stopping(
    iterates: Iterable[Floats], error: Callable[[Floats], float], patience: int, limit: int
) -> tuple[Floats, float]:
    """The iterate with the least validation error, and that error.

    Stops after `limit` iterates, or `patience` in a row that gain less than 0.1 % on the best.
    """
    best, least, waited = np.empty(0), np.inf, 0
    for w in islice(iterates, limit):
        value = error(w)
        waited = 0 if value < 0.999 * least else waited + 1
        if value < least:
            best, least = w, value
        if waited == patience:
            break
    return best, least
