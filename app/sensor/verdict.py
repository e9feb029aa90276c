"""How a sensor does on the last rows, beside what needs no sensor."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...learn.arrays import Floats, Ints
from ...learn.sensor.bias import arrivals
from ...learn.sensor.lags import held
from ...learn.sensor.ridge import fit_linear, linear
from ...learn.sensor.stream import Sensor
from ...learn.sensor.terms import Term
from ..files.plant.plant import Plant, Reading
from .history import History, thinned
from .model import SensorModel
from .options import Choice
from .prediction import estimates

WARM_UP = 5000  # The replay starts this many rows early, so that the filters and the bias settle.
LINEAR_TAGS, LINEAR_ROWS = 200, 20_000  # These bound the time of the linear baseline.
CLEARLY = 0.9  # A sensor beats a baseline only below this share of its error, as tests are noisy.


@dataclass(frozen=True)
class Test:
    """The results (M,) at the test `rows`, and each way to predict them, in the target's units."""

    rows: Ints
    truth: Floats
    guesses: dict[str, Floats]

    def errors(self, name: str) -> Floats:
        return self.truth - self.guesses[name]

    def rmse(self, name: str) -> float:
        return float(np.sqrt(np.mean(self.errors(name) ** 2)))


def run_test(
    whole: History, build: History, sensor: Sensor, chosen: list[int], tags: list[int]
) -> Test:
    plant, target = whole.plant, build.target
    rows = np.flatnonzero(~np.isnan(whole.scores))
    rows, start = rows[rows >= build.end], max(build.end - WARM_UP, 0)
    mean = target.centre + target.scale * float(np.nanmean(build.scores))
    lab = np.where(np.isnan(whole.scores), np.nan, plant.target)

    model = SensorModel("", [], "", Reading(), sensor)  # Repeated results are already gone.

    def replay(results: Floats) -> Floats:
        part = Plant([], plant.values[start:, chosen], results[start:], plant.restarts[start:])
        return np.asarray(np.nan_to_num(estimates(model, part)[rows - start, 0], nan=mean))

    guesses = {
        "sensor": replay(np.full(len(lab), np.nan)),
        "corrected": replay(plant.target),  # Its typos stay in, as in service.
        "mean": np.full(len(rows), mean),
        "linear": _linear(build, list(dict.fromkeys(chosen + tags))[:LINEAR_TAGS], rows),
        "last_value": held(arrivals(lab, np.zeros(len(lab), bool), sensor.lab_delay), mean)[rows],
    }
    return Test(rows, lab[rows], guesses)


def _linear(build: History, tags: list[int], test: Ints) -> Floats:
    """Ridge regression on the present value of every tag."""
    rows = thinned(build.rows, LINEAR_ROWS)
    choice = Choice(tags, [False] * len(tags), [Term(k, 0, 0) for k in range(len(tags))])
    x = build.inputs(choice, np.append(rows, test))[1]
    weights = fit_linear(x[: len(rows)], build.scores[rows]).weights
    return build.target.centre + build.target.scale * linear(weights, x[len(rows) :])


def verdict(test: Test, informed: bool, any_tags: bool) -> dict[str, Any]:
    """Summary entries. A sensor is `useful` if it clearly beats what needs no tags at all."""
    alone, corrected = test.rmse("sensor"), test.rmse("corrected")
    mean, line, last = map(test.rmse, ("mean", "linear", "last_value"))
    useful = informed and (alone < CLEARLY * mean or corrected < CLEARLY * min(mean, last))

    def against(error: float, baseline: float, name: str) -> str:
        if error < CLEARLY * baseline:
            return f"beats {name}"
        return (
            f"is no better than {name}" if CLEARLY * error < baseline else f"is worse than {name}"
        )

    text = (
        f"{'Useful' if useful else 'Not useful'}."
        f" Alone, the sensor {against(alone, mean, 'the mean')}"
        f" and {against(alone, line, 'a linear model')}."
        f" With lab results, it {against(corrected, last, 'the last lab value')}."
    )
    lack = "No tag carries information beyond chance" if any_tags else "No tag is left to use"
    return {
        "verdict": text if informed else f"Not useful. {lack}.",
        "useful": useful,
        "rmse": alone,
        "rmse_corrected": corrected,
        "baselines": {"mean": mean, "linear": line, "last_value": last},
    }
