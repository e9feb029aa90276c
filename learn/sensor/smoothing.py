"""First-order recursions: lags, running totals and counts."""

import numpy as np
from scipy.linalg import lapack

from ..arrays import Floats, Ints


def recursion(a: Floats, b: Floats, start: Floats) -> Floats:
    """s[t] = a[t] s[t - 1] + b[t] down each column of a and b (N, S), from s[-1] = start (S,).

    Laid end to end, the columns make one bidiagonal system.
    """
    if not a.any():
        return b
    bands, right = np.zeros((*a.T.shape, 2)), np.array(b.T, np.float64, order="C")
    bands[:, :-1, 1] = -1.0 * a[1:].T
    right[:, 0] += a[0] * start
    s = lapack.dtbtrs(bands.reshape(-1, 2).T, right.ravel(), uplo="L", diag="U")[0]
    return np.asarray(s).reshape(right.shape).T


def smoothed(x: Floats, lag: float, age: Ints, total: bool = False) -> Floats:
    """A first-order lag: s[t] = a s[t - 1] + (1 - a) x[t], and s = x in a run's first row.

    a = lag / (1 + lag), so the mean delay is `lag` rows. A `total` is s[t] = s[t - 1] + x[t].
    """
    a = np.where(age > 0, 1.0 if total else lag / (1 + lag), 0)
    a[:1] = 0
    return recursion(a[:, None], (x if total else (1 - a) * x)[:, None], np.zeros(1))[:, 0]
