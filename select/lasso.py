"""The exact path of the LASSO: the b that minimise |y - X b|² / 2 + λ |b|₁, as λ falls."""

from collections.abc import Iterator

import numpy as np

from .arrays import Floats

TINY = 1e-10  # A penalty or a slope below this is round-off.
LEAST_NOVELTY = 1e-8  # A column with a smaller 1 - R² on the active ones would make X'X singular.


def lasso_path(x: Floats, y: Floats) -> Iterator[tuple[float, Floats]]:
    """(λ, b (K,)) wherever a column enters or leaves, for x (N, K) and y (N,) of length 1.

    Active columns have c = X'(y - X b) = ±λ. So, as λ falls by t, b grows by t d, where
    (X'X) d = sign(c) on the active columns, until another |c| reaches λ or some b reaches 0.
    """
    c, b = y @ x, np.zeros(x.shape[1])
    # Rounding lets the first of equal columns enter, whatever their units.
    active, penalty = [int(np.abs(c).round(12).argmax())], float(np.abs(c).max())
    while penalty > TINY:
        gram, signs = x.T @ x[:, active], np.sign(c)
        d = np.linalg.solve(gram[active], signs[active]).astype(float)
        novelty = 1 - np.vecdot(gram, np.linalg.solve(gram[active], gram.T).T)
        slope: Floats = gram @ d  # -dc/dt
        to_enter = np.minimum(_steps(penalty - c, 1 - slope), _steps(penalty + c, 1 + slope))
        to_enter[novelty < LEAST_NOVELTY] = np.inf
        to_leave = _steps(np.abs(b[active]), -d * signs[active])
        t = min(penalty, to_enter.min(), to_leave.min())
        b[active] += t * d
        c, penalty = c - t * slope, penalty - t
        if t == to_leave.min():
            b[active.pop(int(to_leave.argmin()))] = 0
        else:
            active.append(int(to_enter.round(12).argmin()))
        yield penalty, b.copy()


def _steps(distance: Floats, speed: Floats) -> Floats:
    """distance / speed, or infinity where the distance never closes."""
    return np.where(speed > TINY, distance.clip(0) / speed.clip(TINY), np.inf)
