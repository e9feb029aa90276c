"""Models that err in different ways, averaged by their errors on held-out stretches of time."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from .learners import Learners, View
from .regressor import Regressor
from .ridge import pooled

SHARPNESS = 4  # A member with a tenth more RMS error than another gets about half its share.
LEAST_SHARE = 0.02  # A member with less is left out, which keeps the model small.
# Each pair is a network's neurons, and the epochs that it waits for a gain. One with few inputs can
# afford more of both.
BROAD, NARROW = (8, 6), (16, 20)


class Member(NamedTuple):
    """A learner's name, its fit to all rows, and its held-out errors in each fold.

    The errors are too small, since those rows also chose the terms and the settings. For a Gaussian
    process on 60 rows of noise, their mean square can be 15 % short.
    """

    name: str
    regressor: Regressor
    errors: list[Floats]


def fit_members(
    learners: Learners, direct: list[int], only: str | None, seed: int, rules: int | None
) -> list[Member]:
    """All the default members, or `only` one learner.

    `direct` lists the columns that may act nonlinearly, those of the strongest evidence first. The
    members that see few of them, or no past, hold up best in a short log or a new regime.
    """
    makers = [
        ("mean", learners.mean),
        ("linear", learners.linear),
        ("mlp", lambda: learners.network(View(direct, "sum"), *BROAD, seed)),
        ("mlp", lambda: learners.network(View(direct[:3], "none"), *NARROW, seed)),
        ("mlp", lambda: learners.network(View(direct, "none", most=2), *NARROW, seed)),
        ("gaussian_process", lambda: learners.process(View(direct, "parts"))),
        ("gaussian_process", lambda: learners.process(View(direct, "none"))),
    ]
    if not direct:
        makers = makers[:1]
    elif only == "anfis":
        makers = [(only, lambda: learners.fuzzy(View(direct, "sum"), rules))]
    elif only:
        makers = [maker for maker in makers if maker[0] == only][:1]
    fits = ((name, make()) for name, make in makers)
    return [Member(name, models[-1], learners.errors(models)) for name, models in fits]


def shares_of(members: list[Member]) -> Floats:
    """In proportion to each member's `pooled` mean square error, to the power -SHARPNESS.

    Shares from the errors' sizes alone (Bates and Granger 1969) are steadier than fitted ones.
    """
    sizes = np.array([pooled(np.array([np.mean(e**2) for e in m.errors])) for m in members])
    shares = (sizes.min() / sizes) ** SHARPNESS
    shares *= shares > LEAST_SHARE * shares.sum()
    return np.asarray(shares / shares.sum())


def trust(errors: Floats, baseline: Floats) -> float:
    """The greatest λ up to 1 for which λ errors + (1 - λ) baseline is no larger than baseline."""
    shares = np.linspace(0, 1, 21)
    sizes = np.array([np.linalg.norm(baseline + share * (errors - baseline)) for share in shares])
    return float(shares[sizes <= sizes[0]][-1])
