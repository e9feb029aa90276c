"""Soft sensors on the simulated column, scored against its noiseless ethanol."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ...learn.arrays import Floats
from ...learn.hampel import hampel
from ...select.ranking import SELECTORS
from ..files.plant.plant import Plant
from ..sensor.finishing import SensorFit
from ..sensor.options import FitOptions
from ..sensor.prediction import estimates
from .column import NAMES, contaminate, simulate_column
from .sensor_recipes import fit_sensor

NOISE = 0.1  # This is the default of the `column` command.
BUILD_SHARE = 0.7  # The other 30 % of a log are scored, and no fit sees them.
REQUESTS = {name: FitOptions("paper", name) for name in SELECTORS} | {"default": FitOptions()}
REPEAT = "repeat the last value"
MODES = ("free-running", "one step ahead")


def column_plant(rows: int, seed: int, outliers: float = 0.05) -> tuple[Plant, Floats]:
    """The log that `column` writes, and the true ethanol (rows,)."""
    truth = simulate_column(rows, seed)
    values, restarts = contaminate(truth, NOISE, outliers, seed), np.arange(rows) == 0
    plant = Plant(NAMES[:-1], values[:, :-1], values[:, -1], restarts, report={"target": NAMES[-1]})
    return plant, truth[:, -1]


class Replay(NamedTuple):
    """A fit to the first rows, and (estimate, low, high) (M, 3) for the rest."""

    fit: SensorFit
    alone: Floats
    corrected: Floats


def fit_and_replay(plant: Plant, request: FitOptions) -> Replay:
    end = int(BUILD_SHARE * len(plant.target))
    first = replace(
        plant, values=plant.values[:end], target=plant.target[:end], restarts=plant.restarts[:end]
    )
    fit = fit_sensor(first, request)
    whole = replace(plant, values=plant.values[:, [plant.tags.index(t) for t in fit.model.tags]])
    blind = replace(whole, target=np.full(len(plant.target), np.nan))
    alone, corrected = (estimates(fit.model, log)[end:] for log in (blind, whole))
    return Replay(fit, alone, corrected)


@dataclass(frozen=True)
class Comparison:
    """Each recipe's fit to one log, with the true ethanol."""

    plant: Plant
    truth: Floats
    runs: dict[str, Replay]

    def mean_square(self, estimate: Floats) -> float:
        """Against the noiseless ethanol of the last rows."""
        return float(np.mean((estimate - self.truth[-len(estimate) :]) ** 2))

    def errors(self) -> dict[str, tuple[float, float]]:
        """Free-running and one step ahead. With no last value to repeat, the mean stands in.

        The recipes filter the target's spikes, so the last value is filtered too.
        """
        errors = {
            name: (self.mean_square(alone[:, 0]), self.mean_square(corrected[:, 0]))
            for name, (_, alone, corrected) in self.runs.items()
        }
        y = self.plant.target
        end = len(y) - len(self.runs["default"].alone)
        mean = np.full(len(y) - end, y[:end].mean())
        last = hampel(y, causal=True)[0][end - 1 : -1]
        return errors | {REPEAT: (self.mean_square(mean), self.mean_square(last))}

    def cost(self, name: str) -> tuple[int, int]:
        """The mutual informations and the trainings that Algorithm 1 needed with this selector.

        Each subset that it tried took one training. The choice of that subset's last tag took one
        new mutual information for each tag that was still unchosen.
        """
        summary = self.runs[name].fit.summary
        tags, tried = len(self.plant.tags) - len(summary.get("set_aside", [])), summary["steps"]
        return sum(tags - chosen for chosen in range(len(tried))), len(tried)


def run_trial(rows: int, seed: int) -> Comparison:
    plant, truth = column_plant(rows, seed)
    runs = {name: fit_and_replay(plant, request) for name, request in REQUESTS.items()}
    return Comparison(plant, truth, runs)


def table_6(trials: list[Comparison]) -> list[dict[str, Any]]:
    """For each recipe, the median, least and greatest mean square error over the trials."""
    errors, table = [trial.errors() for trial in trials], []
    for name in errors[0]:
        row: dict[str, Any] = {"method": name}
        for mode, values in zip(MODES, np.array([e[name] for e in errors]).T, strict=True):
            least, median, most = np.quantile(values, [0, 0.5, 1]).tolist()
            row |= {mode: median, f"{mode}: least": least, f"{mode}: greatest": most}
        table.append(row)
    return table
