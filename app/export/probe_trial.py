"""Frames made from a probe model alone, and the export's errors on them."""

import numpy as np

from ...fem.cases import flattened, split
from ...fem.profile import DEPTH, SIGMA0, named
from ...learn.arrays import Floats
from ...learn.probe.table import ProfileTable
from ..probe.answers import DEPTHS
from ..probe.estimation import Estimator
from ..probe.model import Model
from ..probe.networks import Labelled
from ..probe.scoring import depth_rmse, estimator_rmse, summarise_networks
from ..probe.simulation import draw_cases
from ..runtime.workers import Workers
from .arithmetic import TOLERANCES
from .layout import Rehearsal
from .probe import ProbeLayout

STATUS = ("ok", "degraded", "no_interface", "rejected")
FRAMES = 1000
POSTERIOR_FRAMES = 400  # The default estimator takes a few seconds for so many.
CLOSE_CALL = 0.01
KEPT = 12  # as conformance vectors, beside the faulty ones


def try_probe(layout: ProbeLayout, rng: np.random.Generator) -> Rehearsal:
    model, probe = layout.model, layout.model.probe
    cases = draw_cases(probe, FRAMES, rng)
    frames = _tabulated(model, model.table, cases, rng) if model.table else _inverted(model, rng)
    frames *= layout.gains
    estimator = Estimator(model, network_only=True)
    python, emulated = estimator(frames).table(layout.names), layout.emulate(frames)
    depth, *ends = map(layout.names.index, DEPTHS)
    depths = np.where(np.isnan(python[:, depth]), np.nan, emulated[:, depth])
    errors = np.fmax.reduce(np.abs(emulated - python))

    uniform = probe.instrument.measure(model.uniform[None] / probe.ranges[SIGMA0].mean(), rng)
    uniform *= layout.gains
    first, holed = frames[0], np.append(np.nan, frames[0, 1:])
    faulty = [uniform, holed, 1000 * first, -first, 0 * first, rng.permutation(first)]
    kept = np.vstack([frames[:KEPT], *faulty])
    if presence := model.networks.presence:  # rounding must not decide a vector's status
        margins = np.abs(presence.predict(kept / layout.gains)[:, 0] - model.networks.threshold)
        kept = kept[~(margins < CLOSE_CALL)]
    estimates = estimator(kept)
    values = estimates.table(layout.names)
    sizes = np.nan_to_num(values).max(axis=0)
    sizes[np.isin(layout.names, [*DEPTHS, "width", "upper"])] = 1  # Lengths are judged in metres.
    truth = {
        "depth_rmse": depth_rmse(probe, depths, cases[:, DEPTH]) if model.table else np.nan,
        **(_faults(model, model.table, cases, frames, rng) if model.table else {}),
        "interval_half_width": float(np.nanmedian(np.ptp(python[:, ends], axis=1)) / 2),
        "truth": "depth_rmse is on noisy frames from the model's own table, not on measured ones"
        if model.table
        else "this model file gives no true depths, only the intervals found in training",
    }
    outputs = np.column_stack([values, [STATUS.index(status) for status in estimates.status]])
    return Rehearsal(kept, outputs, [], TOLERANCES[layout.arithmetic.name] * sizes, errors, truth)


def _faults(
    model: Model, table: ProfileTable, cases: Floats, frames: Floats, rng: np.random.Generator
) -> dict[str, float]:
    """The default estimator's error on some of the frames, and what else the networks get wrong."""
    count, gains = len(model.probe.numbers), model.gains[model.probe.instrument.measured_at]
    test = Labelled(frames, *split(cases, count))
    uniform = gains * _tabulated(model, table, flattened(cases, count), rng)
    found = summarise_networks(model, test, uniform)
    some = test.rows(slice(POSTERIOR_FRAMES))
    return {
        "default_depth_rmse": estimator_rmse(Estimator(model), some, Workers(quiet=True)),
        "interval_coverage": found["network_interval_coverage"],
        "uniform_ok": found["network_uniform_ok"],
    }


def _tabulated(
    model: Model, table: ProfileTable, cases: Floats, rng: np.random.Generator
) -> Floats:
    """Noisy frames (N, V) V of the cases (N, P + L), by the posterior's table."""
    probe = model.probe
    profiles, impedances = split(cases, len(probe.numbers))
    resistances = table.resistances(probe.process, named(profiles), impedances)
    return probe.instrument.measure(resistances, rng)


def _inverted(model: Model, rng: np.random.Generator) -> Floats:
    """Frames (N, V) V that lie along the screen's directions, with features of the usual spread."""
    screen, features = model.networks.screen, model.networks.profile[0].features
    directions, projection = screen.directions * screen.units, features.projection
    usual = np.sqrt(screen.sizes.prod()) * directions[0]
    start = projection.apply(usual)
    f = features.scaler.invert(rng.uniform(-1.5, 1.5, (FRAMES, len(start))))
    f, own = np.hsplit(f, [len(start) - features.logarithms])
    if features.polar:
        first = np.sign(start[0]) * np.sqrt((1 - (f[:, 1:] ** 2).sum(axis=1)).clip(0))
        f = np.exp(f[:, :1]) * np.column_stack([first, f[:, 1:]])
    steps = (np.hstack([f, np.exp(own)]) - start) @ np.linalg.pinv(directions @ projection.matrix)
    return np.asarray(usual + steps @ directions)
