"""Historians often repeat a lab result in every row until the next one comes."""

from dataclasses import replace

import numpy as np

from ..files.plant.plant import Plant
from ..runtime.errors import warn

REPEATED = 2 / 3  # A result that is held for three rows or more repeats in this share of them.


def without_repeats(plant: Plant, last: float = np.nan) -> Plant:
    """Only a changed value of the target is a result. `last` is its value in the row before."""
    repeats = np.diff(plant.target, prepend=last) == 0
    return replace(plant, target=np.where(repeats, np.nan, plant.target))


def with_true_results(plant: Plant) -> Plant:
    """The plant without its repeats, if its target is held.

    A coarsely rounded target repeats too, but then it moves by one step of the rounding at a time.
    """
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
