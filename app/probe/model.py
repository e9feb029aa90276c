"""A trained probe model."""

from dataclasses import dataclass

from ...fem.arrays import Floats
from .description import Probe
from .networks import Networks
from .table import ProfileTable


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
