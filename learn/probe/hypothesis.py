"""The posterior of one frame, under one hypothesis on how far the tank departs from its file."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag
from scipy.special import ndtr

from ..arrays import Bools, Floats, Ints, Named
from . import posterior, prior
from .components import Components
from .compress import without
from .departures import factors
from .impedances import ImpedanceFactor
from .sampling import Sample, evenly_drawn, importance_sample, normalised
from .table import BEND
from .view import Observation, View

PLAUSIBLE = 30.0  # A component whose χ² is this far above the least has no weight to speak of.
# The Gaussian that stands in for the prior of z is this much wider, so that it covers the tail.
STAND_IN = 1.3
NONLINEAR = 0.03  # The first order misses about this share of a departure's effect on a voltage.
SKEW = 0.04  # A lopsided transition has its half-way point this share of its width off the fit's.
TEMPERING = 0.25  # A departure can make up for most of a cell's misfit, so only this share counts.
TYPICAL = 3.0  # An own resistance above this many medians is mostly dirt, which does not bend.


class Hypothesis:
    """A frame's fit to some components, with the nuisances that it is `seen` with.

    The last D of those are departures, whose δ at the M depths are the `deltas` (D, M). If they
    are `severe`, the sigmoid's own depth says little, and the profile's half-way depth is taken.

    misfit   the least χ², with the own resistances free
    freedom  its degrees of freedom: the voltages, less the own resistances that they fix, and s
    """

    def __init__(
        self,
        view: View,
        components: Components,
        seen: Observation,
        deltas: Floats | None = None,
        severe: bool = False,
    ) -> None:
        self.view, self.seen, self.deltas, self.severe = view, seen, deltas, severe
        self.marginal = posterior.integrate_nuisances(seen.basis, seen.nuisances, seen.frame)
        chi = posterior.chi_square(components.pieces, self.marginal.gram)
        misfits = posterior.fit_cells(chi).misfit
        plausible = np.flatnonzero(misfits <= misfits.min() + PLAUSIBLE)
        self.components, self.chi = components.take(plausible), chi.within(plausible)
        self.misfit = float(misfits.min())

        # Given c, the own resistances are normal about offset - c slopes, with this covariance.
        count, units = len(seen.units), seen.units
        gain = units[:, None] * self.marginal.gain[:count]
        shares = self.marginal.covariance[:count, :count]
        self.offset = gain[:, -1]
        self.slopes = np.tensordot(self.components.pieces, gain[:, :-1].T, 1)
        self.covariance = shares * np.outer(units, units)
        self.freedom = float(len(seen.frame) - (count - shares.trace()) - 1)

    @cached_property
    def guide(self) -> tuple[posterior.Mixture, Floats]:
        """The fit under Gaussian stand-ins for the priors of z and s, and their variances.

        Those (L,) ohm² are of z / area. An electrode that is clearly dirty gets a flat one.
        """
        view, slopes = self.view, self.slopes
        mean, spread = np.outer(prior.contact_moments(view.ranges), 1 / view.table.contacts.areas)
        bend = BEND * np.minimum(np.abs(self.offset), TYPICAL * np.median(np.abs(self.offset)))
        # The last stand-in is that of s = c[0]. It covers the range of s, and a drift beyond it.
        most, least = prior.conductivities(view.ranges).prod(axis=0) ** -0.5
        leeway = np.append(np.hypot(STAND_IN * spread, bend), most - least + prior.DRIFT * most)
        of_scale = np.broadcast_to(np.eye(slopes.shape[1], 1), (*slopes.shape[:2], 1))
        mixture, kept = posterior.guided_fit(
            self.chi,
            self.misfit,
            np.concatenate([slopes + self.components.spreading, of_scale], axis=2),
            np.append(self.offset - mean, prior.middle_scale(view.ranges)),
            block_diag(self.covariance, 0) + np.diag(leeway**2),
        )
        return mixture, np.where(kept[:-1], STAND_IN * spread, self.seen.units) ** 2

    def likeliest(self, count: int) -> Components:
        """Up to so many components, for a wider hypothesis to judge anew.

        They are drawn evenly by their tempered evidence. One that had a chance p < 1 of being
        drawn stands for the others too, and so its mass is divided by p.
        """
        shares = normalised(TEMPERING * self.guide[0].evidence + self.components.log_mass)[0]
        rows = np.unique(evenly_drawn(shares, count))
        drawn = self.components.take(rows)
        return replace(drawn, log_mass=drawn.log_mass - np.log(np.minimum(count * shares[rows], 1)))

    @cached_property
    def best(self) -> Named:
        """The profile (1,) at the mean of the likeliest component."""
        place = np.array([np.argmax(self.guide[0].evidence + self.components.log_mass)])
        return self._profiles(place, self.guide[0].coefficients(place))

    def _profiles(self, places: Ints, c: Floats) -> Named:
        cells = self.view.table.cells
        points, scales = cells.locate(self.components.cells[places], c[:, : cells.pieces.shape[1]])
        return prior.to_profiles(points, scales)

    @cached_property
    def _impedances(self) -> ImpedanceFactor:
        view, table = self.view, self.view.table
        local = view.process.mean_conductivity(self.best, table.contacts.spans)[0]
        covariance = self.covariance + np.diag((table.own_error / local) ** 2)
        return ImpedanceFactor(view.ranges, table.contacts.areas, covariance, self.guide[1])

    def sample(self, doubted: float, rival: float = -np.inf) -> Sample:
        """Draws from the posterior, if the file's conductivities are broken in the share `doubted`.

        Each has a profile's parameters, and further: the depth of any second `step`; z ± `blur`
        (L,) ohm m², as far as the frame tells them; the `strain`, by which its χ² exceeds the
        least; and if the view asks for bands, σ at each electrode, `local` (L,).
        """
        view, cells, contacts = self.view, self.view.table.cells, self.view.table.contacts
        volume = self.marginal.log_volume - np.log(self.seen.noise).sum()
        guess = prior.contrast_guess(cells.centres[self.components.cells], view.ranges, doubted)

        def density(places: Ints, c: Floats, spare: Floats) -> tuple[Floats, Named]:
            draws, squares = self._profiles(places, c), self.chi(places, c)
            uniform = self.components.cells[places] == len(cells.centres) - 1
            local = view.process.mean_conductivity(draws, contacts.spans)
            own = self.offset - _linear(self.slopes, places, c)
            log_prior, z, pulls = self._impedances(contacts.impedances(local, own))
            log_prior += np.log(prior.density(draws, uniform, view.ranges, doubted) + 1e-300)
            log_prior += posterior.log_place_density(c) - guess[places]

            more = {"z": z, "blur": np.broadcast_to(self._impedances.blur, z.shape)}
            more["strain"] = squares - self.misfit
            more["step"] = self.components.upper[places] + spare * view.step_error
            delta = self._delta(places, c, pulls, spare) if view.bands or self.severe else c[:, :0]
            if view.bands:
                stepped = _linear(self.components.deltas, places, c) / c[:, :1].clip(1e-30)
                more["local"] = local / factors(delta @ view.at_electrodes + stepped)
            more["depth"] = self._depths(draws, uniform, delta, spare)
            return volume + log_prior - squares / 2, draws | more

        return importance_sample(self.guide[0], self.components.log_mass + guess, density, rival)

    def _depths(self, profiles: Named, uniform: Bools, delta: Floats, spare: Floats) -> Floats:
        """The interface's depth (S,) m. With no contrast, it may as well be anywhere."""
        view, depth, (low, high) = self.view, profiles["depth"], self.view.ranges["depth"]
        if self.severe:
            sigma = view.process.mean_conductivity(profiles, view.departures.spans)
            depth = depth + view.departures.shift(profiles, sigma, delta, view.at_electrodes)
        if self.deltas is not None:
            depth = depth + SKEW * profiles["width"] * spare
        return np.where(uniform, low + (high - low) * ndtr(spare), depth)

    def _delta(self, places: Ints, c: Floats, pulls: Floats, spare: Floats) -> Floats:
        """Draws of δ (S, M). It is normal, given c and the pulls of the stand-ins for z.

        δ = at' n for the nuisances n, and `shared` is its covariance with the own resistances. One
        spare normal serves all depths, so each has its true spread, but they move together.
        """
        marginal, units = self.marginal, self.seen.units
        at = np.zeros((len(marginal.gain), len(self.view.at_electrodes)))
        if self.deltas is not None:
            at[-len(self.deltas) :] = self.deltas
        gain, shared = marginal.gain.T @ at, units[:, None] * marginal.covariance[: len(units)] @ at
        covariance = (
            at.T @ marginal.covariance @ at - shared.T @ self._impedances.precision @ shared
        )
        mean = gain[-1] - _linear(self.components.pieces, places, c) @ gain[:-1] - pulls @ shared
        return np.asarray(mean + np.outer(spare, np.sqrt(np.diag(covariance).clip(0))))


