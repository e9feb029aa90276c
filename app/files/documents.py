"""A model's dataclasses as JSON, under a format name and version."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from ...learn.arrays import Floats
from ..runtime.errors import InputError, located
from .output import writing
from .shapes import misshapen

HUGE = 1e100  # products of larger entries could overflow


@dataclass(frozen=True)
class Format[T]:
    """The files of a `kind` of model, which `command` writes.

    `try_out` uses a model once, which touches every array and so checks all their shapes.
    `described` types are stored as their own `document`, and built again by the function given.
    `upgrades` turn the document of an older version into one of the next.
    """

    name: str
    version: int
    kind: type[T]
    command: str
    try_out: Callable[[T], object]
    described: Mapping[type, Callable[[dict[str, Any]], Any]] = field(default_factory=dict)
    upgrades: Mapping[int, Callable[[dict[str, Any]], Any]] = field(default_factory=dict)

    def write(self, path: Path, model: T) -> None:
        document = {"format": self.name, "version": self.version} | self.encode(model)
        with writing(path) as stream:
            stream.write(json.dumps(document, allow_nan=False, separators=(",", ":")) + "\n")

    def read(self, path: Path) -> T:
        return read_any(path, self)

    def encode(self, value: Any) -> Any:
        if type(value) in self.described:
            return value.document
        if is_dataclass(value):
            return {part.name: self.encode(getattr(value, part.name)) for part in fields(value)}
        if isinstance(value, list):
            return [self.encode(item) for item in value]
        return value.tolist() if isinstance(value, np.ndarray) else value

    def load(self, document: dict[str, Any]) -> T:
        if type(version := document.get("version")) is int and version > self.version:
            raise InputError(
                f"its format version, {version}, is newer than this program's, {self.version}."
                " Upgrade bedlevel."
            )
        try:
            while type(version) is int and version in self.upgrades:
                document, version = self.upgrades[version](document), version + 1
            if version != self.version:
                raise InputError("version is not valid")
            model: T = self._decode(self.kind, document, "")
            with np.errstate(all="raise", under="ignore"):
                self.try_out(model)
            return model
        except InputError as error:
            cause = str(error).rstrip(".")
        except ArithmeticError, LookupError, TypeError, ValueError:
            cause = "its arrays do not fit together"
        raise InputError(f"it is damaged: {cause}. Restore it, or run {self.command} again.")

    def _decode(self, kind: Any, value: Any, place: str) -> Any:
        """The value as the annotation `kind` demands."""
        if isinstance(kind, UnionType):
            return None if value is None else self._decode(get_args(kind)[0], value, place)
        if kind in self.described and isinstance(value, dict):
            return self.described[kind](value)
        if isinstance(kind, type) and is_dataclass(kind) and isinstance(value, dict):
            hints = get_type_hints(kind).items()
            part = kind(*(self._decode(t, value.get(k, ...), f"{place}.{k}") for k, t in hints))
            if name := misshapen(part):
                raise InputError(f"its arrays do not fit together at {f'{place}.{name}'[1:]}")
            return part
        if get_origin(kind) is list and isinstance(value, list):
            return [self._decode(get_args(kind)[0], item, place) for item in value]
        if kind in (Floats, float):
            try:
                array = np.array(value, dtype=np.float64)
                bounded = np.abs(array) < (HUGE if array.ndim else np.inf)
                if bounded.all() and (array.ndim == 0) == (kind is float):
                    return array if array.ndim else float(array)
            except TypeError, ValueError, OverflowError:
                pass
        elif type(value) is kind:
            return value
        raise InputError(f"{place[1:]} is missing or not valid")


def check_parts(checks: Mapping[str, object]) -> None:
    """Refuse the first part of a model whose check is false."""
    for name in (name for name, passed in checks.items() if not passed):
        raise InputError(f"{name} is not valid")


def read_any[T](path: Path, *formats: Format[T]) -> T:
    """The model in a file of one of these formats."""
    commands = " or ".join(form.command for form in formats)
    with located(path):
        try:
            with path.open("rb") as file:  # a huge table in a model's place is not read through
                document = json.loads(file.read() if b"{" in file.peek() else b"")
        except ValueError, RecursionError:
            raise InputError(
                f"it is damaged, or is no model: not JSON. Restore it, or run {commands} again."
            ) from None
        for form in formats:
            if isinstance(document, dict) and document.get("format") == form.name:
                return form.load(document)
        wanted = " or ".join(form.name.removeprefix("bedlevel ") for form in formats)
        raise InputError(f"it is not a {wanted}. Give the file that {commands} wrote.")
