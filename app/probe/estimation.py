"""From frames to rows of estimates, each with a status and a note."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...fem.arrays import Bools, Floats
from ..runtime.workers import Workers
from .bayes import Bayes
from .description import Probe
from .diagnosis import Rejected, check_belief, diagnose, touching
from .model import Model

DEPTH, LOW, HIGH, WIDTH, SIGMA0, SIGMA1, Z = range(7)  # the columns of `Estimates.values`
CASE_ORDER = [SIGMA0, SIGMA1, DEPTH, WIDTH]
TASK_FRAMES = 125
REACH_MARGIN = 0.03  # of the range of depth: an interface just outside it is still reported


@dataclass(frozen=True)
class Estimates:
    """values (N, 6 + L), NaN where the frame does not support one.

    The posterior also gives the spread (N,) m of the depth, and the probability `hidden` (N,) that
    no interface lies within reach.
    """

    values: Floats
    spread: Floats
    hidden: Floats
    status: list[str]
    notes: list[str]


def value_names(probe: Probe) -> list[str]:
    return ["depth", "depth_low", "depth_high", "width", "sigma0", "sigma1", *probe.case_names[4:]]


class Estimator:
    """Maps frames (N, V) V, with NaN for an empty cell, to their estimates."""

    def __init__(self, model: Model, network_only: bool = False) -> None:
        self.probe, self.networks, self.threshold = model.probe, model.networks, model.threshold
        self.gains = model.gains[model.probe.channels[:, 2]]
        self.bayes = Bayes(model.probe, model.table) if model.table and not network_only else None

    def __call__(self, frames: Floats) -> Estimates:
        frames = frames / self.gains
        if not self.bayes:
            return self._by_networks(frames)
        return by_posterior(self.bayes, self.threshold, frames)

    def spread_over(self, frames: Floats, workers: Workers) -> Estimates:
        if not self.bayes:  # too quick to be worth sending anywhere
            return self(frames)
        tasks = [frames[k : k + TASK_FRAMES] for k in range(0, len(frames), TASK_FRAMES)]
        parts = list(workers.map(self, tasks))
        return Estimates(
            np.vstack([part.values for part in parts]),
            np.concatenate([part.spread for part in parts]),
            np.concatenate([part.hidden for part in parts]),
            [status for part in parts for status in part.status],
            [note for part in parts for note in part.notes],
        )

    def _by_networks(self, frames: Floats) -> Estimates:
        networks, count = self.networks, len(self.probe.numbers)
        whole = np.asarray(np.isfinite(frames).all(axis=1))
        frames = np.where(whole[:, None], frames, 0)
        familiar = networks.screen.familiar(frames)
        cases = networks.predict(frames, count)
        values = np.empty((len(frames), Z + count))
        values[:, CASE_ORDER], values[:, Z:] = cases[:, :4], cases[:, 4:]
        values[:, [LOW, HIGH]] = networks.intervals.around(values[:, DEPTH])
        values[:, :WIDTH] = values[:, :WIDTH].clip(0, self.probe.document["tank"]["depth"])
        values[:, WIDTH:][values[:, WIDTH:] <= 0] = np.nan
        values[~familiar] = np.nan
        status, notes = ["ok"] * len(frames), [""] * len(frames)
        if networks.presence:
            for row in np.flatnonzero(
                familiar & (networks.presence.predict(frames)[:, 0] < networks.threshold)
            ):
                values[row, :Z], status[row], notes[row] = np.nan, "no_interface", "unknown"
        for row in np.flatnonzero(~familiar):
            status[row] = "rejected"
            notes[row] = (
                "unlike the training frames: check the units, the leads and the electrodes"
                if whole[row]
                else "the networks need every voltage"
            )
        unknown = np.full(len(frames), np.nan)
        return Estimates(values, unknown, unknown, status, notes)


def by_posterior(bayes: Bayes, threshold: float, frames: Floats) -> Estimates:
    rows = (_one_frame(bayes, threshold, frame) for frame in frames)
    values, spread, hidden, status, notes = zip(*rows, strict=True)
    return Estimates(
        np.array(values), np.array(spread), np.array(hidden), list(status), list(notes)
    )


def _one_frame(
    bayes: Bayes, threshold: float, frame: Floats
) -> tuple[Floats, float, float, str, str]:
    values = np.full(Z + len(bayes.own), np.nan)
    try:
        diagnosis = diagnose(bayes, frame)
        belief = bayes.belief(diagnosis.fit)
        check_belief(belief, bayes.ranges)
    except Rejected as cause:
        return values, np.nan, np.nan, "rejected", str(cause)
    values[Z:], dirty = belief.contact_impedances(bayes.ranges[4])
    notes = _left_out(bayes, diagnosis.used)
    status = "degraded" if notes else "ok"
    notes += [f"electrode {bayes.probe.numbers[k]} is dirty" for k in np.flatnonzero(dirty)]

    above, below, unknown = belief.beyond(bayes.ranges, REACH_MARGIN)
    hidden = above + below + unknown
    mean, spread = belief.moments()
    if hidden > threshold:
        sides = {"above reach": above, "below reach": below}
        side = next((name for name, share in sides.items() if share > 0.8 * hidden), "unknown")
        if side != "unknown":
            column = int(side == "above reach")
            values[SIGMA0 + column] = belief.weights @ belief.profiles[:, column]
        return values, np.nan, hidden, "no_interface", "; ".join([side, *notes])
    values[CASE_ORDER] = mean
    ends = belief.depth_quantiles([0.05, 0.95])
    values[[LOW, HIGH]] = min(ends[0], mean[2]), max(ends[1], mean[2])
    return values, spread, hidden, status, "; ".join(notes)


def _left_out(bayes: Bayes, used: Bools) -> list[str]:
    """Notes that name the electrodes, then any further channels, that were not used."""
    if used.all():
        return []
    probe, unnamed, notes = bayes.probe, ~used, []
    for electrode, number in enumerate(probe.numbers):
        own = touching(bayes, electrode)
        if own.any() and not used[own].any():
            notes.append(f"without electrode {number}")
            unnamed = unnamed & ~own
    if unnamed.any():
        notes.append("without " + _some([probe.channel_names[k] for k in np.flatnonzero(unnamed)]))
    return notes


def _some(names: Sequence[str]) -> str:
    return " ".join(names[:24]) + (f" and {len(names) - 24} more" if len(names) > 24 else "")
