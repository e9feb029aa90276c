"""Causal operations on a series x (N,). `age` (N,) counts the rows of each unbroken run from 0."""

import numpy as np

from ..arrays import Bools, Floats, Ints

LONG = 3  # A silence is an outage if it lasts this many times longer than nine in ten do.


def ages(restarts: Bools, before: int = -1) -> Ints:
    """Rows since the last restart. Until the first, they count on from the age `before` row 0."""
    rows = np.arange(len(restarts))
    return np.asarray(rows - np.maximum.accumulate(np.where(restarts, rows, -1 - before)))


def held(x: Floats, before: float | Floats) -> Floats:
    """x with each NaN replaced by the last number above it, or by `before` if there is none.

    x may be a table (N, K), and `before` then has a value for each column.
    """
    rows = np.arange(1, len(x) + 1).reshape(-1, *[1] * (x.ndim - 1))
    latest = np.maximum.accumulate(rows * ~np.isnan(x))
    return np.take_along_axis(np.concatenate([np.array([before]), x]), latest, axis=0)


def silences(known: Bools) -> tuple[Ints, float]:
    """The rows from each reading to the next or the end, and the most that nine in ten last."""
    lengths = np.diff(np.flatnonzero(known), append=len(known))
    return lengths, float(np.quantile(lengths[:-1], 0.9)) if len(lengths) > 1 else np.inf


def outages(known: Bools) -> Bools:
    """The rows (N,) before the first reading, and in any silence that is long for this tag.

    A tag may be logged slowly or on change, so a silence is judged by the tag's own usual ones.
    """
    lengths, usual = silences(known)
    long = np.append(True, lengths > LONG * usual)
    return np.asarray(long[np.cumsum(known)] & ~known)


def delayed(age: Ints, delay: int | Ints, rows: Ints) -> Ints:
    """The row `delay` before each of `rows`, but no earlier than the first of its run."""
    return np.asarray(rows - np.minimum(age[rows], delay))
