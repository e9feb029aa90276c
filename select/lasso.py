"""The exact path of the LASSO: the b that minimise |y - X b|² / 2 + λ |b|₁, as λ falls."""

from collections.abc import Iterator

import numpy as np

from .arrays import Floats

TINY = 1e-10


def lasso_path(x: Floats, y: Floats) -> Iterator[tuple[float, Floats]]:
    """(λ, b (K,)) wherever a column enters or leaves, for x (N, K) and y (N,) of length 1.

    Active columns have c = X'(y - X b) = ±λ. So, as λ falls by t, b grows by t d, where
    (X'X) d = sign(c) on the active columns, until another |c| reaches λ or some b reaches 0.
    """
    c, b = y @ x, np.zeros(x.shape[1])
    active, penalty = [int(np.abs(c).argmax())], float(np.abs(c).max())
    while penalty > TINY:
        gram = x.T @ x[:, active]
        d = np.linalg.lstsq(gram[active], np.sign(c[active]))[0]
        slope: Floats = gram @ d  # -dc/dt
        to_enter = np.minimum(_steps(penalty - c, 1 - slope), _steps(penalty + c, 1 + slope))
        to_enter[active] = np.inf
        to_leave = _steps(np.abs(b[active]), -d * np.sign(b[active]))
        t = min(penalty, to_enter.min(), to_leave.min())
        b[active] += t * d
        c, penalty = c - t * slope, penalty - t
        if t == to_leave.min():
            b[active.pop(int(to_leave.argmin()))] = 0
        else:
            active.append(int(to_enter.argmin()))
        yield penalty, b.copy()


def _steps(distance: Floats, speed: Floats) -> Floats:
    """distance / speed, or infinity where the distance never closes."""
    return np.where(speed > TINY, distance.clip(0) / speed.clip(TINY), np.inf)
