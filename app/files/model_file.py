"""Model files: the model's dataclasses as JSON, under a format name and version."""

import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from ...fem.arrays import Floats
from ..errors import InputError, located
from ..probe.description import Probe, describe
from ..probe.estimation import Estimator
from ..probe.model import Model
from .output import writing

FORMAT = "bedlevel probe model"
VERSION = 1


def write_model(path: Path, model: Model) -> None:
    document = {"format": FORMAT, "version": VERSION} | _encode(model)
    with writing(path) as stream:
        stream.write(json.dumps(document, allow_nan=False, separators=(",", ":")) + "\n")


def read_model(path: Path) -> Model:
    remedy = "Restore it from a copy, or train again."
    with located(path):
        try:
            document = json.loads(path.read_bytes())
        except (ValueError, RecursionError):
            raise InputError(f"it is damaged, or is no model file: not JSON. {remedy}") from None
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise InputError("it is not a probe model. Give the file that train wrote.")
        if type(version := document.get("version")) is int and version > VERSION:
            raise InputError(
                f"its format version, {version}, is newer than this program's, {VERSION}."
                " Upgrade bedlevel."
            )
        try:
            if version != VERSION:
                raise InputError("version is not valid")
            model: Model = _decode(Model, document, "")
            _try_out(model)
        except InputError as error:
            raise InputError(f"it is damaged: {str(error).rstrip('.')}. {remedy}") from None
        return model


def _encode(value: Any) -> Any:
    if isinstance(value, Probe):
        return value.document
    if is_dataclass(value):
        return {field.name: _encode(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, list):
        return [_encode(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray) else value


def _decode(kind: Any, value: Any, place: str) -> Any:
    """The value as the annotation `kind` demands."""
    if isinstance(kind, UnionType):
        return None if value is None else _decode(get_args(kind)[0], value, place)
    if kind is Probe and isinstance(value, dict):
        return describe(value)
    if isinstance(kind, type) and is_dataclass(kind) and isinstance(value, dict):
        hints = get_type_hints(kind)
        return kind(
            *(_decode(t, value.get(key, ...), f"{place}.{key}") for key, t in hints.items())
        )
    if get_origin(kind) is list and isinstance(value, list):
        return [_decode(get_args(kind)[0], item, place) for item in value]
    if kind in (Floats, float):
        try:
            array = np.array(value, dtype=np.float64)
            if np.isfinite(array).all() and (array.ndim == 0) == (kind is float):
                return array if array.ndim else float(array)
        except (TypeError, ValueError, OverflowError):
            pass
    elif type(value) is kind:
        return value
    raise InputError(f"{place[1:]} is missing or not valid")


def _try_out(model: Model) -> None:
    """Estimate a frame, which touches every array and so checks all their shapes."""
    try:
        with np.errstate(all="raise", under="ignore"):
            frame = model.probe.voltages(model.uniform / model.probe.ranges[0].mean())
            Estimator(model, network_only=True)(frame[None])
            if bayes := Estimator(model).bayes:
                bayes.belief(bayes.fit(frame, np.isfinite(frame)))
    except (ArithmeticError, IndexError, TypeError, ValueError):
        raise InputError("its arrays do not fit together") from None
