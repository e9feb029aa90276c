"""How a sensor does on the last rows, beside what needs no sensor."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...learn.arrays import Bools, Floats, Ints
from ...learn.sensor.lags import held
from ...learn.sensor.ridge import fit_linear, linear
from ...learn.sensor.stream import OUTSIDE, Sensor
from ...learn.sensor.terms import Term
from ..files.plant.plant import Plant, Reading
from .history import History, thinned
from .model import SensorModel
from .options import Choice
from .prediction import Predictor

WARM_UP = 5000  # The replay starts this many rows early, so that the filters and the bias settle.
LINEAR_TAGS, LINEAR_ROWS = 200, 20_000  # These bound the time of the linear baseline.
CLEARLY = 0.9  # A sensor beats a baseline only below this share of its error, as tests are noisy.


@dataclass(frozen=True)
class Test:
    """The results (M,) at the test `rows`, and each way to predict them, in the target's units.

    In a share of those rows, an input was `outside` what the sensor had learnt from.
    """

    rows: Ints
    truth: Floats
    guesses: dict[str, Floats]
    outside: float

    def errors(self, name: str) -> Floats:
        return self.truth - self.guesses[name]

    def rmse(self, name: str) -> float:
        return float(np.sqrt(np.mean(self.errors(name) ** 2)))

    @property
    def useful(self) -> bool:
        return self.rmse("sensor") < CLEARLY * self.rmse("mean")

    @property
    def useful_corrected(self) -> bool:
        return self.rmse("corrected") < CLEARLY * min(self.rmse("mean"), self.rmse("last_value"))


class Trial:
    """The results after the `build` rows, in those rows where the `chosen` tags were `read`."""

    def __init__(
        self, whole: History, build: History, chosen: list[int], tags: list[int], read: Bools
    ) -> None:
        plant, target = whole.plant, build.target
        rows = np.flatnonzero(~np.isnan(whole.scores) & read)
        self.rows, self.start = rows[rows >= build.end], max(build.end - WARM_UP, 0)
        self.mean = target.centre + target.scale * float(np.nanmean(build.scores))
        self.lab = np.where(np.isnan(whole.scores), np.nan, plant.target)
        self.linear = _linear(
            build, list(dict.fromkeys(chosen + tags))[:LINEAR_TAGS], self.rows, read
        )
        part = slice(self.start, None)  # Its typos stay in, as in service.
        self.plant = Plant(
            [plant.tags[tag] for tag in chosen],
            plant.values[part, chosen],
            plant.target[part],
            plant.restarts[part],
        )

    def run(self, sensor: Sensor) -> Test:
        rows, lab = self.rows, self.lab
        model = SensorModel("", self.plant.tags, "", Reading(), sensor)  # Repeats are already gone.

        def replay(results: Floats) -> tuple[Floats, Ints]:
            found = Predictor(model).answer(replace(self.plant, target=results))
            values, status = found.values[rows - self.start], found.status[rows - self.start]
            return np.nan_to_num(values[:, 0], nan=self.mean), status

        alone, status = replay(np.full(len(self.plant.target), np.nan))
        known = np.append(np.full(sensor.lab_delay, np.nan), lab)
        guesses = {
            "sensor": alone,
            "corrected": replay(self.plant.target)[0],
            "mean": np.full(len(rows), self.mean),
            "linear": self.linear,
            "last_value": held(known, self.mean)[rows],
        }
        return Test(rows, lab[rows], guesses, float(np.mean(status == OUTSIDE)))


def _linear(build: History, tags: list[int], test: Ints, read: Bools) -> Floats:
    """Ridge regression on the present value of every tag."""
    rows = thinned(build.rows[read[build.rows]], LINEAR_ROWS)
    choice = Choice(tags, [False] * len(tags), [Term(k, 0, 0) for k in range(len(tags))])
    x = build.inputs(choice, np.append(rows, test))[1]
    weights = fit_linear(x[: len(rows)], build.scores[rows])
    return build.target.centre + build.target.scale * linear(weights, x[len(rows) :])


def verdict(test: Test, informed: bool, any_tags: bool) -> dict[str, Any]:
    """Summary entries. A sensor is useful if it clearly beats what needs no tags at all."""
    alone, corrected = test.rmse("sensor"), test.rmse("corrected")
    mean, line, last = map(test.rmse, ("mean", "linear", "last_value"))
    useful, useful_corrected = informed and test.useful, informed and test.useful_corrected

    def against(error: float, baseline: float, name: str) -> str:
        if error < CLEARLY * baseline:
            return f"beats {name}"
        return (
            f"is no better than {name}" if CLEARLY * error < baseline else f"is worse than {name}"
        )

    rival = (last, "the last lab value") if last < mean else (mean, "the mean")
    text = (
        f"{'Useful' if useful else 'Not useful'} alone: it {against(alone, mean, 'the mean')}"
        f" and {against(alone, line, 'a linear model')}."
        f" With lab results it is {'useful' if useful_corrected else 'not useful'}:"
        f" it {against(corrected, *rival)}."
    )
    lack = "No tag carries information beyond chance" if any_tags else "No tag is left to use"
    return {
        "verdict": text if informed else f"Not useful. {lack}.",
        "useful": useful,
        "useful_corrected": useful_corrected,
        "rmse": alone,
        "rmse_corrected": corrected,
        "baselines": {"mean": mean, "linear": line, "last_value": last},
    }
