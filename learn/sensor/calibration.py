"""A soft sensor's band, from its held-out errors. All are standard scores but the bounds."""

from dataclasses import replace

import numpy as np

from ..arrays import Bools, Floats, Ints
from .band import COVERAGE, Band, level
from .bias import RATES, Bias, newest, persistences, replay
from .ridge import folds

SLOPES = np.linspace(-1.5, 1.5, 31)  # Beyond these, most rows would be at the LEAST_LEVEL.
LEAST_FOR_SLOPE = 50  # With fewer results, a stretch of time has too few to show a slope.
# Folds within a log show less drift than its future does: by a factor of 1 in variance for a quick
# drift, and of 2 for a slow one, whose two ends are independent. This lies between.
DRIFT = 1.5
WHOLES = (1.0, 100.0)  # A fraction and a percentage end at these.


def half_width(errors: Floats) -> float:
    return float(np.quantile(np.abs(errors), COVERAGE, method="weibull")) + 1e-12


def level_slope(errors: Floats, y: Floats) -> float:
    """The slope of `level` that makes Laplace errors (M,) likeliest, at the estimates y (M,).

    It is 0 unless it does better than 0 in every stretch of time.
    """
    if len(y) < LEAST_FOR_SLOPE:
        return 0.0
    levels = level(SLOPES[:, None], y)

    def costs(rows: Ints) -> Floats:
        sizes = np.mean(np.abs(errors[rows]) / levels[:, rows], axis=1)
        return np.asarray(np.log(levels[:, rows]).mean(axis=1) + np.log(sizes + 1e-12)).round(9)

    best, flat = costs(np.arange(len(y))).argmin(), len(SLOPES) // 2
    sure = all(cost[best] < cost[flat] for cost in map(costs, folds(len(y))))
    return float(SLOPES[best].round(9)) if sure else 0.0


def plain_band(alone: Floats, corrected: Floats, rows: Ints, slope: float = 0.0) -> Band:
    """From errors (M,) at `rows`, without and with lab results, each over its `level`."""
    far, spacing = half_width(alone), float(np.median(np.diff(rows))) - 1
    near = min(half_width(corrected), far)
    return Band(near, (near**2 + DRIFT * (far**2 - near**2)) ** 0.5, spacing, 0, slope, True)


def fit_band(
    errors: Floats, y: Floats, rows: Ints, restarts: Bools, bias: Bias, delay: int
) -> Band:
    """From the errors (M,) of the estimates y (M,), at `rows` of restarts (N,).

    The lab's results are replayed at their own rate and at slower ones. The `persistence` is the
    one with the least quantile loss over all of those.
    """
    slope = level_slope(errors, y)
    alone = errors / level(slope, y)
    errors, rows, restarts = newest(errors, rows, restarts)
    y, sizes, stale = y[-len(rows) :], [], []
    for every in RATES:
        lasting, passing, age = replay(bias, errors, rows, restarts, delay, every)[:, rows]
        sizes.append(np.abs(errors - lasting - passing * bias.persistence**age))
        stale.append(age - delay)
    band = plain_band(alone, sizes[0] / level(slope, y), rows, slope)

    def loss(trial: Band) -> float:
        widths = trial.usual(np.array(stale), y)
        losses = np.maximum(sizes - widths, 0) + (1 - COVERAGE) * widths
        return round(float(np.log(losses.mean(axis=1)).sum()), 9)

    return min((replace(band, persistence=p) for p in persistences(rows).tolist()), key=loss)


def widened(band: Band, other: Band) -> Band:
    """The band, in its own shape, as wide as the other is with no lab results."""
    factor = max(other.far / band.far, 1)
    return replace(band, near=factor * band.near, far=factor * band.far)


def natural_bounds(results: Floats, reach: float) -> tuple[float | None, float | None]:
    """Zero, if no result (M,) crosses it; and then 1 or 100, if they also come within `reach`."""
    if results.min() < 0:
        return None, 0.0 if results.max() <= 0 else None
    return 0.0, next((whole for whole in WHOLES if 0 <= whole - results.max() < reach), None)
