"""The default estimator's table of profiles, and how it is built from the forward model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..arrays import Floats, Named
from . import prior
from .cells import Cells, tabulate
from .compress import leading_combinations
from .contacts import Contacts, diagonal_part, remove_diagonal
from .departures import Departures, depth_spans, hats, spread_anchors
from .instrument import LEAST_ERROR, Instrument, frame_size
from .prior import CONTRAST_AXIS, DEPTH_AXIS, WIDTH_AXIS, Process

CELLS = 1200  # A frame's time and the model's size grow with this budget.
# A table that is still far too curved may take three times the cells, unless they would hold more
# numbers than this. That keeps the training of a probe with many electrodes within 2 GB.
MOST_NUMBERS = 26_000_000
RARE = 0.1  # A cell outside the file's ranges is seldom used, so this share of its bend counts.
CURVATURE = 0.3  # A cell that bends by a smaller χ² is linear within the noise, and is not split.
BEND = 0.01  # An own resistance may be this share away from linear within a cell.
RANK = 96  # The reference tee needs fewer basis matrices than this to reach the noise.
ERROR_MODES = 12  # Further modes of the table's error are small, and count as independent noise.

# R (C, L, L) ohm for profiles (C,) and contact impedances (C, L) ohm m².
ForwardModel = Callable[[Named, Floats], Floats]


@dataclass(frozen=True)
class ProfileTable:
    """R = s Σ_r a_r basis[r] + diag(own), where `cells` gives a (R,) and `contacts` gives own.

    cells        on the points of `prior`; the last one is the uniform tank
    basis        (R, L, L) 1/m
    error_modes  (Q, L, L) and
    error_rest   (V,)  what the table misses, as a share of the frame's median voltage
    own_error    (L,) 1/m  the same for σ times the own resistances
    mesh_error   the forward model's, as a share of each voltage
    departures   None if the probe file is taken as exact
    """

    cells: Cells
    basis: Floats
    contacts: Contacts
    error_modes: Floats
    error_rest: Floats
    own_error: Floats
    mesh_error: float
    departures: Departures | None

    @cached_property
    def strengths(self) -> Floats:
        """The typical size (R,) of each a_r."""
        sizes = _rms(self.cells.pieces[:, 0])
        if self.departures:
            sizes = np.hypot(sizes, _rms(np.linalg.norm(self.departures.kernels, axis=1)))
        return sizes

    def resistances(self, process: Process, profiles: Named, impedances: Floats) -> Floats:
        """The table as a forward model, but for a constant in each row and column of R."""
        points, scales = prior.to_points(profiles)
        transfer = np.tensordot(self.cells.evaluate(points) * scales[:, None], self.basis, 1)
        local = process.mean_conductivity(profiles, self.contacts.spans)
        return remove_diagonal(transfer, -self.contacts.own_resistances(local, impedances))

    def restricted(self, kept: list[int], voltages: int, ratio: float) -> ProfileTable:
        """The table for some electrodes, whose frames of so many `voltages` are `ratio` smaller."""
        return ProfileTable(
            self.cells,
            self.basis[:, kept][..., kept],
            self.contacts.subset(kept),
            ratio * self.error_modes[:, kept][..., kept],
            np.full(voltages, ratio * _rms(self.error_rest)),
            self.own_error[kept],
            self.mesh_error,
            self.departures,
        )

    def total_error(self, instrument: Instrument) -> Floats:
        """`error_rest` (V,), with the modes counted as independent too."""
        modes = np.linalg.norm(instrument.voltages(self.error_modes), axis=0)
        return np.asarray(np.hypot(self.error_rest, modes))


def tabulate_profiles(
    forward: ForwardModel,
    instrument: Instrument,
    process: Process,
    contacts: Contacts,
    box: Floats,
    typical: Floats,
    mesh_error: float,
    responses: tuple[Floats, ForwardModel] | None,
) -> ProfileTable:
    """The table over a `box` of points, with no errors yet. The noise is typically (V,) V.

    `responses` are the depths (M,) of the departures, and a model that gives ΔR (C, M + W, L, L).
    """
    ranges, count = process.ranges, instrument.electrodes
    scale, impedance = prior.middle_scale(ranges), np.sqrt(ranges["contact_impedance"].prod())

    def own(points: Floats) -> Floats:
        local = process.mean_conductivity(prior.to_profiles(points, scale), contacts.spans)
        return contacts.own_resistances(local, impedance)

    def parts(points: Floats) -> Floats:
        """The transfer part of R, flattened, and then the own resistances, for s = 1 ohm m."""
        whole = forward(prior.to_profiles(points, scale), np.full((len(points), count), impedance))
        transfer = remove_diagonal(whole, diagonal := own(points))
        return np.hstack([transfer.reshape(len(points), -1), diagonal]) / scale

    def voltages(flat: Floats) -> Floats:
        matrices = flat[..., : count**2].reshape(*flat.shape[:-1], count, count)
        return instrument.voltages(matrices) * scale

    def misfit(bends: Floats, values: Floats, centres: Floats) -> Floats:
        """The bends' χ²: the voltages' against the noise, the rest against the prior of z."""
        diagonal = scale * values[:, count**2 :]
        frames = voltages(values) + diagonal @ instrument.own_patterns
        noise = instrument.deviation(frames, mesh=mesh_error)
        leeway = np.hypot(prior.contact_moments(ranges)[1] / contacts.areas, BEND * diagonal)
        errors = [
            voltages(bends) / noise[:, None],
            scale * bends[..., count**2 :] / leeway[:, None],
        ]
        low, high = prior.file_box(ranges).T
        weight = np.where(((low <= centres) & (centres <= high)).all(axis=1), 1, RARE)
        return np.asarray(weight[:, None] * (np.concatenate(errors, axis=-1) ** 2).sum(axis=-1))

    most = min(3 * CELLS, MOST_NUMBERS // ((len(box) + 1) * count**2))
    cells = tabulate(parts, misfit, _first_grid(box, ranges), CURVATURE, CELLS, most)
    flat_point = box.mean(axis=1)[None]
    flat_point[:, CONTRAST_AXIS] = 0
    flat_point[:, prior.UPPER_CONTRAST_AXIS :] = 0  # A uniform tank has no upper step either.
    flat_piece = np.vstack([parts(flat_point), np.zeros((len(box), count**2 + count))])
    rows = np.vstack([*cells.pieces, flat_piece])[:, : count**2]
    centres = np.vstack([cells.centres, flat_point])
    widths = np.vstack([cells.widths, np.zeros(len(box))])
    del cells  # Its pieces are large.

    own_rows, departures = len(rows), None
    if responses:
        departures = _departures(forward, *responses, process, contacts, centres)
        rows = np.vstack([rows, *departures.kernels])
    weights, combinations = leading_combinations(voltages(rows) / typical, 1e-3, RANK)
    basis = (combinations @ rows).reshape(-1, count, count)
    if departures:
        kernels = weights[own_rows:].reshape(*departures.kernels.shape[:2], -1)
        departures = replace(departures, kernels=kernels)
    cells = Cells(centres, widths, weights[:own_rows].reshape(len(centres), len(box) + 1, -1))
    errors = basis[:0], 0 * typical, np.zeros(count)
    return ProfileTable(cells, basis, contacts, *errors, mesh_error, departures)


def _departures(
    forward: ForwardModel,
    depths: Floats,
    respond: ForwardModel,
    process: Process,
    contacts: Contacts,
    points: Floats,
) -> Departures:
    """The responses at a few of the points, as flattened matrices for s = 1 ohm m."""
    shapes = 1 / process.mean_conductivity(prior.to_profiles(points, 1.0), depth_spans(depths))
    anchors, scale = spread_anchors(shapes), prior.middle_scale(process.ranges)
    profiles = prior.to_profiles(points[anchors], scale)
    impedances = np.full(
        (len(anchors), len(contacts.areas)), process.ranges["contact_impedance"][0]
    )
    kernels = respond(profiles, impedances)
    # δ = 1 at all depths doubles the liquid's part of R. A coarse mesh misses some of that near
    # each electrode, and so it is added at that electrode's depth.
    liquid = remove_diagonal(forward(profiles, impedances), impedances / contacts.areas)
    missed = diagonal_part(liquid - kernels[:, : len(depths)].sum(axis=1))
    for place, weights in enumerate(hats(depths, contacts.spans.mean(axis=1))):
        kernels[:, place] = remove_diagonal(kernels[:, place], -missed * weights)
    return Departures(depths, shapes[anchors], kernels.reshape(*kernels.shape[:2], -1) / scale)


def _first_grid(box: Floats, ranges: Named) -> list[Floats]:
    """Cell edges at the ends of the file's ranges, and close enough that no bend hides between.

    That is four cells to a typical width in D, and a factor of about two in the logarithms.
    """
    sizes, inner = np.ptp(box, axis=1), prior.file_box(ranges)
    sizes[[CONTRAST_AXIS, WIDTH_AXIS]] = np.maximum(0.8, sizes[[CONTRAST_AXIS, WIDTH_AXIS]] / 8)
    typical = np.sqrt(ranges["width"].prod()) / 4
    sizes[DEPTH_AXIS] = np.clip(typical, sizes[DEPTH_AXIS] / 60, sizes[DEPTH_AXIS] / 8)
    grids = []
    for size, ends in zip(sizes, np.hstack([box, inner]), strict=True):
        parts = pairwise(np.unique(ends.round(9)))
        edges = [np.linspace(a, b, int(np.ceil((b - a) / size - 1e-6)) + 1) for a, b in parts]
        grids.append(np.unique(np.concatenate(edges)))
    return grids


def with_errors(
    table: ProfileTable,
    instrument: Instrument,
    process: Process,
    profiles: Named,
    impedances: Floats,
    resistances: Floats,
) -> ProfileTable:
    """The table with its errors, as measured on solved cases with these R (C, L, L) ohm."""
    frames, contacts = instrument.voltages(resistances), table.contacts
    typical = np.median(instrument.deviation(frames, mesh=table.mesh_error), axis=0)
    errors = resistances - table.resistances(process, profiles, impedances)
    own_errors = diagonal_part(errors)
    local = process.mean_conductivity(profiles, contacts.spans)
    errors = remove_diagonal(errors, own_errors) / frame_size(frames)[..., None]
    relative = instrument.voltages(errors) * np.median(frame_size(frames)) / typical
    weights, combinations = leading_combinations(relative, 0.02, ERROR_MODES)
    modes = np.tensordot(combinations, errors, 1)
    rest = instrument.voltages(errors - np.tensordot(weights, modes, 1))
    return replace(
        table,
        error_modes=modes * _rms(weights)[:, None, None],
        error_rest=np.hypot(_rms(rest), LEAST_ERROR),
        # The mesh errs most at the electrodes' edges, so four times as much in an own resistance.
        own_error=np.hypot(_rms(own_errors * local), 4 * table.mesh_error * contacts.curves[:, 1]),
    )


def _rms(values: Floats) -> Floats:
    return np.asarray(np.sqrt(np.mean(values**2, axis=0)))
