"""Random tanks that break their probe file as the default estimator's prior says they may.

The networks learn from these, and so doubt what the default estimator doubts.
"""

import numpy as np

from ..arrays import Floats, Named
from . import prior
from .bayes import BOTH, SEVERE, STEPPED
from .components import STEP_MEAN, STEP_SPREAD
from .contacts import remove_diagonal
from .view import View

LEAST_DEPARTURE = -0.7  # A linear departure of -1 would leave no resistivity at all.
# The networks read the own resistances, so they must have seen some that mislead. This share of
# the contacts is fouled, by up to this factor.
FOULED, FOULING = 0.02, 10.0


def doubted_profiles(profiles: Named, ranges: Named, rng: np.random.Generator) -> Named:
    """The file's profiles (N,), with the contrast that each has if its tank breaks the file."""
    points, scales = prior.to_points(profiles)
    least, most = prior.doubted_contrasts(ranges)
    contrasts = np.linspace(least, most, 1001)
    odds = np.exp(-np.abs(contrasts))
    changed = rng.random(len(points)) < BOTH * (1 - prior.KEPT)
    points[changed, prior.CONTRAST_AXIS] = rng.choice(contrasts, changed.sum(), p=odds / odds.sum())
    return prior.to_profiles(points, scales)


def random_departures(view: View, profiles: Named, count: int, rng: np.random.Generator) -> Floats:
    """`count` departures from each of the profiles (N,), as weights (count, N, R) of the basis."""
    departures, (depths, steps) = view.departures, view.departures.steps()
    weights = np.empty((count, len(profiles["depth"]), len(view.table.basis)))
    for row in range(weights.shape[1]):
        profile = {name: values[row : row + 1] for name, values in profiles.items()}
        resistivity, kernels = view.linearised(profile)
        mild, kind = departures.mild(profile, resistivity), rng.random(count)
        change = rng.normal(size=(count, len(mild))) @ mild
        severe = rng.normal(size=(count, len(departures.walk))) @ departures.walk
        change[kind < SEVERE] += severe[kind < SEVERE]
        liquid = change[:, : len(resistivity)]  # The other columns move the tank's surfaces.
        above = np.flatnonzero(depths < profile["depth"])
        if len(above) and "upper_height" not in profile:
            mean = STEP_MEAN * np.sign(profile["sigma1"] - profile["sigma0"])
            sizes = (kind > 1 - STEPPED) * rng.normal(mean, STEP_SPREAD, count)
            liquid += sizes[:, None] * steps[rng.choice(above, count), 0]
        liquid.clip(LEAST_DEPARTURE, out=liquid)
        weights[:, row] = change @ kernels
    return weights


def drifted(
    view: View, profiles: Named, impedances: Floats, resistances: Floats, rng: np.random.Generator
) -> tuple[Named, Floats, Floats]:
    """Solved tanks whose conductivity has drifted as a whole, and whose contacts are drawn anew.

    Takes and gives profiles (N,), z (N, L) ohm m² and R (N, L, L) ohm. No solve is needed: all of
    R but the own resistances is inversely proportional to σ.
    """
    contacts, factors = view.table.contacts, np.exp(rng.normal(0, prior.DRIFT, len(impedances)))
    local = view.process.mean_conductivity(profiles, contacts.spans)
    least, most = np.log(view.ranges["contact_impedance"])
    fresh = np.exp(rng.uniform(least, most, impedances.shape))
    fresh *= FOULING ** (rng.random(fresh.shape) * (rng.random(fresh.shape) < FOULED))
    old = contacts.own_resistances(local, impedances) / factors[:, None]
    new = contacts.own_resistances(local * factors[:, None], fresh)
    scaled = {name: profiles[name] * factors for name in ("sigma0", "sigma1")}
    return (
        profiles | scaled,
        fresh,
        remove_diagonal(resistances / factors[:, None, None], old - new),
    )
