"""The default estimator for one frame: wires the table, the posterior and the prior together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...fem.arrays import Bools, Floats, Ints
from ...fem.patterns import own_patterns, transfer
from ...learn import posterior, prior
from ...learn.belief import Belief
from .description import Probe
from .table import Table, deviation, frame_size

OWN_SPREAD = 10.0  # an own resistance's Gaussian prior, over the largest voltage: nearly flat
BLUR = 2.0  # half the interval that a frame leaves to an own resistance, in standard deviations


@dataclass(frozen=True)
class Fit:
    """A frame's mixture. `unit` (ohm) turns the first L nuisances into own resistances."""

    reduced: posterior.Reduced
    mixture: posterior.Mixture
    unit: float
    freedom: int  # of its χ²


class Bayes:
    """The table as one instrument sees it. `channels` can describe another wiring."""

    def __init__(self, probe: Probe, table: Table, channels: Ints | None = None) -> None:
        self.probe, self.table, self.ranges = probe, table, prior.widened(probe.ranges)
        channels = probe.channels if channels is None else channels
        self.basis = probe.current * transfer(table.basis, channels)
        self.own = probe.current * own_patterns(channels, len(probe.numbers))
        self.modes = probe.current * transfer(table.error_modes, channels)
        self.measured_at = np.eye(len(self.own))[:, channels[:, 2]]

    @cached_property
    def log_mass(self) -> Floats:
        return prior.cell_log_mass(self.table.cells.centres, self.table.cells.widths, self.ranges)

    def _whitened(self, frame: Floats, used: Bools) -> tuple[Floats, Floats, Floats, float]:
        """The basis, the nuisances and the frame, in units of the noise; and `Fit.unit`."""
        v = frame[used]
        noise = deviation(self.probe, v, self.table.error_rest[used])
        unit = OWN_SPREAD * np.abs(v).max() / self.probe.current
        rows = [unit * self.own[:, used], frame_size(v) * self.modes[:, used]]
        if self.probe.noise.gain:
            rows.append(self.probe.noise.gain * self.measured_at[:, used] * v)
        return self.basis[:, used] / noise, np.vstack(rows) / noise, v / noise, unit

    def fit(self, frame: Floats, used: Bools) -> Fit:
        """Fit every cell to the `used` (V,) voltages of a frame (V,) V."""
        basis, nuisances, v, unit = self._whitened(frame, used)
        reduced = posterior.integrate_nuisances(basis, nuisances, v)
        mixture = posterior.fit_cells(
            self.table.cells.pieces, reduced.gram, *prior.usual_scale(self.ranges)
        )
        free = np.count_nonzero(reduced.spread[: len(self.own)] < 0.5)
        return Fit(reduced, mixture, unit, len(v) - int(free) - 1)

    def residuals(self, frame: Floats, used: Bools) -> tuple[float, Floats]:
        """`studentised_residuals` under any mixture of the table's profiles: a quick, lax fit."""
        basis, nuisances, v, _ = self._whitened(frame, used)
        rows = basis * self.table.strengths[:, None]
        rows *= 3 * np.median(np.abs(v)) / np.median(np.abs(rows[0]) + 1e-300)
        return posterior.studentised_residuals(np.vstack([rows, nuisances]), v)

    def belief(self, fit: Fit) -> Belief:
        """Draw from the mixture, and weigh each draw by the priors that are not Gaussian."""
        table, contacts, count = self.table, self.table.contacts, len(self.own)
        gain = fit.unit * fit.reduced.gain[:count]
        by_piece = table.cells.pieces @ gain[:, :-1].T
        last = len(self.log_mass) - 1

        def physical(cells: Ints, c: Floats) -> tuple[Floats, Floats, Floats]:
            """The profiles (S, 4), and σ (S, L) and the own resistance (S, L) of each electrode."""
            profiles = prior.to_profiles(*table.cells.locate(cells, c))
            own = gain[:, -1] - (c[:, None] @ by_piece[cells])[:, 0]
            return profiles, contacts.conductivities(profiles, self.probe.steepness), own

        best = np.array([fit.mixture.evidence.argmax()])
        usual = physical(best, fit.mixture.coefficients(best))[1]
        blur = BLUR * np.hypot(fit.unit * fit.reduced.spread[:count], table.own_error / usual[0])
        ends = contacts.own_resistances(usual.repeat(2, 0), self.ranges[4, :, None])
        z_blur = blur * np.ptp(self.ranges[4]) / (ends[1] - ends[0])

        def log_prior(cells: Ints, c: Floats) -> Floats:
            profiles, local, own = physical(cells, c)
            z = contacts.impedances(local, own)
            return prior.log_density(profiles, cells == last, z, z_blur, self.ranges)

        cells, c, weights, unbiased = posterior.importance_sample(
            fit.mixture, self.log_mass, log_prior
        )
        profiles, local, own = physical(cells, c)
        z = contacts.impedances(local, own)
        credit = unbiased @ prior.believable(profiles, cells == last, z, z_blur, self.ranges)
        return Belief(weights, profiles, cells == last, weights @ z, z_blur, float(credit))
