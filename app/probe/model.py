"""A trained probe model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...fem.arrays import Floats
from ...fem.cases import central, flattened
from ...fem.converged import solve_converged
from ...fem.profile import SIGMA0
from ...learn.probe.table import ProfileTable
from .description import Probe
from .networks import Networks
from .simulation import Solver

THRESHOLD = 0.5  # A tank is called uniform when that is more probable than not.


@dataclass(frozen=True)
class Model:
    """All that `estimate` and `calibrate` need.

    gains    (L,)        a voltage measured at electrode M is first divided by gains[M]
    uniform  (L, L) 1/m  σR in uniform liquid
    table    None where the networks are the estimator
    threshold  the posterior reports no interface when that is more probable than this
    """

    probe: Probe
    recipe: str
    gains: Floats
    uniform: Floats
    networks: Networks
    table: ProfileTable | None
    threshold: float


Trained = tuple[Model, dict[str, Any]]  # A model comes with the summary of its errors.


def network_model(probe: Probe, recipe: str, networks: Networks, solver: Solver | None) -> Model:
    """An uncalibrated model in which the networks are the estimator."""
    case = flattened(central(probe.ranges, len(probe.numbers))[None], len(probe.numbers))
    uniform = solver.resistances(case)[0] if solver else solve_converged(probe.problem, case[0])[0]
    gains = np.ones(len(probe.numbers))
    return Model(
        probe, recipe, gains, case[0, SIGMA0] * uniform, networks, table=None, threshold=THRESHOLD
    )
