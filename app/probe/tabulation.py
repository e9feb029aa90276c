"""The default estimator's table for a probe: the solves that it needs, and its digits."""

from dataclasses import replace

import numpy as np

from ...fem.arrays import Floats
from ...fem.cases import IMPEDANCE, central, flattened, split
from ...fem.cem import assemble
from ...fem.departures import Responses, moved_surfaces
from ...fem.fast.reduced import discretise
from ...fem.imported import Imported
from ...fem.mesh import electrode_areas
from ...fem.profile import DEPTH, WIDTH, named, packed
from ...fem.shapes import Rod, Tee
from ...learn.arrays import Named
from ...learn.probe import prior
from ...learn.probe.cells import Cells
from ...learn.probe.contacts import Contacts, fit_contacts
from ...learn.probe.departures import departure_depths, hats
from ...learn.probe.instrument import MESH_ERROR
from ...learn.probe.table import ForwardModel, ProfileTable, tabulate_profiles, with_errors
from ..runtime.workers import Workers
from .description import Probe
from .simulation import Solver, build_solver

CHECKS = 1000  # This many solved cases measure the table's errors to a few per cent.
CURVE_POINTS = 24  # An own resistance bends so gently in ln(σz) that these interpolate it.
COARSE_ELEMENTS = 10_000  # Departures are solved on level 2, unless level 1 is already this large.
REACH = 0.75  # An own resistance feels σ within this many electrode lengths of the centre.


def table_solver(probe: Probe, workers: Workers) -> Solver:
    """A solver for the table's depths and widths, the uniform tank included.

    The contrasts that doubt adds need no wider ranges, since σ is linear in σ0 and σ1.
    """
    ranges, box = prior.widened(probe.ranges), prior.table_box(probe.process, probe.tank_depth)
    ranges[DEPTH], ranges[WIDTH] = box[prior.DEPTH_AXIS], np.exp(box[prior.WIDTH_AXIS])
    ranges[IMPEDANCE] *= [0.7, 1.4]  # The contacts' curves reach a little beyond the range of σz.
    return build_solver(replace(probe.problem, uniform=True), ranges, workers)


def build_table(probe: Probe, solver: Solver, cases: Floats, resistances: Floats) -> ProfileTable:
    """Tabulate the profiles, then measure the table's error on solved cases (C, P + L)."""
    instrument, process = probe.instrument, probe.process
    # The solver's error is that of the worst voltage of the worst case. A typical one is a sixth.
    mesh_error = float(
        np.clip(np.nan_to_num(solver.error, nan=1) / 6, MESH_ERROR / 5, 3 * MESH_ERROR)
    )
    noise = np.median(instrument.deviation(instrument.voltages(resistances), mesh=mesh_error), 0)
    box = prior.table_box(process, probe.tank_depth)
    contacts = _contacts(probe, solver)
    responses = _responses(probe, solver.workers) if process.doubt else None
    table = tabulate_profiles(
        solver.forward, instrument, process, contacts, box, noise, mesh_error, responses
    )

    # The pieces are in units of the noise, so three decimals lose nothing and shorten the file.
    cells = table.cells
    cells = Cells(cells.centres.round(9), cells.widths.round(9), cells.pieces.round(3) + 0.0)
    table = replace(table, cells=cells, basis=_rounded(table.basis, 9))
    if departures := table.departures:
        table = replace(
            table, departures=replace(departures, kernels=departures.kernels.round(3) + 0.0)
        )
    profiles, impedances = split(cases, instrument.electrodes)
    table = with_errors(table, instrument, process, named(profiles), impedances, resistances)
    return replace(table, error_modes=_rounded(table.error_modes, 6))


def _contacts(probe: Probe, solver: Solver) -> Contacts:
    """From the uniform tank of 1 S/m, at every σz that can occur."""
    shape, count, ranges = probe.problem.shape, len(probe.numbers), probe.process.ranges
    sigma, (least, most) = prior.conductivities(ranges), ranges["contact_impedance"]
    lengths = np.geomspace(sigma.min() * least, sigma.max() * most * prior.SLACK, CURVE_POINTS)
    flat = flattened(central(prior.widened(probe.ranges), count)[None], count)
    ones = np.ones(len(lengths))
    uniform = named(split(flat, count)[0]) | {"sigma0": ones, "sigma1": ones}
    solved = solver.forward(uniform, np.outer(lengths, np.ones(count)))
    spans = shape.depths[:, None] + np.array([-REACH, REACH]) * shape.electrode_length
    areas = electrode_areas(shape.mesh(2, lambda _: shape.depth))
    return fit_contacts(spans, areas, lengths, solved)


def _responses(probe: Probe, workers: Workers) -> tuple[Floats, ForwardModel]:
    """The depths of the departures, and their effect on R, from a coarse mesh of each tank."""
    shape = probe.problem.shape
    depths = departure_depths(shape.depths, probe.ranges[DEPTH], shape.depth)
    step = depths[1] - depths[0]

    def spacing(d: Floats) -> Floats:
        return np.asarray(step + np.abs(d - d.clip(depths[0], depths[-1])))

    level = 1 if len(shape.mesh(1, spacing).elements) > COARSE_ELEMENTS else 2
    mesh = shape.base if isinstance(shape, Imported) else shape.mesh(level, spacing)
    grid, tanks = discretise(mesh, probe.steepness), moved_surfaces(mesh)
    if isinstance(shape, Tee | Rod):
        tanks.append(replace(shape, conducting=not shape.conducting).mesh(level, spacing))
    weights = hats(depths, (grid.slabs.edges[1:] + grid.slabs.edges[:-1]) / 2)
    respond = Responses(grid, weights, [replace(grid, network=assemble(tank)) for tank in tanks])

    def solve(profiles: Named, impedances: Floats) -> Floats:
        return np.array(list(workers.map(respond, np.hstack([packed(profiles), impedances]))))

    return depths, solve


def _rounded(values: Floats, digits: int) -> Floats:
    """To this many digits of the largest value, which keeps a model file short."""
    top = np.abs(values).max(initial=1e-300)
    return np.round(values, digits - int(np.ceil(np.log10(max(top, 1e-100))))) + 0.0
