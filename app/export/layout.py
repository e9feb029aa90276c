"""What a probe's export and a sensor's have in common."""

from dataclasses import dataclass
from typing import Any

from ...learn.arrays import Floats


@dataclass(frozen=True)
class Column:
    """The C code takes or gives (value - centre) / unit."""

    name: str
    centre: float
    unit: float


@dataclass(frozen=True)
class CModel:
    """A model, laid out for c/probe.c or c/sensor.c.

    model    the fields of its `Model`, as `Constants` takes them
    sizes    the lengths of its arrays, which become macros
    outputs  without the status
    missing  values that stand for no reading
    ram      bytes of the state and of the arrays on the stack
    """

    model: dict[str, Any]
    sizes: dict[str, int]
    inputs: list[Column]
    outputs: list[Column]
    missing: list[float]
    ram: int
    multiplications: int
    lacks: list[str]


@dataclass(frozen=True)
class Rehearsal:
    """Python's answers on made-up rows, and how far the export's are from them.

    inputs      (N, I)  NaN for no reading
    outputs     (N, O + 1)  with the status last
    restarts    the rows that follow a shutdown
    tolerances  (O,)  what this arithmetic should differ by at most
    errors      (O,)  the most that its emulation did, or NaN
    truth       summary entries on the error against the truth
    """

    inputs: Floats
    outputs: Floats
    restarts: list[int]
    tolerances: Floats
    errors: Floats
    truth: dict[str, Any]
