"""The gate, which rejects readings and lab results that are too far out to be real."""

import numpy as np

from ..arrays import Bools, Floats
from ..hampel import running_median

FAR, ABSURD = 30.5, 1e4  # These count usual distances. The half avoids ties with quantised values.
RARE = 0.02  # Far readings in a greater share of the rows may be a second mode of operation.
FOLLOWS = 2.0  # Far readings are real if the target moves by this many usual distances with them.


def usual_distance(values: Floats) -> tuple[float, float]:
    """The median of values (N,), and the upper quartile of their nonzero distances from it."""
    centre = float(np.median(values))
    distance = np.abs(values - centre)
    return centre, float(np.quantile(distance[distance > 0], 0.75)) if distance.any() else 1.0


def _are_codes(values: Floats) -> bool:
    return len(np.unique(values)) <= 2


def usable_range(readings: Floats, y: Floats) -> tuple[float, float]:
    """A tag's centre, and how far from it a reading can be real. It had the results y (N,).

    Far readings are real if the target moves with them. If it does not, they are faults when they
    are rare, or all of one or two values, as error codes are. Absurd ones are always faults.
    """
    centre, usual = usual_distance(readings)
    distance = np.abs(readings - centre) / usual
    far = (distance > FAR) & (distance <= ABSURD)
    if far.sum() < 3:
        return centre, FAR * usual
    normal, spread = usual_distance(y[distance <= FAR])
    followed = np.median(np.abs(y[far] - normal)) > FOLLOWS * spread
    mode = far.mean() > RARE and not _are_codes(readings[far])
    return centre, usual * (ABSURD if followed or mode else FAR)


def wrong_results(y: Floats) -> Bools:
    """Results (N,) far from the rest that are alone, all alike, absurd or nearly zero.

    Those are typos, error codes and shutdowns. Several others in a row are a real upset.
    """
    centre, usual = usual_distance(y)
    rows, far = np.arange(len(y)), np.abs(y - centre) > FAR * usual
    neighbours = running_median(y, np.minimum(rows, 2), np.minimum(rows[::-1], 2))[0]
    alone, absurd = np.abs(y - neighbours) > FAR * usual, np.abs(y - centre) > ABSURD * usual
    # A plant may be off for more than a quarter of the time, so here the median distance counts.
    off = (np.abs(y) < abs(centre) / 10) & (abs(centre) > FAR * np.median(np.abs(y - centre)) > 0)
    return np.asarray(off | far & (alone | absurd | _are_codes(y[far & ~alone])))
