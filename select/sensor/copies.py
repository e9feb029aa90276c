"""Tags that copy the target. They would score perfectly, but be missing when they are needed."""

from typing import Literal

import numpy as np

from ..arrays import Floats, Ints
from ..correlation import correlation
from ..information import ranks

SAME = 1e-4  # An unrounded copy has a smaller 1 - ρ² with the target than a real instrument has.
ROUNDED = 5e-3  # Rounding may raise a copy's 1 - ρ² to this.
RESCALED = 1e-6  # A monotonic change of scale keeps the ranks, so their 1 - ρ² is nearly 0.
COARSE = 3  # A coarser rounding needs this many levels, since a switch may well be a cause.
EVEN = 0.23, 0.5  # in bands: the spread about such levels. Open bands at the ends add to it.
EXCEPTIONS = 0.03  # This share of the rows may differ, for corrected results and glitches.
LEAST_ROWS, MOST_ROWS = 11, 1000  # Fewer rows could agree by chance, and more only cost time.

Copy = tuple[Literal["linear", "monotonic", "held"], int]  # The number is the delay, in rows.


def copy_of_target(tag: Floats, target: Floats, rows: Ints, most_delay: int) -> Copy | None:
    """How the tag (N,) copies the target (N,), known at `rows`; or None if it does not.

    A copy may be in other units, rounded, late or held. A tag that leads the target is a cause, and
    no copy, even if the target is so slow that the two agree row by row.
    """
    previous = np.append(np.nan, target[rows[:-1]])
    changes = rows[np.abs(np.diff(tag, prepend=np.nan))[rows] > 0]
    changes = changes[:: len(changes) // MOST_ROWS + 1]
    picked = slice(None, None, -(-len(rows) // MOST_ROWS))
    rows, y, previous = rows[picked], target[rows[picked]], previous[picked]
    delays, padded = np.arange(2 * most_delay + 1), np.pad(tag, most_delay, constant_values=np.nan)
    # The shifts run from most_delay rows early to as many late.
    shifted = padded[rows + delays[:, None]]
    early, late = np.split(_unexplained(shifted, y), [most_delay])
    if early.min(initial=1) + 1e-12 < late.min() / 2:
        return None
    delay, known = int(late.round(12).argmin()), ~np.isnan(tag[rows])
    for shift in dict.fromkeys([delay, 0]):
        if _matches(shifted[most_delay + shift], y):
            return "linear", shift
    for shift in dict.fromkeys([0, delay]):  # Few levels blur the delay of a slow target.
        if _is_rounding(shifted[most_delay + shift], y):
            return "linear", shift
    if _unexplained(ranks(tag[rows][known]), ranks(y[known])) < RESCALED:
        return "monotonic", 0
    if _matches(tag[rows], previous) or _matches(tag[changes], target[changes]):
        return "held", 0
    return None


def _unexplained(x: Floats, y: Floats) -> Floats:
    """1 - ρ² of x (M,) or each row of x (D, M) with y (M,), where both are known; 1 if few are."""
    known = ~np.isnan(x + y)
    count = known.sum(axis=-1)

    def centred(v: Floats) -> Floats:
        v = np.where(known, v, 0)
        return np.asarray((v - (v.sum(axis=-1) / np.maximum(count, 1))[..., None]) * known)

    x, y = centred(x), centred(y)
    explained = np.vecdot(x, y) ** 2 / np.maximum(np.vecdot(x, x) * np.vecdot(y, y), 1e-300)
    return np.asarray(np.where(count < LEAST_ROWS, 1, 1 - explained))


def _matches(x: Floats, y: Floats) -> bool:
    """Whether x = a y + b but for a few rows, and for a rounding to q, which adds q² / 12.

    A tag that is finer than the rounded target is no copy of it, so only the tag's rounding counts.
    """
    known = ~np.isnan(x + y)
    x, y = x[known], y[known]
    if len(x) < LEAST_ROWS:
        return False
    u, v = ranks(x), ranks(y)
    astray = np.abs(u - (v if correlation(u, v) > 0 else 1 - v))  # No glitch distorts ranks.
    kept = np.argsort(astray, kind="stable")[: int((1 - EXCEPTIONS) * len(x))]
    x, y = x[kept], y[kept]
    if (unexplained := 1 - correlation(x, y) ** 2) > ROUNDED:
        return False
    rounding = np.diff(np.unique(x)).min() ** 2 / 12 / x.var()
    return bool(unexplained < SAME + 1.5 * rounding)


def _is_rounding(x: Floats, y: Floats) -> bool:
    """Whether x is a y + b rounded to a few levels, however coarse they are.

    Each level then takes one band of y, and the bands touch. So y spreads evenly about each, with
    a standard deviation of 0.29 bands. A stepped cause of y leaves gaps, or else overlaps.
    An instrument on a curve, as a boiling point is on a purity, strays further from the line.
    """
    known = ~np.isnan(x + y)
    x, y = x[known], y[known]
    levels, counts = np.unique(x, return_counts=True)
    if len(levels) < COARSE or len(x) - counts.max() < 2 * LEAST_ROWS or len(levels) > len(x) / 4:
        return False
    slope = correlation(x, y) * y.std() / x.std()
    misplaced = np.count_nonzero(x[np.lexsort((x, slope * y))] != np.sort(x))
    band = abs(slope) * np.median(np.diff(levels))
    in_order = misplaced <= EXCEPTIONS / 2 * (len(x) - counts.max())
    return bool(in_order and EVEN[0] * band < np.std(y - slope * x) < EVEN[1] * band)
