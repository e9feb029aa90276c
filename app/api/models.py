"""A model's file of either kind."""

from pathlib import Path
from typing import Any

from ..files.documents import Format, read_any
from ..probe.files.model_file import PROBE_MODEL
from ..probe.model import Model
from ..sensor.model_file import SENSOR_MODEL
from .calls import FilePath, public
from .probe import ProbeModel
from .sensor import SoftSensor


@public
def load_model(path: FilePath) -> Any:
    """The `ProbeModel` or the `SoftSensor` in a file."""
    formats: list[Format[Any]] = [PROBE_MODEL, SENSOR_MODEL]
    model = read_any(Path(path), *formats)
    return ProbeModel(model) if isinstance(model, Model) else SoftSensor(model)
