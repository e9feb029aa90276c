"""The default estimator for one frame: from the table and the prior to the posterior."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Ints, Named
from . import posterior, prior
from .belief import Belief
from .cells import linear_pieces
from .instrument import Instrument, frame_size
from .prior import Process
from .sampling import importance_sample
from .table import ProfileTable

OWN_SPREAD = 10.0  # an own resistance's Gaussian prior, over the largest voltage: nearly flat
MEASURED = 0.5  # the frame must narrow that prior this far, or the own resistance is unknown
UNMEASURED = 1e12  # ohm
BLUR = 2.0  # half the interval that a frame leaves to an own resistance, in standard deviations


@dataclass(frozen=True)
class FrameFit:
    """A frame's χ² in every cell. `unit` (ohm) turns the first L nuisances into own resistances."""

    reduced: posterior.Marginal
    chi: posterior.Quadratic
    unit: float
    misfit: float  # the least χ²
    freedom: int


class Bayes:
    """The table as one instrument sees it."""

    def __init__(self, instrument: Instrument, process: Process, table: ProfileTable) -> None:
        self.instrument, self.process, self.table = instrument, process, table
        self.ranges, self.own = process.ranges, instrument.own_patterns
        self.basis, self.modes = map(instrument.voltages, (table.basis, table.error_modes))

    @cached_property
    def log_mass(self) -> Floats:
        return prior.cell_log_mass(self.table.cells.centres, self.table.cells.widths, self.ranges)

    @cached_property
    def spreading(self) -> Floats:
        """The pieces (K, 4, L) 1/m of the own resistances less z / area, at the mean z."""
        cells, contacts = self.table.cells, self.table.contacts
        scale, z = prior.middle_scale(self.ranges), prior.contact_moments(self.ranges)[0]

        def at(points: Floats) -> Floats:
            local = self.process.mean_conductivity(prior.to_profiles(points, scale), contacts.spans)
            return np.asarray(contacts.own_resistances(local, z) - z / contacts.areas) / scale

        return linear_pieces(at, cells.centres, cells.widths)[0]

    def _whitened(self, frame: Floats, used: Bools) -> tuple[Floats, Floats, Floats, float]:
        """The basis, the nuisances and the frame, in units of the noise; and `FrameFit.unit`."""
        v = frame[used]
        noise = self.instrument.deviation(v, self.table.error_rest[used], self.table.mesh_error)
        unit = OWN_SPREAD * np.abs(v).max() / self.instrument.current
        rows = [unit * self.own[:, used], frame_size(v) * self.modes[:, used]]
        if self.instrument.noise.gain:
            rows.append(self.instrument.gain_patterns(frame)[:, used])
        return self.basis[:, used] / noise, np.vstack(rows) / noise, v / noise, unit

    def fit(self, frame: Floats, used: Bools) -> FrameFit:
        """Fit every cell to the `used` (V,) voltages of a frame (V,) V."""
        basis, nuisances, v, unit = self._whitened(frame, used)
        reduced = posterior.integrate_nuisances(basis, nuisances, v)
        chi = posterior.chi_square(self.table.cells.pieces, reduced.gram)
        free = np.count_nonzero(reduced.spread[: len(self.own)] < MEASURED)
        misfit = float(posterior.fit_cells(chi).misfit.min())
        return FrameFit(reduced, chi, unit, misfit, len(v) - int(free) - 1)

    def residuals(self, frame: Floats, used: Bools) -> tuple[float, Floats]:
        """`studentised_residuals` under any mixture of the table's profiles: a quick, lax fit."""
        basis, nuisances, v, _ = self._whitened(frame, used)
        rows = basis * self.table.strengths[:, None]
        rows *= 3 * np.median(np.abs(v)) / np.median(np.abs(rows[0]) + 1e-300)
        return posterior.studentised_residuals(np.vstack([rows, nuisances]), v)

    def belief(self, fit: FrameFit) -> Belief:
        """Draw from the mixture, and weigh each draw by the priors that are not Gaussian."""
        table, contacts, count = self.table, self.table.contacts, len(self.own)
        gain, spread = fit.unit * fit.reduced.gain[:count], fit.reduced.spread[:count]
        by_piece = table.cells.pieces @ gain[:, :-1].T  # own resistances = gain[:, -1] - c by_piece
        own_noise = np.where(spread < MEASURED, fit.unit * spread, UNMEASURED)
        last = len(self.log_mass) - 1

        def physical(cells: Ints, c: Floats) -> tuple[Named, Bools, Floats, Floats]:
            """The profiles (S,), which of them are uniform, and z with its blur (S, L)."""
            profiles = prior.to_profiles(*table.cells.locate(cells, c))
            local = self.process.mean_conductivity(profiles, contacts.spans)
            z = contacts.impedances(local, gain[:, -1] - (c[:, None] @ by_piece[cells])[:, 0])
            blur = BLUR * contacts.areas * np.sqrt(own_noise**2 + (table.own_error / local) ** 2)
            return profiles, cells == last, z, blur

        rounds = []

        def log_density(cells: Ints, c: Floats) -> Floats:
            rounds.append(physical(cells, c))
            likelihood = posterior.log_likelihood(fit.chi, cells, c)
            return likelihood + prior.log_density(*rounds[-1], self.ranges)

        errors = prior.gaussian_guide(
            by_piece + self.spreading, gain[:, -1], own_noise, contacts.areas, self.ranges
        )
        guide = posterior.guided_fit(fit.chi, fit.misfit, *errors)
        cells, c, weights = importance_sample(guide, self.log_mass, log_density)

        _, *parts = zip(*rounds, strict=True)
        uniform, z, blur = map(np.concatenate, parts)
        profiles = {k: np.concatenate([drawn[0][k] for drawn in rounds]) for k in rounds[0][0]}
        believable = prior.believable(profiles, uniform, z, blur, self.ranges)
        strain = fit.chi(cells, c)[believable].min(initial=np.inf) - fit.misfit
        return Belief(weights, profiles, uniform, weights @ z, weights @ blur, float(strain))
