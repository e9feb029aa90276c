"""Causal operations on a series x (N,). `age` (N,) counts the rows of each unbroken run from 0."""

import numpy as np
from scipy.linalg import lapack

from ..arrays import Bools, Floats, Ints

LONG = 3  # A silence is an outage if it lasts this many times longer than nine in ten do.


def ages(restarts: Bools) -> Ints:
    """Rows since the last restart, or since the first row."""
    rows = np.arange(len(restarts))
    return np.asarray(rows - np.maximum.accumulate(rows * restarts))


def latest(known: Bools) -> Ints:
    """The last row up to each row that is `known`, or -1."""
    return np.maximum.accumulate(np.where(known, np.arange(len(known)), -1))


def held(x: Floats, before: float) -> Floats:
    """x with each NaN replaced by the last number above it, or by `before` if there is none."""
    return np.append(x, before)[latest(~np.isnan(x))]


def outages(known: Bools) -> Bools:
    """The rows (N,) before the first reading, and in any silence that is long for this tag.

    A tag may be logged slowly or on change, so a silence is judged by the tag's own usual ones.
    """
    readings = np.flatnonzero(known)
    silences = np.diff(readings, append=len(known))
    usual = np.quantile(silences[:-1], 0.9) if len(readings) > 1 else np.inf
    long = np.append(True, silences > LONG * usual)
    return np.asarray(long[np.cumsum(known)] & ~known)


def delayed(age: Ints, delay: int | Ints, rows: Ints) -> Ints:
    """The row `delay` before each of `rows`, but no earlier than the first of its run."""
    return np.asarray(rows - np.minimum(age[rows], delay))


def smoothed(x: Floats, lag: float, age: Ints) -> Floats:
    """A first-order lag: s[t] = a s[t - 1] + (1 - a) x[t], and s = x in a run's first row.

    a = lag / (1 + lag), so the mean delay is `lag` rows. The recursion is a bidiagonal system.
    """
    if not lag or not len(x):
        return x
    a = np.where(age > 0, lag / (1 + lag), 0)
    a[0] = 0
    bands = np.column_stack([np.ones(len(x)), -np.roll(a, -1)]).T
    return np.asarray(lapack.dtbtrs(bands, (1 - a) * x, uplo="L", diag="U")[0]).ravel()
