"""A fitted soft sensor, with what ties it to a plant's files."""

from dataclasses import dataclass

from ...learn.sensor.stream import Sensor
from ..files.plant.plant import Reading

VALUES = ("estimate", "low", "high")
STATUS = ("ok", "held", "outside", "starting")


@dataclass(frozen=True)
class Scores:
    """RMS errors on the test rows: without and with lab results, and of each baseline."""

    rmse: float
    rmse_corrected: float
    mean: float
    linear: float
    last_value: float


@dataclass(frozen=True)
class Period:
    """The times of the first and last results that were fitted, and the count of them all."""

    first: str
    last: str
    results: int


@dataclass(frozen=True)
class SensorModel:
    """`tags` name the sensor's channels, in their order. Format 1 kept no scores and no period."""

    target: str
    tags: list[str]
    recipe: str
    reading: Reading
    sensor: Sensor
    scores: Scores | None = None
    period: Period | None = None
