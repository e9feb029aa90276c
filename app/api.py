"""The public Python interface to models. Unlike the rest of app/, these names are kept stable."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..learn.arrays import Floats
from .files.plant.plant import Plant
from .files.tags import find_tag, match_tags
from .papers import sensor_recipes
from .probe.estimation import Estimator, later_names, value_names
from .probe.files.model_file import read_model
from .runtime.errors import InputError
from .sensor.model import STATUS, VALUES, SensorModel
from .sensor.model_file import SENSOR_MODEL
from .sensor.options import FitOptions
from .sensor.prediction import Predictor
from .sensor.results import with_true_results

__all__ = ["InputError", "SoftSensor", "estimate_levels", "fit_sensor", "load_sensor"]

Columns = Mapping[str, ArrayLike]  # a dict of equal columns, or a pandas DataFrame


def _table(columns: Columns, names: list[str]) -> Floats:
    """(N, len(names)), with NaN for a value that is not finite."""
    keys = list(columns)
    rows = np.size(columns[keys[0]]) if keys else 0
    table = np.empty((rows, len(names)))
    for k, (name, place) in enumerate(zip(names, match_tags(names, keys), strict=True)):
        column = columns[keys[find_tag(name, keys) if place is None else place]]
        try:
            table[:, k] = np.asarray(column, float).reshape(rows)
        except (TypeError, ValueError):
            raise InputError(f"{name} is not {rows} numbers. Give equal columns.") from None
    if not rows:
        raise InputError("the table has no rows. Give at least one.")
    table[~np.isfinite(table)] = np.nan
    return table


def _plant(columns: Columns, tags: list[str], target: str | None) -> Plant:
    values = _table(columns, tags)
    known = _table(columns, [target])[:, 0] if target else np.full(len(values), np.nan)
    return Plant(tags, values, known, np.arange(len(values)) == 0, report={"target": target})


@dataclass(frozen=True)
class SoftSensor:
    """`summary` is that of `sensor fit`; it is empty for a sensor that was loaded."""

    model: SensorModel
    summary: dict[str, Any] = field(default_factory=dict)

    def predict(self, columns: Columns) -> dict[str, Any]:
        """estimate, low, high and status (N,), for rows one time step apart, oldest first."""
        model = self.model
        measured = match_tags([model.target], list(columns)) != [None]
        plant = _plant(columns, model.tags, model.target if measured else None)
        found = Predictor(model).answer(plant)
        numbers = dict(zip(VALUES, found.values.T, strict=True))
        return numbers | {"status": np.array(STATUS)[found.status], "note": np.array(found.notes)}

    def save(self, path: str | Path) -> None:
        SENSOR_MODEL.write(Path(path), self.model)


def fit_sensor(columns: Columns, target: str, **options: Any) -> SoftSensor:
    """As `sensor fit`, whose options it takes with _ for -. All other columns are tags."""
    tags = list(columns)
    target = tags.pop(find_tag(target, tags))
    plant = with_true_results(_plant(columns, tags, target))
    fit = sensor_recipes.fit_sensor(plant, FitOptions(**options))
    return SoftSensor(fit.model, fit.summary)


def load_sensor(path: str | Path) -> SoftSensor:
    return SoftSensor(SENSOR_MODEL.read(Path(path)))


def estimate_levels(
    model: str | Path, frames: Columns, network_only: bool = False
) -> dict[str, Any]:
    """The columns of `estimate`, for a probe model's file and voltages under their names."""
    trained = read_model(Path(model))
    found = Estimator(trained, network_only)(_table(frames, trained.probe.channel_names))
    names = [*value_names(trained.probe), *later_names(trained.probe, profile=False)]
    numbers = {name: found.values[name] for name in names}
    return numbers | {"status": np.array(found.status), "note": np.array(found.notes)}
