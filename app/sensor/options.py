"""What the user asked of a fit, and what a recipe chose and learned."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...learn.arrays import Floats, Ints
from ...learn.sensor.stream import Sensor
from ...learn.sensor.terms import Term, first_terms
from ..runtime.errors import InputError, suggestion
from ..runtime.limits import SENSOR_CHOICES, SENSOR_LIMITS


@dataclass(frozen=True)
class FitOptions:
    """The options of `sensor fit`, under their own names."""

    recipe: str = "default"
    selector: str = "hybrid"
    learner: str | None = None
    include: list[str] = field(default_factory=list)
    exclude: list[str] = field(default_factory=list)
    max_delay: int | None = None
    lab_delay: int = 1
    rules: int | None = None
    cp_rule: str = "falling"
    seed: int = 0

    def __post_init__(self) -> None:
        for name, choices in SENSOR_CHOICES.items():
            if (value := getattr(self, name)) is not None and value not in choices:
                raise InputError(f"{value} is not a known {name}. {suggestion(value, choices)}")
        for name, (low, high) in SENSOR_LIMITS.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise InputError(f"{name} is {value}. Keep it within {low} to {high:,}.")
        if isinstance(self.include, str) or isinstance(self.exclude, str):
            raise InputError("include and exclude take lists of tags.")


@dataclass(frozen=True)
class Choice:
    """The plant's columns that become channels, whether each is filtered, and their terms."""

    tags: list[int]
    filtered: list[bool]
    terms: list[Term]
    direct: list[int] = field(default_factory=list)  # Nonlinear learners see these terms.
    summary: dict[str, Any] = field(default_factory=dict)
    informed: bool = True  # It is true if some tag passes the chance test.
    unread: list[int] = field(default_factory=list)  # These tags were lost to their outages.

    @property
    def mains(self) -> list[Term]:
        """Each tag's main term."""
        return [self.terms[k] for k in first_terms(self.terms)]

    @property
    def reaches(self) -> dict[int, int]:
        """How many rows back each tag's main term looks, on average."""
        return {self.tags[term.channel]: term.delay + int(term.lag) for term in self.mains}


@dataclass(frozen=True)
class Learned:
    """A sensor that still lacks its band; and each learner's share.

    `errors` (M,) are held-out ones, as scores, at `rows`. The paper's recipe has none.
    """

    sensor: Sensor
    shares: dict[str, float]
    errors: Floats = field(default_factory=lambda: np.empty(0))
    rows: Ints = field(default_factory=lambda: np.empty(0, int))
