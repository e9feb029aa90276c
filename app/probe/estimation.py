"""From frames to rows of estimates, each with a status and a note."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...fem.arrays import Bools, Floats
from ...learn.arrays import Named
from ...learn.probe.bayes import Bayes
from ...learn.probe.diagnosis import Fault, Rejected, check_belief, diagnose
from ..runtime.workers import Workers, batches
from .description import Probe
from .model import Model

TASK_FRAMES = 125  # A worker gets up to this many frames; fewer would not repay starting it.
REACH_MARGIN = 0.03  # An interface this share of its range outside that range is still reported.
DEPTHS = ("depth", "depth_low", "depth_high")
MOST_NAMED = 24  # A note names up to this many channels, so that it fits in a spreadsheet's cell.


@dataclass(frozen=True)
class Estimates:
    """`values` holds a column (N,) for each of `value_names`, with NaN where there is no value.

    The posterior also gives the `spread` of the depth, m, and the probability `hidden` that no
    interface lies within reach.
    """

    values: Named
    status: list[str]
    notes: list[str]

    def table(self, names: Sequence[str]) -> Floats:
        return np.column_stack([self.values[name] for name in names])


def value_names(probe: Probe) -> list[str]:
    return [*DEPTHS, "width", "sigma0", "sigma1", *probe.impedance_names]


def _blank(probe: Probe, count: int) -> Named:
    return {name: np.full(count, np.nan) for name in [*value_names(probe), "spread", "hidden"]}


class Estimator:
    """Maps frames (N, V) V, with NaN for an empty cell, to their estimates."""

    def __init__(self, model: Model, network_only: bool = False) -> None:
        probe, table = model.probe, None if network_only else model.table
        self.probe, self.networks, self.threshold = probe, model.networks, model.threshold
        self.gains = model.gains[probe.instrument.measured_at]
        self.bayes = table and Bayes(probe.instrument, probe.process, table)

    def __call__(self, frames: Floats) -> Estimates:
        frames = frames / self.gains
        if not self.bayes:
            return self._by_networks(frames)
        return by_posterior(self.probe, self.bayes, self.threshold, frames)

    def spread_over(self, frames: Floats, workers: Workers) -> Estimates:
        if not self.bayes:  # The networks are too quick to be worth sending anywhere.
            return self(frames)
        parts = list(workers.map(self, batches(frames, TASK_FRAMES)))
        return Estimates(
            {name: np.concatenate([p.values[name] for p in parts]) for name in parts[0].values},
            [status for part in parts for status in part.status],
            [note for part in parts for note in part.notes],
        )

    def _by_networks(self, frames: Floats) -> Estimates:
        probe, networks = self.probe, self.networks
        whole = np.asarray(np.isfinite(frames).all(axis=1))
        frames = np.where(whole[:, None], frames, 0)
        familiar = networks.screen.familiar(frames)
        layered = familiar.copy()
        if networks.presence:
            layered &= networks.presence.predict(frames)[:, 0] >= networks.threshold

        found = dict(zip(probe.case_names, networks.predict(probe, frames).T, strict=True))
        ends = networks.intervals.around(found["depth"]).clip(0, probe.tank_depth)
        found["depth_low"], found["depth_high"] = ends.T
        values = _blank(probe, len(frames))
        for name, column in found.items():
            given = familiar if name in probe.impedance_names else layered
            values[name] = np.where(given & ((column > 0) | (name in DEPTHS)), column, np.nan)
        unfamiliar = "unlike the training frames: check the units, the leads and the electrodes"
        kind = np.select([layered, familiar, whole], [0, 1, 2], 3)
        status = np.array(["ok", "no_interface", "rejected", "rejected"])[kind]
        notes = np.array(["", "unknown", unfamiliar, "the networks need every voltage"], object)
        return Estimates(values, status.tolist(), notes[kind].tolist())


def by_posterior(probe: Probe, bayes: Bayes, threshold: float, frames: Floats) -> Estimates:
    estimates = Estimates(_blank(probe, len(frames)), [], [])
    for row, frame in enumerate(frames):
        found, status, note = _one_frame(probe, bayes, threshold, frame)
        for name, value in found.items():
            estimates.values[name][row] = value
        estimates.status.append(status)
        estimates.notes.append(note)
    return estimates


def _one_frame(
    probe: Probe, bayes: Bayes, threshold: float, frame: Floats
) -> tuple[dict[str, float], str, str]:
    try:
        diagnosis = diagnose(bayes, frame)
        belief = bayes.belief(diagnosis.fit)
        check_belief(belief, bayes.ranges)
    except Rejected as rejection:
        return {}, "rejected", _cause(probe, rejection)
    impedances, dirty = belief.contact_impedances(bayes.ranges["contact_impedance"])
    notes = _left_out(probe, diagnosis.used)
    status = "degraded" if notes else "ok"
    notes += [f"electrode {probe.numbers[k]} is dirty" for k in np.flatnonzero(dirty)]

    above, below, unknown = belief.beyond(bayes.ranges, REACH_MARGIN)
    hidden = above + below + unknown
    values = dict(zip(probe.impedance_names, impedances, strict=True)) | {"hidden": hidden}
    if hidden > threshold:
        for side, share, liquid in ("above", above, "sigma1"), ("below", below, "sigma0"):
            if share > 0.8 * hidden:
                values[liquid] = belief.weights @ belief.profiles[liquid]
                return values, "no_interface", "; ".join([f"{side} reach", *notes])
        return values, "no_interface", "; ".join(["unknown", *notes])
    mean, values["spread"] = belief.moments()
    low, high = belief.depth_quantiles([0.05, 0.95])
    values |= mean | {"depth_low": min(low, mean["depth"]), "depth_high": max(high, mean["depth"])}
    return values, status, "; ".join(notes)


def _cause(probe: Probe, rejection: Rejected) -> str:
    match rejection.fault, rejection.details:
        case Fault.TOO_FEW, (given, needed):
            return f"only {given} of the {needed} voltages have a value"
        case Fault.SIGN, _:
            return "every voltage has the wrong sign: the leads are swapped"
        case Fault.SWAPPED, pair:
            first, second = (probe.numbers[int(k)] for k in pair)
            return f"the leads of electrodes {first} and {second} seem to be swapped"
        case Fault.UNIT, (factor,):
            how = f"{max(factor, 1 / factor):.0f} times too {'large' if factor > 1 else 'small'}"
            remedy = "check the unit (millivolts for volts?) and the current"
            return f"the voltages are about {how}: {remedy}"
        case Fault.OUT_OF_RANGE, _:
            return (
                "it fits only conductivities outside the probe file's ranges, or impossible contact"
                " impedances: the frame may be from the wrong probe, or the process has changed"
            )
    return (
        "no profile fits: the frame may be from the wrong probe or have swapped leads,"
        " or the instrument needs calibrate or is noisier than the probe file says"
    )


def _left_out(probe: Probe, used: Bools) -> list[str]:
    """Notes that name the electrodes, then any further channels, that were not used."""
    if used.all():
        return []
    unnamed, notes = ~used, []
    for electrode, number in enumerate(probe.numbers):
        own = probe.instrument.touching(electrode)
        if own.any() and not used[own].any():
            notes.append(f"without electrode {number}")
            unnamed = unnamed & ~own
    if names := [probe.channel_names[k] for k in np.flatnonzero(unnamed)]:
        more = f" and {len(names) - MOST_NAMED} more" if names[MOST_NAMED:] else ""
        notes.append(f"without {' '.join(names[:MOST_NAMED])}{more}")
    return notes
