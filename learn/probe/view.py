"""The table as one instrument sees it, and a frame in units of its noise."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Named
from . import posterior, prior
from .cells import linear_pieces
from .components import Components
from .departures import Departures, hats
from .instrument import Instrument, frame_size
from .prior import Process
from .table import ProfileTable

FLAT = 10.0  # An own resistance gets a prior this many times as wide as the voltages that hold it.
UNKNOWN = 1e12  # If no voltage holds it, the prior is this many ohms wide.
LAX = 3.0  # The quick fit's prior is for frames this many times as large, and so hardly binds.
STEP_ERROR = 0.6  # A value that is uniform within ±1 has about this standard deviation.


@dataclass(frozen=True)
class Observation:
    """A `frame` (V,), the `basis` (R, V) and the `nuisances` (Q, V), over the `noise` (V,) V.

    The first L nuisances are the own resistances, each in its `units` (L,) ohm. The others are the
    table's error modes, and any errors of the gains.
    """

    noise: Floats
    frame: Floats
    basis: Floats
    nuisances: Floats
    units: Floats


@dataclass(frozen=True)
class View:
    """`view_of` makes one. The `components` are the table's cells as they are.

    With `bands`, the posterior's draws include the conductivity at each electrode.
    """

    instrument: Instrument
    process: Process
    table: ProfileTable
    components: Components
    bands: bool

    @property
    def ranges(self) -> Named:
        return self.process.ranges

    @property
    def departures(self) -> Departures:
        assert self.table.departures, "only a view with doubt has them"
        return self.table.departures

    @cached_property
    def at_electrodes(self) -> Floats:
        """The weights (M, L) with which δ at the departures' depths gives δ at each electrode."""
        departures, depths = self.table.departures, self.table.contacts.spans.mean(axis=1)
        return hats(departures.depths, depths) if departures else np.zeros((0, len(depths)))

    @property
    def step_error(self) -> float:
        """The standard deviation, m, of a second step. It stands for those within ±1 depth."""
        departures = self.table.departures
        return STEP_ERROR * float(np.ptp(departures.spans[0])) if departures else 0.0

    @cached_property
    def resistivities(self) -> Floats:
        """(K, M) ohm m at the departures' depths, for the centre of each cell and s = 1 ohm m."""
        profiles = prior.to_profiles(self.table.cells.centres, 1.0)
        return 1 / self.process.mean_conductivity(profiles, self.departures.spans)

    def linearised(self, profile: Named) -> tuple[Floats, Floats]:
        """The resistivity (M,) ohm m of a profile (1,), and the departures' kernels (M + W, R)."""
        resistivity = 1 / self.process.mean_conductivity(profile, self.departures.spans)[0]
        return resistivity, self.departures.response(resistivity, prior.to_points(profile)[1][0])

    @cached_property
    def _voltages(self) -> tuple[Floats, Floats]:
        voltages = self.instrument.voltages
        return voltages(self.table.basis), voltages(self.table.error_modes)

    def observe(self, frame: Floats, used: Bools, worth: float = 1.0) -> Observation:
        """The `used` (V,) voltages of a frame (V,) V, whose noise is that of a mean of `worth`."""
        instrument, table, (basis, modes) = self.instrument, self.table, self._voltages
        v, own = frame[used], instrument.own_patterns[:, used]
        noise = instrument.deviation(v, table.error_rest[used], table.mesh_error, worth)
        holding = np.count_nonzero(own, axis=1)
        sizes = (own != 0) @ np.abs(v) / np.maximum(holding, 1) / instrument.current
        units = np.where(sizes > 0, FLAT * sizes, UNKNOWN)
        rows = [units[:, None] * own, frame_size(v) * modes[:, used]]
        if instrument.noise.gain:
            rows.append(instrument.gain_patterns(frame)[:, used])
        return Observation(noise, v / noise, basis[:, used] / noise, np.vstack(rows) / noise, units)

    def residuals(self, seen: Observation) -> tuple[float, Floats]:
        """`studentised_residuals` under any mixture of the table's profiles: a quick, lax fit."""
        rows = seen.basis * self.table.strengths[:, None]
        rows *= LAX * np.median(np.abs(seen.frame)) / np.median(np.abs(rows[0]) + 1e-300)
        return posterior.studentised_residuals(np.vstack([rows, seen.nuisances]), seen.frame)


def view_of(
    instrument: Instrument, process: Process, table: ProfileTable, bands: bool = False
) -> View:
    """The view of a table. One without departures cannot doubt its probe file."""
    cells, contacts, ranges = table.cells, table.contacts, process.ranges
    scale, z = prior.middle_scale(ranges), prior.contact_moments(ranges)[0]

    def spreading(points: Floats) -> Floats:
        local = process.mean_conductivity(prior.to_profiles(points, scale), contacts.spans)
        return np.asarray(contacts.own_resistances(local, z) - z / contacts.areas) / scale

    mass = prior.cell_log_mass(cells.centres, cells.widths, ranges)
    own, none = linear_pieces(spreading, cells.centres, cells.widths)[0], np.full(len(mass), np.nan)
    components = Components(np.arange(len(mass)), mass, cells.pieces, own, 0 * own, none)
    return View(
        instrument,
        process if table.departures else replace(process, doubt=0.0),
        table,
        components,
        bands,
    )
