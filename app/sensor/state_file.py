"""The file of --state: where a sensor's log has got to, and all that the sensor remembers.

It is JSON. An object is stored by its attributes, so VERSION must rise whenever those change.
"""

import json
from base64 import b64decode, b64encode
from hashlib import sha256
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np

from ..files.output import writing
from ..files.plant.grid import Grid
from ..files.plant.run import Line, Run
from ..files.plant.timeline import Timeline
from ..runtime.errors import InputError
from .model import SensorModel
from .model_file import SENSOR_MODEL

NAME, VERSION = "bedlevel sensor state", 1
KINDS = {kind.__name__: kind for kind in (Grid, Line, Run, Timeline)}


class StateFile:
    def __init__(self, path: Path, model: SensorModel) -> None:
        parts = json.dumps([model.target, model.tags, SENSOR_MODEL.encode(model.sensor)])
        self._path, self._model = path, sha256(parts.encode()).hexdigest()

    def read(self) -> Run | None:
        """None if there is no such file yet."""
        if not self._path.exists():
            return None
        try:
            document = json.loads(self._path.read_bytes())
            checksum = _checksum(document["run"])
            whole = (document["format"], document["checksum"]) == (NAME, checksum)
        except ValueError, TypeError, LookupError, RecursionError:
            whole = False
        if not whole:
            cause = "it is damaged, or is no sensor's state"
        elif document.get("version") != VERSION:
            cause = "another version of bedlevel wrote it"
        elif document.get("model") != self._model:
            cause = "it is the state of another model"
        else:
            run: Run = _decoded(document["run"])
            return run
        raise InputError(f"{self._path}: {cause}. Name another file, or remove it to start afresh.")

    def write(self, run: Run, at_once: bool) -> None:
        encoded = _encoded(run)
        head = {"format": NAME, "version": VERSION, "model": self._model}
        with writing(self._path, at_once) as stream:
            stream.write(json.dumps(head | {"checksum": _checksum(encoded), "run": encoded}) + "\n")


def _checksum(encoded: Any) -> int:
    return crc32(json.dumps(encoded).encode())


def _encoded(value: Any) -> Any:
    """What JSON lacks becomes {kind: content}. Floats and arrays keep every bit."""
    match value:
        case np.ndarray():
            return {"array": [value.shape, b64encode(value.astype("<f8").tobytes()).decode()]}
        case float():
            return {"float": value.hex()}
        case np.generic():
            return value.item()
        case list():
            return list(map(_encoded, value))
        case set():
            return {"set": _encoded(sorted(value))}
        case dict():
            return {"dict": [_encoded(list(pair)) for pair in value.items()]}
    kind = type(value).__name__
    return {kind: _encoded(vars(value))} if kind in KINDS else value


def _decoded(value: Any) -> Any:
    match value:
        case {"array": [shape, text]}:
            return np.frombuffer(b64decode(text), "<f8").reshape(shape).copy()
        case {"float": text}:
            return float.fromhex(text)
        case list():
            return list(map(_decoded, value))
        case {"set": items}:
            return set(_decoded(items))
        case {"dict": pairs}:
            return dict(_decoded(pairs))
        case dict():
            ((kind, attributes),) = value.items()
            made = object.__new__(KINDS[kind])
            vars(made).update(_decoded(attributes))
            return made
    return value
