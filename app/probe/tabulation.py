"""The default estimator's table for a probe: the solves that it needs, and its digits."""

from dataclasses import replace

import numpy as np

from ...fem.arrays import Floats
from ...fem.cases import IMPEDANCE, central, split
from ...fem.mesh import electrode_areas
from ...fem.profile import DEPTH, named
from ...learn.probe import prior
from ...learn.probe.cells import Cells
from ...learn.probe.contacts import Contacts, fit_contacts
from ...learn.probe.instrument import MESH_ERROR
from ...learn.probe.table import ProfileTable, tabulate_profiles, with_errors
from ..runtime.workers import Workers
from .description import Probe
from .simulation import Solver, build_solver

CHECKS = 1000  # This many solved cases measure the table's errors to a few per cent.
CURVE_POINTS = 24  # An own resistance bends so gently in ln(σz) that these interpolate it.
REACH = 0.75  # An own resistance feels σ within this many electrode lengths of the centre.


def table_solver(probe: Probe, workers: Workers) -> Solver:
    """A solver whose ranges hold the whole table, the uniform tank included."""
    ranges = prior.widened(probe.ranges)
    ranges[DEPTH] = prior.table_box(probe.process.ranges, probe.problem.shape.depth)[prior.DEPTH]
    ranges[IMPEDANCE] *= [0.7, 1.4]
    return build_solver(replace(probe.problem, uniform=True), ranges, workers)


def build_table(probe: Probe, solver: Solver, cases: Floats, resistances: Floats) -> ProfileTable:
    """Tabulate the profiles, then measure the table's error on solved cases (C, P + L)."""
    instrument, process = probe.instrument, probe.process
    # The solver's error is that of the worst voltage of the worst case. A typical one is a sixth.
    mesh_error = float(
        np.clip(np.nan_to_num(solver.error, nan=1) / 6, MESH_ERROR / 5, 3 * MESH_ERROR)
    )
    noise = np.median(instrument.deviation(instrument.voltages(resistances), mesh=mesh_error), 0)
    box = prior.table_box(process.ranges, probe.problem.shape.depth)
    contacts = _contacts(probe, solver)
    table = tabulate_profiles(solver.forward, instrument, process, contacts, box, noise, mesh_error)

    # The pieces are in units of the noise, so three decimals lose nothing and shorten the file.
    cells = table.cells
    cells = Cells(cells.centres.round(9), cells.widths.round(9), cells.pieces.round(3) + 0.0)
    table = replace(table, cells=cells, basis=_rounded(table.basis, 9))
    profiles, impedances = split(cases, instrument.electrodes)
    table = with_errors(table, instrument, process, named(profiles), impedances, resistances)
    return replace(table, error_modes=_rounded(table.error_modes, 6))


def _contacts(probe: Probe, solver: Solver) -> Contacts:
    """From the uniform tank of 1 S/m, at every σz that can occur."""
    shape, count, ranges = probe.problem.shape, len(probe.numbers), probe.process.ranges
    sigma, (least, most) = prior.conductivities(ranges), ranges["contact_impedance"]
    lengths = np.geomspace(sigma.min() * least, sigma.max() * most * prior.SLACK, CURVE_POINTS)
    middle, ones = (
        split(central(prior.widened(probe.ranges), count), count)[0],
        np.ones(len(lengths)),
    )
    uniform = named(middle) | {"sigma0": ones, "sigma1": ones}
    solved = solver.forward(uniform, np.outer(lengths, np.ones(count)))
    spans = shape.depths[:, None] + np.array([-REACH, REACH]) * shape.electrode_length
    areas = electrode_areas(shape.mesh(2, lambda _: shape.depth))
    return fit_contacts(spans, areas, lengths, solved)


def _rounded(values: Floats, digits: int) -> Floats:
    """To this many digits of the largest value, which keeps a model file short."""
    top = np.abs(values).max(initial=1e-300)
    return np.round(values, digits - int(np.ceil(np.log10(max(top, 1e-100))))) + 0.0
