"""The soft sensor's commands as functions."""

from argparse import Namespace
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..commands.sensor_fit import fitted
from ..commands.sensor_rank import ranked
from ..files.output import check_outputs
from ..runtime.errors import InputError
from ..sensor.model import SensorModel
from ..sensor.model_file import SENSOR_MODEL
from ..sensor.ranking import COLUMNS
from .calls import FilePath, computed, parsed, public
from .feed import SensorFeed
from .tables import Table, from_records, like, taken, taken_lab


@dataclass(frozen=True)
class SoftSensor:
    """`summary` is that of `sensor fit`; it is empty for a sensor that was loaded."""

    model: SensorModel
    summary: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<SoftSensor for {self.model.target} from {', '.join(self.model.tags) or 'no tag'}>"

    @public
    def predict(self, columns: Table, *, lab: Table = None, **options: Any) -> Table:
        """estimate, low, high, status and note for each row, with no memory of earlier calls."""
        return self.stream(**options).answer(columns, lab, going_on=False)

    @public
    def stream(self, **options: Any) -> SensorFeed:
        """An object that keeps the delays, filters and corrections from one call to the next."""
        return SensorFeed(self.model, options)

    @public
    def save(self, path: FilePath) -> None:
        check_outputs([Path(path)], [])
        SENSOR_MODEL.write(Path(path), self.model)


def _learning(command: str, columns: Table, target: Any, lab: Table, **options: Any) -> Namespace:
    without = ["scheduler", "output"] if command.startswith("rank") else ["scheduler"]
    args = parsed(f"sensor {command} --target _", options, without)
    if np.ndim(target):
        raise InputError(f"the target is a {type(target).__name__}. Give its column's name.")
    args.target = str(target)
    args.plant, args.lab = [taken(columns)], None if lab is None else taken_lab(lab)
    return args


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
