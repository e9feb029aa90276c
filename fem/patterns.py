"""Voltages from the resistance matrix.

A channel is a row (A, B, M, N) of electrodes, counted from 0: current enters at A and leaves at
B, and the instrument reads U_M - U_N.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from .arrays import Floats, Ints

Pair = tuple[int, int]
Channel = tuple[int, ...]

FLOOR = 0.1  # This share of a frame's median is the least voltage in `relative_error`.


def channels(
    injections: Iterable[Pair],
    electrodes: Sequence[int],
    pairs: Sequence[Pair] | None = None,
    driven: bool = True,
) -> Ints:
    """All channels (V, 4): each injection with each pair, or with every electrode against B.

    Unless `driven`, a channel that reads at A or B is left out.
    """
    rows = [
        (a, b, m, n)
        for a, b in injections
        for m, n in ([(m, b) for m in electrodes if m != b] if pairs is None else pairs)
        if driven or not {a, b} & {m, n}
    ]
    return np.array(rows, dtype=np.intp).reshape(-1, 4)


def transfer(resistance: Floats, channels: Ints) -> Floats:
    """(U_M - U_N) / I (..., V) ohm, from R (..., L, L) ohm."""
    a, b, m, n = channels.T
    r = resistance
    return np.asarray(r[..., m, a] - r[..., m, b] - r[..., n, a] + r[..., n, b])


def relative_error(
    values: Floats, exact: Floats, floor: float = FLOOR, bounds: Floats | float = np.inf
) -> Floats:
    """The worst relative error (...,) of each frame (..., V).

    A voltage can pass through zero, so none counts as less than `floor` times its frame's median,
    unless that is more than it could ever be, by its `bounds` (..., V).
    """
    size = np.abs(exact)
    size = np.maximum(size, np.minimum(floor * np.median(size, axis=-1, keepdims=True), bounds))
    return np.asarray((np.abs(values - exact) / size).max(axis=-1))
