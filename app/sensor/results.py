"""Historians fill the rows between lab results, with the last one or along a straight line."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import maximum_filter1d

from ...learn.arrays import Bools, Floats
from ..files.plant.plant import Plant
from ..files.tags import match_tags
from ..runtime.errors import warn

REPEATED = 2 / 3  # A result that is held for three rows or more repeats in this share of them.
STRAIGHT = 1 / 3  # If this share of the values lie on sloping lines, the lines were drawn.
SHARP = 4  # A line's corners typically bend by more than this many times the rounding's error.
SPANS = (1, 2, 4, 8, 16, 32)  # in rows. A slow line shows its corners only over a long span.


def without_repeats(plant: Plant, last: float = np.nan) -> Plant:
    """Only a changed value of the target is a result. `last` is its value in the row before."""
    repeats = np.diff(plant.target, prepend=last) == 0
    return replace(plant, target=np.where(repeats, np.nan, plant.target))


def without_interpolation(plant: Plant) -> Plant:
    """If the target runs in straight lines, only their corners are results."""
    name, rows = plant.report["target"], np.flatnonzero(~np.isnan(plant.target))
    if match_tags([name], plant.reading.trusted) != [None]:
        return plant
    found = (_corners(rows.astype(float), plant.target[rows], span) for span in SPANS)
    if (corners := next((c for c in found if c is not None), None)) is None:
        return plant
    target, count = plant.target.copy(), int(np.count_nonzero(~corners))
    target[rows[~corners]] = np.nan
    warn(
        f"{count} values of {name} are interpolated, so they are no results."
        f" If they were all measured, give --good '{name}=*'."
    )
    return replace(plant, target=target, report=plant.report | {"interpolated_dropped": count})


def _corners(t: Floats, y: Floats, span: int) -> Bools | None:
    """Which values y (N,) at rows t (N,) are corners, or None if y is no chain of straight lines.

    A value's bend is its distance from the chord between those `span` before and after it. On a
    line, rounding to q leaves at most q. A smooth curve has small bends too, but no sharp corners.
    """
    if len(y) < 20 * span:
        return None
    before, here, after = slice(-2 * span), slice(span, -span), slice(2 * span, None)
    rise = y[after] - y[before]
    bends = np.abs(y[here] - y[before] - rise * (t[here] - t[before]) / (t[after] - t[before]))
    error = 1.01 * _rounding(y)
    bent = bends > error
    if not bent.any() or np.mean(~bent & (np.abs(rise) > 2 * error)) < STRAIGHT:
        return None
    corners = bent & (bends >= maximum_filter1d(bends, 2 * span + 1))
    explained = maximum_filter1d(corners, 2 * span + 1)[bent].mean() > 0.95
    if not explained or np.median(bends[corners]) < SHARP * error:
        return None
    return np.concatenate([np.arange(span) == 0, corners, np.zeros(span, bool)])


def _rounding(y: Floats) -> float:
    """The step between neighbouring values, or else the precision of 32-bit numbers.

    An instrument's step need be no decimal place.
    """
    least, steps = 2e-7 * float(np.abs(y).max()), np.diff(np.unique(y))
    return float(steps[steps > least].min()) if (steps > least).any() else least


def with_true_results(plant: Plant) -> Plant:
    """The plant without its interpolated results, or its repeats if its target is held.

    A coarsely rounded target repeats too, but then it moves by one step of the rounding at a time.
    """
    plant = without_interpolation(plant)
    name, steps = plant.report["target"], np.abs(np.diff(plant.target))
    steps, known = steps[~np.isnan(steps)], plant.target[~np.isnan(plant.target)]
    if np.count_nonzero(known == 0) > len(known) / 2:
        warn(f"most values of {name} are 0. If that stands for no result, give --missing 0.")
        return plant
    if not steps.any() or np.count_nonzero(steps == 0) < REPEATED * len(known):
        return plant
    if np.median(steps[steps > 0]) < 1.5 * np.diff(np.unique(known)).min():
        return plant
    report = plant.report | {"repeats_of_the_target_dropped": int(np.count_nonzero(steps == 0))}
    reading = replace(plant.reading, held_target=True)
    return replace(without_repeats(plant), reading=reading, report=report)
