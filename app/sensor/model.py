"""A fitted soft sensor, with what ties it to a plant's files."""

from dataclasses import dataclass

from ...learn.sensor import Sensor
from .plant import Reading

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