def _linear(pieces: Floats, places: Ints, c: Floats) -> Floats:
    """c (S, n) times the pieces (C, n, L) at its `places` (S,)."""
    return np.asarray((c[:, None] @ pieces[places])[:, 0])


def departed(
    view: View, components: Components, seen: Observation, profile: Named, severe: bool
) -> Hypothesis:
    """The hypothesis of a mild departure, or with a random walk a `severe` one, near a profile."""
    resistivity, kernels = view.linearised(profile)
    mild, effects = view.departures.mild(profile, resistivity), kernels @ seen.basis
    every = np.vstack([mild, view.departures.walk])
    departures = every if severe else mild
    # What the first order misses counts as further noise, unless an own resistance can take it up.
    missed = NONLINEAR * without(every @ effects, seen.nuisances[: len(seen.units)])
    louder = np.sqrt(1 + (missed**2).sum(axis=0))
    parts = seen.frame, seen.basis, np.vstack([seen.nuisances, departures @ effects])
    frame, basis, nuisances = (part / louder for part in parts)
    seen = Observation(seen.noise * louder, frame, basis, nuisances, seen.units)
    return Hypothesis(view, components, seen, departures[:, : len(resistivity)], severe)


def excess(chi_square: float, freedom: float) -> float:
    """How many standard deviations χ² lies above its mean (Wilson and Hilferty's cube root)."""
    variance = 2 / (9 * max(freedom, 1))
    return float((np.cbrt(chi_square / max(freedom, 1)) - 1 + variance) / np.sqrt(variance))
