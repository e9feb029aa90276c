"""Soft sensors on the simulated column, scored against its noiseless ethanol."""

from dataclasses import replace

import numpy as np

from ...learn.arrays import Floats
from ..workers import Workers
from .column import NAMES, contaminate, simulate_column
from .fitting import Fit, fit_sensor
from .plant import Plant
from .prediction import estimates
from .request import Request

BUILD_SHARE = 0.7


def column_plant(
    rows: int, seed: int, noise: float = 0.1, outliers: float = 0.05
) -> tuple[Plant, Floats]:
    """The log that `column` writes, and the true ethanol (rows,)."""
    truth = simulate_column(rows, seed)
    values, restarts = contaminate(truth, noise, outliers, seed), np.arange(rows) == 0
    plant = Plant(NAMES[:-1], values[:, :-1], values[:, -1], restarts, report={"target": NAMES[-1]})
    return plant, truth[:, -1]


def fit_and_replay(plant: Plant, request: Request) -> tuple[Fit, Floats, Floats]:
    """Fit on the first rows. Then (estimate, low, high) for the rest: alone, and with the lab."""
    end = int(BUILD_SHARE * len(plant.target))
    first = replace(
        plant, values=plant.values[:end], target=plant.target[:end], restarts=plant.restarts[:end]
    )
    fit = fit_sensor(first, request, Workers())
    whole = replace(plant, values=plant.values[:, [plant.tags.index(t) for t in fit.model.tags]])
    blind = replace(whole, target=np.full(len(plant.target), np.nan))
    alone, corrected = (estimates(fit.model.sensor, log)[end:] for log in (blind, whole))
    return fit, alone, corrected
