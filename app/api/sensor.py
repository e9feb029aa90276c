"""The soft sensor's commands as functions."""

from argparse import Namespace
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..commands.plant_options import reading, sources
from ..commands.sensor_fit import fitted
from ..commands.sensor_rank import ranked
from ..files.output import check_outputs
from ..files.plant.whole import read_plant
from ..sensor.model import STATUS, VALUES, SensorModel
from ..sensor.model_file import SENSOR_MODEL
from ..sensor.prediction import estimate_blocks
from ..sensor.ranking import COLUMNS
from .calls import FilePath, computed, parsed, public
from .tables import Table, from_records, like, taken


def _with_tables(args: Namespace, plant: Table, lab: Table) -> Namespace:
    args.plant, args.lab = [taken(plant)], None if lab is None else taken(lab, "the lab's table")
    return args


@dataclass(frozen=True)
class SoftSensor:
    """`summary` is that of `sensor fit`; it is empty for a sensor that was loaded."""

    model: SensorModel = field(repr=False)
    summary: dict[str, Any] = field(default_factory=dict)

    @public
    def predict(self, columns: Table, *, lab: Table = None, **options: Any) -> Table:
        model = self.model
        args = _with_tables(parsed("sensor predict _ _", options), columns, lab)
        plants, lab = sources(args)
        plant = read_plant(plants, model.target, reading(args, model.reading), lab, model.tags)
        _, values, status = zip(*estimate_blocks(model, [plant]), strict=True)
        numbers = dict(zip(VALUES, np.vstack(values).T, strict=True))
        return like(columns, numbers | {"status": np.array(STATUS)[np.concatenate(status)]})

    @public
    def save(self, path: FilePath) -> None:
        check_outputs([Path(path)], [])
        SENSOR_MODEL.write(Path(path), self.model)


def _learning(command: str, columns: Table, target: Any, lab: Table, **options: Any) -> Namespace:
    args = parsed(f"sensor {command} --target _", options, ["scheduler"])
    args.target = str(target)
    return _with_tables(args, columns, lab)


@public
def fit_sensor(
    columns: Table, target: str | int, *, lab: Table = None, **options: Any
) -> SoftSensor:
    """A sensor for the target, from the other columns. It takes the options of `sensor fit`."""
    return SoftSensor(*computed(fitted, _learning("fit _ -o _", columns, target, lab, **options)))


@public
def rank(columns: Table, target: str | int, *, lab: Table = None, **options: Any) -> Table:
    """A row for each tag, the most informative first. It takes the options of `sensor rank`."""
    ranking, _ = computed(ranked, _learning("rank _", columns, target, lab, **options))
    return like(columns, from_records(list(COLUMNS), ranking), indexed=False)


@public
def load_sensor(path: FilePath) -> SoftSensor:
    return SoftSensor(SENSOR_MODEL.read(Path(path)))
