"""A fitted soft sensor, with what ties it to a plant's files."""

from dataclasses import dataclass

from ...learn.sensor.stream import Sensor
from ..files.plant.plant import Reading

VALUES = ("estimate", "low", "high")
STATUS = ("ok", "held", "outside")


@dataclass(frozen=True)
class SensorModel:
    """`tags` name the sensor's channels, in their order."""

    target: str
    tags: list[str]
    recipe: str
    reading: Reading
    sensor: Sensor
