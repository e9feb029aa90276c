"""The posterior of one frame, under one hypothesis on how far the tank departs from its file."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag
from scipy.special import ndtr

from ..arrays import Floats, Ints, Named
from . import posterior, prior
from .components import Components
from .compress import without
from .sampling import Sample, importance_sample
from .view import Observation, View

PLAUSIBLE = 30.0  # A component whose χ² is this far above the least has no weight to speak of.
# The Gaussian that stands in for the prior of z is this much wider, so that it covers the tail.
STAND_IN = 1.3
BEND = 0.03  # An own resistance is this share away from linear within a cell.
NONLINEAR = 0.03  # The first order misses about this share of a departure's effect on a voltage.
SKEW = 0.04  # A lopsided transition has its half-way point this share of its width off the fit's.
BLUR = 2.0  # An error is taken as even within this many standard deviations either way.
LEAST_FACTOR = 0.2  # A linear model could make 1 + δ negative, so it is held above this.


class Hypothesis:
    """A frame's fit to some components, with the nuisances that it is `seen` with.

    The last D of those are departures, whose δ at the electrodes are the `ripples` (D, L).

    misfit   the least χ², with the own resistances free
    freedom  its degrees of freedom: the voltages, less the own resistances that they fix, and s
    """

    def __init__(
        self, view: View, components: Components, seen: Observation, ripples: Floats
    ) -> None:
        self.view, self.seen, self.ripples = view, seen, ripples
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
        return (pieces.reshape(-1, len(rows)) @ rows).reshape(*pieces.shape[:2], -1)

    @cached_property
    def guide(self) -> tuple[posterior.Mixture, Floats]:
        """The fit under Gaussian stand-ins for the priors of z and s, and the variances of the first.

        Those are of z / area (L,) ohm². An electrode that is clearly dirty gets a flat one.
        """
        view, slopes = self.view, self.slopes
        mean, spread = np.outer(prior.contact_moments(view.ranges), 1 / view.table.contacts.areas)
        bend = BEND * np.minimum(np.abs(self.offset), 3 * np.median(np.abs(self.offset)))
        most, least = prior.conductivities(view.ranges).prod(axis=0) ** -0.5
        variances = np.append((STAND_IN * spread) ** 2 + bend**2, (most - least / 2) ** 2)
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
        """So many components, by their evidence under the stand-ins."""
        odds = self.guide[0].evidence + self.components.log_mass
        return self.components.take(np.sort(np.argsort(-odds, kind="stable")[:count]))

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
        (L,) ohm m², as far as the frame tells them; σ at each electrode, `local` (L,); and the
        `strain`, by which its χ² exceeds the least.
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
        ripple_offset, ripple_slopes, ripple_pulls, ripple_spread = self._ripples(precision)

        def density(places: Ints, c: Floats, spare: Floats) -> tuple[Floats, Named]:
            def linear(pieces: Floats) -> Floats:
                return np.asarray((c[:, None] @ pieces[places])[:, 0])

            draws = self._profiles(places, c)
            local = view.process.mean_conductivity(draws, contacts.spans)
            errors = contacts.impedances(local, self.offset - linear(self.slopes)) / areas - mean
            pulls = errors @ precision
            z = (mean + pulls * variances) * areas
            of_contacts = np.log(prior.contact_density(z, blur, ranges))
            of_contacts += pulls * (pulls * variances - errors) / 2
            uniform = components.cells[places] == len(table.cells.centres) - 1
            of_profile = np.log(prior.density(draws, uniform, ranges, doubted) + 1e-300)
            squares = self.chi(places, c)
            log_prior = of_profile + of_contacts.sum(axis=1) + posterior.log_place_density(c)

            delta = ripple_offset - linear(ripple_slopes) - pulls @ ripple_pulls
            delta += np.outer(spare, ripple_spread) + linear(components.deltas) / c[:, :1].clip(
                1e-30
            )
            # With no contrast, the interface may as well be anywhere.
            anywhere = ranges["depth"][0] + np.ptp(ranges["depth"]) * ndtr(spare)
            depth = draws["depth"] + SKEW * draws["width"] * spare * bool(len(self.ripples))
            return volume + log_prior - squares / 2, draws | {
                "depth": np.where(uniform, anywhere, depth),
                "step": components.upper[places] + spare * view.step_error,
                "z": z,
                "blur": np.broadcast_to(blur, z.shape),
                "local": local / (1 + delta).clip(LEAST_FACTOR),
                "strain": squares - self.misfit,
            }

        return importance_sample(self.guide[0], components.log_mass, density, rival)

    def _ripples(self, precision: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """δ at the electrodes is normal, given c and the pulls p of the stand-ins for z.

        Its mean is offset - c slopes - p shared. Returns those, (L,), (C, n, L) and (L, L), and
        its standard deviation (L,).
        """
        marginal, units = self.marginal, self.seen.units
        at = np.zeros((len(marginal.gain), len(units)))
        at[len(at) - len(self.ripples) :] = self.ripples
        gain, shared = marginal.gain.T @ at, units[:, None] * marginal.covariance[: len(units)] @ at
        variance = np.diag(at.T @ marginal.covariance @ at - shared.T @ precision @ shared)
        return gain[-1], self._combined(gain[:-1]), shared, np.sqrt(variance.clip(0))


def departed(
    view: View,
    components: Components,
    seen: Observation,
    profile: Named,
    kind: Callable[[float], Floats],
) -> Hypothesis:
    """The hypothesis of a `kind` of departure, linearised at a profile (1,)."""
    depth, effects = float(profile["depth"][0]), view.linearised(profile)[1] @ seen.basis
    # What an own resistance can take up is no error.
    own, departures = seen.nuisances[: len(seen.units)], kind(depth)
    largest = without(view.departures.severe(depth) @ effects, own)
    rows, louder = departures @ effects, np.sqrt(1 + NONLINEAR**2 * (largest**2).sum(axis=0))
    frame, basis, nuisances = seen.frame, seen.basis, np.vstack([seen.nuisances, rows])
    seen = Observation(
        seen.noise * louder, frame / louder, basis / louder, nuisances / louder, seen.units
    )
    return Hypothesis(view, components, seen, departures @ view.at_electrodes)


def excess(chi_square: float, freedom: float) -> float:
    """How many standard deviations χ² lies above its mean (Wilson and Hilferty's cube root)."""
    variance = 2 / (9 * max(freedom, 1))
    return float((np.cbrt(chi_square / max(freedom, 1)) - 1 + variance) / np.sqrt(variance))
