"""The public Python interface, which `import bedlevel` offers. These names are kept stable.

Each function calls what its command calls, and takes the command's options as keywords.
"""

from ..runtime.errors import InputError
from .calls import InputWarning
from .feed import SensorFeed
from .models import load_model
from .probe import (
    ProbeModel,
    Selection,
    estimate_levels,
    example,
    read_probe,
    select_electrodes,
    simulate,
    train,
)
from .regressor import SoftSensorRegressor
from .sensor import SoftSensor, fit_sensor, load_sensor, rank

__all__ = [
    "InputError",
    "InputWarning",
    "ProbeModel",
    "Selection",
    "SensorFeed",
    "SoftSensor",
    "SoftSensorRegressor",
    "estimate_levels",
    "example",
    "fit_sensor",
    "load_model",
    "load_sensor",
    "rank",
    "read_probe",
    "select_electrodes",
    "simulate",
    "train",
]
