"""The posterior of one frame, under one hypothesis on how far the tank departs from its file."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag
from scipy.special import ndtr

from ..arrays import Floats, Ints, Named
from . import posterior, prior
from .components import Components
from .compress import without
from .departures import factors
from .sampling import Sample, evenly_drawn, importance_sample, normalised
from .table import BEND
from .view import Observation, View

PLAUSIBLE = 30.0  # A component whose χ² is this far above the least has no weight to speak of.
# The Gaussian that stands in for the prior of z is this much wider, so that it covers the tail.
STAND_IN = 1.3
NONLINEAR = 0.03  # The first order misses about this share of a departure's effect on a voltage.
SKEW = 0.04  # A lopsided transition has its half-way point this share of its width off the fit's.
TEMPERING = 0.25  # A departure can make up for most of a cell's misfit, but not for its prior.
BLUR = 2.0  # An error is taken as even within this many standard deviations either way.


class Hypothesis:
    """A frame's fit to some components, with the nuisances that it is `seen` with.

    The last D of those are departures, whose δ at the M depths are the `ripples` (D, M). If they
    are `severe`, the sigmoid's own depth says little, and the profile's half-way depth is taken.

    misfit   the least χ², with the own resistances free
    freedom  its degrees of freedom: the voltages, less the own resistances that they fix, and s
    """

    def __init__(
        self,
        view: View,
        components: Components,
        seen: Observation,
        ripples: Floats | None = None,
        severe: bool = False,
    ) -> None:
        self.view, self.seen, self.ripples, self.severe = view, seen, ripples, severe
        self.marginal = posterior.integrate_nuisances(seen.basis, seen.nuisances, seen.frame)
        chi = posterior.chi_square(components.pieces, self.marginal.gram)
        misfits = posterior.fit_cells(chi).misfit
        plausible = np.flatnonzero(misfits <= misfits.min() + PLAUSIBLE)
        self.components, self.chi = components.take(plausible), chi.within(plausible)
        self.misfit = float(misfits.min())

        # Given c, the own resistances are normal about offset - c slopes, with this covariance.
        count, units = len(seen.units), seen.units
        gain, shares = (
            units[:, None] * self.marginal.gain[:count],
            self.marginal.covariance[:count, :count],
        )
        self.offset, self.slopes = gain[:, -1], self._combined(gain[:, :-1].T)
        self.covariance = shares * np.outer(units, units)
        self.freedom = float(len(seen.frame) - (count - shares.trace()) - 1)

    def _combined(self, rows: Floats) -> Floats:
        """The pieces (C, n, R) times rows (R, L)."""
        pieces = self.components.pieces
        return (pieces.reshape(-1, len(rows)) @ rows).reshape(*pieces.shape[:2], rows.shape[1])

    @cached_property
    def guide(self) -> tuple[posterior.Mixture, Floats]:
        """The fit under Gaussian stand-ins for the priors of z and s, and their variances.

        Those (L,) ohm² are of z / area. An electrode that is clearly dirty gets a flat one.
        """
        view, slopes = self.view, self.slopes
        mean, spread = np.outer(prior.contact_moments(view.ranges), 1 / view.table.contacts.areas)
        bend = BEND * np.minimum(np.abs(self.offset), 3 * np.median(np.abs(self.offset)))
        most, least = prior.conductivities(view.ranges).prod(axis=0) ** -0.5
        variances = np.append(
            (STAND_IN * spread) ** 2 + bend**2, (most - least + prior.DRIFT * most) ** 2
        )
        of_scale = np.broadcast_to(np.eye(slopes.shape[1], 1), (*slopes.shape[:2], 1))
        mixture, kept = posterior.guided_fit(
            self.chi,
            self.misfit,
            np.concatenate([slopes + self.components.spreading, of_scale], axis=2),
            np.append(self.offset - mean, prior.middle_scale(view.ranges)),
            block_diag(self.covariance, 0) + np.diag(variances),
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

    def sample(self, doubted: float, rival: float = -np.inf) -> Sample:
        """Draws from the posterior, if the file's conductivities are broken in the share `doubted`.

        Each has a profile's parameters, and further: the depth of any second `step`; z ± `blur`
        (L,) ohm m², as far as the frame tells them; the `strain`, by which its χ² exceeds the
        least; and if the view asks for bands, σ at each electrode, `local` (L,).
        """
        view, table, components = self.view, self.view.table, self.components
        ranges, contacts, areas = view.ranges, table.contacts, table.contacts.areas
        typical = view.process.mean_conductivity(self.best, contacts.spans)[0]
        stand_in, mean = self.guide[1], prior.contact_moments(ranges)[0] / areas
        precision = np.linalg.inv(
            self.covariance + np.diag((table.own_error / typical) ** 2 + stand_in)
        )
        # Each z is weighed by its own prior, while the stand-ins serve for all the others.
        variances = 1 / np.diag(precision)
        blur = BLUR * areas * np.sqrt(np.maximum(variances - stand_in, 1e-12 * variances))
        volume = (np.linalg.slogdet(precision)[1] + np.log(variances).sum()) / 2
        volume += self.marginal.log_volume - np.log(self.seen.noise).sum()
        guess = prior.contrast_guess(table.cells.centres[components.cells], ranges, doubted)
        deltas = self._deltas(precision) if view.bands or self.severe else None

        def density(places: Ints, c: Floats, spare: Floats) -> tuple[Floats, Named]:
            draws = self._profiles(places, c)
            local = view.process.mean_conductivity(draws, contacts.spans)
            errors = (
                contacts.impedances(local, self.offset - _linear(self.slopes, places, c)) / areas
                - mean
            )
            pulls = errors @ precision
            z = (mean + pulls * variances) * areas
            of_contacts = np.log(prior.contact_density(z, blur, ranges))
            of_contacts += pulls * (pulls * variances - errors) / 2
            uniform = components.cells[places] == len(table.cells.centres) - 1
            of_profile = np.log(prior.density(draws, uniform, ranges, doubted) + 1e-300)
            squares = self.chi(places, c)
            log_prior = of_profile + of_contacts.sum(axis=1) + posterior.log_place_density(c)

            delta = deltas(places, c, pulls, spare) if deltas else np.empty(0)
            if view.bands:
                stepped = _linear(components.deltas, places, c) / c[:, :1].clip(1e-30)
                draws["local"] = local / factors(delta @ view.at_electrodes + stepped)
            if self.severe:
                sigma = view.process.mean_conductivity(draws, view.departures.spans)
                draws["depth"] = draws["depth"] + view.departures.shift(
                    draws, sigma, delta, view.at_electrodes
                )
            # With no contrast, the interface may as well be anywhere.
            anywhere = ranges["depth"][0] + np.ptp(ranges["depth"]) * ndtr(spare)
            depth = draws["depth"] + SKEW * draws["width"] * spare * (self.ripples is not None)
            return volume + log_prior - guess[places] - squares / 2, draws | {
                "depth": np.where(uniform, anywhere, depth),
                "step": components.upper[places] + spare * view.step_error,
                "z": z,
                "blur": np.broadcast_to(blur, z.shape),
                "strain": squares - self.misfit,
            }

        return importance_sample(self.guide[0], components.log_mass + guess, density, rival)

    def _deltas(self, precision: Floats) -> Callable[[Ints, Floats, Floats, Floats], Floats]:
        """Draws of δ (S, M). It is normal, given c and the pulls of the stand-ins for z."""
        marginal, units = self.marginal, self.seen.units
        at = np.zeros((len(marginal.gain), len(self.view.at_electrodes)))
        if self.ripples is not None:
            at[-len(self.ripples) :] = self.ripples
        gain, shared = marginal.gain.T @ at, units[:, None] * marginal.covariance[: len(units)] @ at
        variance = np.diag(at.T @ marginal.covariance @ at - shared.T @ precision @ shared)
        slopes, spread = self._combined(gain[:-1]), np.sqrt(variance.clip(0))

        def draw(places: Ints, c: Floats, pulls: Floats, spare: Floats) -> Floats:
            return gain[-1] - _linear(slopes, places, c) - pulls @ shared + np.outer(spare, spread)

        return draw


def _linear(pieces: Floats, places: Ints, c: Floats) -> Floats:
    """c (S, n) times the pieces (C, n, L) at its `places` (S,)."""
    return np.asarray((c[:, None] @ pieces[places])[:, 0])


def departed(
    view: View,
    components: Components,
    seen: Observation,
    profile: Named,
    severe: bool,
) -> Hypothesis:
    """The hypothesis of a mild departure, or with a random walk a `severe` one, near a profile."""
    resistivity, kernels = view.linearised(profile)
    mild, effects = view.departures.mild(profile, resistivity), kernels @ seen.basis
    every = np.vstack([mild, view.departures.walk])
    # What an own resistance can take up is no error.
    own, departures = seen.nuisances[: len(seen.units)], every if severe else mild
    largest = without(every @ effects, own)
    rows, louder = departures @ effects, np.sqrt(1 + NONLINEAR**2 * (largest**2).sum(axis=0))
    frame, basis, nuisances = seen.frame, seen.basis, np.vstack([seen.nuisances, rows])
    seen = Observation(
        seen.noise * louder, frame / louder, basis / louder, nuisances / louder, seen.units
    )
    return Hypothesis(view, components, seen, departures[:, : len(resistivity)], severe)


def excess(chi_square: float, freedom: float) -> float:
    """How many standard deviations χ² lies above its mean (Wilson and Hilferty's cube root)."""
    variance = 2 / (9 * max(freedom, 1))
    return float((np.cbrt(chi_square / max(freedom, 1)) - 1 + variance) / np.sqrt(variance))
