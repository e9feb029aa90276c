"""The default estimator's table of profiles, and how it is built from the forward model."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...fem import cases as case_tools
from ...fem.arrays import Floats
from ...fem.contact import Contacts, diagonal_part, fit_contacts, remove_diagonal
from ...learn.probe import prior
from ...learn.probe.cells import Cells, tabulate
from ...learn.probe.compress import leading_combinations, rounded
from ..runtime.workers import Workers
from .description import Probe
from .designs import Design
from .simulation import Solver, build_solver

CELLS = 1000
CURVATURE = 0.3  # χ²; a cell that bends less is not split
RANK = 72
ERROR_MODES = 12
MESH_ERROR = 1e-3  # of a voltage, beside what the own resistances absorb; theirs is four times it


@dataclass(frozen=True)
class ProfileTable:
    """R = s Σ_r a_r basis[r] + diag(own), where `cells` gives a (R,) and `contacts` gives own.

    cells        on the points of `learn.prior`; the last one is the uniform tank
    basis        (R, L, L) 1/m
    error_modes  (Q, L, L) and
    error_rest   (V,)  what the table misses, as a share of the frame's median voltage
    own_error    (L,) 1/m  the same for σ times the own resistances
    mesh_error   the forward model's, as a share of each voltage
    """

    cells: Cells
    basis: Floats
    contacts: Contacts
    error_modes: Floats
    error_rest: Floats
    own_error: Floats
    mesh_error: float

    @cached_property
    def strengths(self) -> Floats:
        """The typical size (R,) of each a_r."""
        return _rms(self.cells.pieces[:, 0])

    def restricted(self, design: Design, ratio: float) -> "ProfileTable":
        """The table for a subset of its electrodes, whose frames are `ratio` times smaller."""
        kept = list(design.subset)
        return ProfileTable(
            self.cells,
            design.restrict(self.basis),
            self.contacts.subset(kept),
            ratio * design.restrict(self.error_modes),
            np.full(len(design.channels), ratio * _rms(self.error_rest)),
            self.own_error[kept],
            self.mesh_error,
        )

    def total_error(self, probe: Probe) -> Floats:
        """`error_rest` (V,), with the modes counted as independent too."""
        modes = np.linalg.norm(probe.voltages(self.error_modes), axis=0)
        return np.asarray(np.hypot(self.error_rest, modes))


def table_solver(probe: Probe, workers: Workers) -> Solver:
    """A solver whose ranges hold the whole table, the uniform tank included."""
    ranges = prior.widened(probe.ranges)
    ranges[2] = prior.table_box(ranges, probe.problem.shape.depth)[1]
    ranges[4] *= [0.7, 1.4]
    return build_solver(replace(probe.problem, uniform=True), ranges, workers)


def frame_size(frames: Floats) -> Floats:
    """The median size (..., 1) V of the voltages (..., V)."""
    return np.asarray(np.median(np.abs(frames), axis=-1, keepdims=True))


def deviation(
    probe: Probe, frames: Floats, rest: Floats | float = 1e-4, mesh: float = MESH_ERROR
) -> Floats:
    """The independent error (..., V) V of each voltage: noise, the mesh's, and the table's."""
    model = (mesh * frames) ** 2 + (rest * frame_size(frames)) ** 2
    return np.sqrt(probe.noise.variance(frames) + model)


def build_table(probe: Probe, solver: Solver, cases: Floats, resistances: Floats) -> ProfileTable:
    """Tabulate the profiles, then measure the table's error on solved cases (C, 4 + L)."""
    shape, count, ranges = probe.problem.shape, len(probe.numbers), prior.widened(probe.ranges)
    middle = case_tools.central(ranges, count)
    scale = prior.middle_scale(ranges)
    mesh_error = float(
        np.clip(np.nan_to_num(solver.error, nan=1) / 6, MESH_ERROR / 5, 3 * MESH_ERROR)
    )

    # The uniform tank, at every σz that can occur.
    lengths = np.geomspace(
        ranges[:2].min() * ranges[4, 0], ranges[:2].max() * ranges[4, 1] * 1.2, 24
    )
    uniform = np.tile(middle, (len(lengths), 1))
    uniform[:, :2], uniform[:, 4:] = 1, lengths[:, None]
    contacts = fit_contacts(shape, lengths, solver.resistances(uniform))

    def own(rows: Floats) -> Floats:
        local = contacts.conductivities(rows[:, :4], probe.steepness)
        return contacts.own_resistances(local, rows[:, 4:])

    def cases_at(points: Floats) -> Floats:
        return np.hstack([prior.to_profiles(points, scale), np.tile(middle[4:], (len(points), 1))])

    def transfer_part(points: Floats) -> Floats:
        rows = cases_at(points)
        return remove_diagonal(solver.resistances(rows), own(rows)).reshape(len(rows), -1) / scale

    def voltages(flat: Floats) -> Floats:
        return probe.voltages(flat.reshape(*flat.shape[:-1], count, count)) * scale

    def misfit(bends: Floats, values: Floats, centres: Floats) -> Floats:
        frames = voltages(values) + probe.current * own(cases_at(centres)) @ probe.own_patterns
        noise = deviation(probe, frames, mesh=mesh_error)
        return np.asarray(((voltages(bends) / noise[:, None]) ** 2).sum(axis=-1))

    box = prior.table_box(ranges, shape.depth)
    depth_cells = np.clip(np.ptp(box[1]) / np.sqrt(ranges[3].prod()) * 4, 8, 60)
    counts = np.ceil([np.ptp(box[0]) / 0.7, depth_cells, np.ptp(box[2]) / 0.8]).astype(int)
    edges = [np.linspace(low, high, n + 1) for (low, high), n in zip(box, counts, strict=True)]
    cells = tabulate(transfer_part, misfit, edges, CURVATURE, CELLS)
    flat_point = np.array([[0, *box[1:].mean(axis=1)]])
    flat_piece = np.vstack([transfer_part(flat_point), np.zeros((3, count**2))])
    pieces = np.vstack([cells.pieces.reshape(-1, count**2), flat_piece])

    frames = probe.voltages(resistances)
    typical = np.median(deviation(probe, frames, mesh=mesh_error), axis=0)
    weights, combinations = leading_combinations(voltages(pieces) / typical, 1e-3, RANK)
    basis = rounded(combinations @ pieces, 9)
    cells = Cells(
        np.vstack([cells.centres, flat_point]).round(9),
        np.vstack([cells.widths, np.zeros(3)]).round(9),
        weights.reshape(-1, 4, len(basis)).round(3) + 0.0,
    )

    points, scales = prior.to_points(cases[:, :4])
    tabulated = (cells.evaluate(points) @ basis * scales[:, None]).reshape(-1, count, count)
    errors = remove_diagonal(resistances, own(cases)) - tabulated
    own_errors = diagonal_part(errors)
    local = contacts.conductivities(cases[:, :4], probe.steepness)
    errors = remove_diagonal(errors, own_errors) / frame_size(frames)[..., None]
    relative = probe.voltages(errors) * np.median(frame_size(frames)) / typical
    weights, combinations = leading_combinations(relative, 0.02, ERROR_MODES)
    modes = np.tensordot(combinations, errors, 1)
    rest = probe.voltages(errors - np.tensordot(weights, modes, 1))
    return ProfileTable(
        cells,
        basis.reshape(-1, count, count),
        contacts,
        rounded(modes * _rms(weights)[:, None, None], 6),
        np.hypot(_rms(rest), 1e-4),
        np.hypot(_rms(own_errors * local), 4 * mesh_error * contacts.curves[:, 1]),
        mesh_error,
    )


def _rms(values: Floats) -> Floats:
    return np.asarray(np.sqrt(np.mean(values**2, axis=0)))
