"""The Hampel filter: a value far from its window's median is replaced by that median."""

import numpy as np

from .arrays import Bools, Floats, Ints

MAD_TO_SIGMA = 1.4826  # For Gaussian noise, the standard deviation is this many times the MAD.
BLOCK = 4096  # Only this many windows are held at once, so that they stay in the cache.


def running_median(x: Floats, before: Ints, after: Ints) -> tuple[Floats, Floats]:
    """The median of each window x[t - before[t] .. t + after[t]], and its MAD. All are (N,).

    MAD is the median of |x - median|. The median of an even count is the mean of the middle two.
    """
    back, forth = before.max(initial=0), after.max(initial=0)
    offsets = np.arange(-back, forth + 1)
    padded = np.concatenate([np.zeros(back), x, np.zeros(forth + 1)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, len(offsets))
    median, mad = np.empty(len(x)), np.empty(len(x))
    for start in range(0, len(x), BLOCK):
        rows = slice(start, min(start + BLOCK, len(x)))
        block, count = windows[rows].copy(), before[rows] + after[rows] + 1
        short = np.flatnonzero(count < len(offsets))
        absent = (offsets < -before[rows][short, None]) | (offsets > after[rows][short, None])
        block[short] = np.where(absent, np.inf, block[short])  # Infinity sorts to the end.
        median[rows] = _middle(block, count)
        mad[rows] = _middle(np.abs(block - median[rows, None]), count)
    return median, mad


def _middle(block: Floats, count: Ints) -> Floats:
    """The median of the `count` least values in each row. It sorts the block."""
    block.sort(axis=1)
    first = np.arange(len(block)) * block.shape[1]
    return np.asarray((block.take(first + (count - 1) // 2) + block.take(first + count // 2)) / 2)


def hampel(
    x: Floats,
    window: int = 7,
    threshold: float = 3.0,
    floor: float = 0.0,
    causal: bool = False,
    age: Ints | None = None,
) -> tuple[Floats, Bools]:
    """The filtered x (N,), and where it was replaced.

    x is replaced where |x - median| > threshold × max(1.4826 MAD, floor). A `floor` at the signal's
    resolution saves the steps of a quantised signal, whose MAD is often 0.

    A causal window ends at its row; otherwise it is centred, and `window` is odd. A window is cut
    short at the ends of x and of each unbroken run, in which `age` (N,) counts the rows from 0.
    """
    rows = np.arange(len(x))
    age = rows if age is None else np.minimum(age, rows)
    before, after = np.minimum(age, window - 1), np.zeros_like(rows)
    if not causal:
        ends = np.append(np.flatnonzero(age == 0)[1:], len(x))
        left = ends[np.cumsum(age == 0) - 1] - rows - 1
        before, after = np.minimum(age, window // 2), np.minimum(left, window // 2)
    median, mad = running_median(x, before, after)
    replaced = np.abs(x - median) > threshold * np.maximum(MAD_TO_SIGMA * mad, floor)
    return np.where(replaced, median, x), replaced


def resolution(x: Floats) -> float:
    """The least step that x (N,) takes often: its quantum, or a small step if it has none."""
    steps = np.abs(np.diff(x))
    steps = np.sort(steps[steps > 0])
    return float(steps[len(steps) // 10]) if len(steps) >= 10 else 0.0
