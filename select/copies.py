"""Tags that are the target again: they would score perfectly, and be missing when needed."""

import numpy as np

from .arrays import Floats, Ints
from .correlation import correlation
from .information import ranks

SAME = 1e-4  # the greatest 1 - ρ² of a copy that was not rounded
ROUNDED = 5e-3  # and of one that was
MOST_ROWS = 1000


def copy_of_target(tag: Floats, target: Floats, rows: Ints, most_delay: int) -> str | None:
    """How the tag (N,) copies the target (N,), known at `rows`; or None if it does not.

    A copy may be in other units, rounded or late. A tag that leads the target is a cause, and no
    copy.
    """
    previous = np.append(np.nan, target[rows[:-1]])
    picked = np.arange(0, len(rows), -(-len(rows) // MOST_ROWS))
    rows, y, previous = rows[picked], target[rows[picked]], previous[picked]
    if _matches(tag[rows], y):
        return "it is a copy of the target"
    known = ~np.isnan(tag[rows])
    if known.sum() > 10 and correlation(ranks(tag[rows][known]), ranks(y[known])) ** 2 > 1 - 1e-6:
        return "it is the target on another scale"
    later = np.append(tag, np.full(most_delay, np.nan))[rows + np.arange(most_delay + 1)[:, None]]
    filled = np.where(np.isnan(later), np.nanmean(later) if known.any() else 0, later)
    delay = int(np.abs(correlation(filled.T, y)).argmax())
    if _matches(later[delay], y):
        return f"it is a copy of the target, {delay} rows late"
    return "it holds the target's last value" if _matches(tag[rows], previous) else None


def _matches(x: Floats, y: Floats) -> bool:
    """Whether x = a y + b, up to a rounding of either. Rounding to q adds a variance of q² / 12."""
    known = ~np.isnan(x + y)
    x, y = x[known], y[known]
    if len(x) <= 10 or (unexplained := 1 - correlation(x, y) ** 2) > ROUNDED:
        return False
    rounding = sum(np.diff(np.unique(v)).min() ** 2 / 12 / v.var() for v in (x, y))
    return bool(unexplained < SAME + 1.5 * rounding)
