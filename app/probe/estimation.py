"""From frames to rows of estimates, each with a status and a note."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...fem.arrays import Bools, Floats
from ...learn.arrays import Named
from ...learn.probe.belief import Belief, interval
from ...learn.probe.diagnosis import Fault, Rejected, diagnose
from ...learn.probe.view import View, view_of
from ...learn.probe.window import pooled
from ..runtime.workers import Workers, batches
from .description import Probe
from .model import Model

TASK_FRAMES = 60  # A worker gets up to this many frames; fewer would not repay starting it.
REACH_MARGIN = 0.03  # An interface this share of its range outside that range is still reported.
ONE_SIDE = 0.8  # A missing interface is placed above or below, if this share of the odds says so.
MOST_NAMED = 24  # A note names up to this many channels, so that it fits in a spreadsheet's cell.


def bounded(name: str) -> list[str]:
    """The columns of a value and of its interval."""
    return [name, f"{name}_low", f"{name}_high"]


DEPTHS, UPPERS = bounded("depth"), bounded("upper")
Answer = tuple[dict[str, float], str, str]  # These are one frame's values, status and note.


@dataclass(frozen=True)
class Estimates:
    """`values` holds a column (N,) for each name, with NaN where there is no value.

    Beside the output's columns, the posterior gives the `spread` of the depth, m, and the
    probability `hidden` that no interface lies within reach.
    """

    values: Named
    status: list[str]
    notes: list[str]

    def table(self, names: Sequence[str]) -> Floats:
        return np.column_stack([self.values[name] for name in names])


def value_names(probe: Probe) -> list[str]:
    """The columns that stand before `status` and `note`."""
    return [*DEPTHS, "width", "sigma0", "sigma1", *probe.impedance_names]


def later_names(probe: Probe, profile: bool) -> list[str]:
    """The columns that stand after them."""
    local = [name for number in probe.numbers for name in bounded(f"profile_{number}")]
    return ["misfit", *UPPERS, *local * profile]


def _blank(probe: Probe, count: int) -> Named:
    names = [*value_names(probe), *later_names(probe, True), "spread", "hidden"]
    return {name: np.full(count, np.nan) for name in names}


class Estimator:
    """Maps frames (N, V) V, with NaN for an empty cell, to their estimates.

    With a `window`, each frame is pooled with the ones before it, those of earlier calls included.
    """

    def __init__(
        self, model: Model, network_only: bool = False, window: int = 1, profile: bool = False
    ) -> None:
        probe, table = model.probe, None if network_only else model.table
        self.probe, self.networks, self.threshold = probe, model.networks, model.threshold
        self.gains = model.gains[probe.instrument.measured_at]
        self.view = table and view_of(probe.instrument, probe.process, table, profile)
        self._recent = deque[Floats](maxlen=window)

    def __call__(self, frames: Floats, workers: Workers | None = None) -> Estimates:
        readings, worths = frames[:, None] / self.gains, np.ones((len(frames), 1))
        if self._recent.maxlen != 1:
            readings, worths = map(np.array, zip(*map(self._pooled, readings[:, 0]), strict=True))
        if not self.view:  # The networks are too quick to be worth sending anywhere.
            return self._by_networks(readings[:, 0])
        task = partial(_answers, self.probe, self.view, self.threshold)
        parts = (batches(rows, TASK_FRAMES) for rows in (readings, worths))
        answers = [a for part in (workers or Workers()).map(task, *parts) for a in part]
        values = _blank(self.probe, len(answers))
        for row, (found, _, _) in enumerate(answers):
            for name, value in found.items():
                values[name][row] = value
        return Estimates(values, [a[1] for a in answers], [a[2] for a in answers])

    def _pooled(self, frame: Floats) -> tuple[Floats, Floats]:
        self._recent.append(frame)
        return pooled(np.array(self._recent), self.probe.instrument)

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
        if "upper_height" in found:
            found["upper"] = found["depth"] - found["upper_height"]
        values = _blank(probe, len(frames))
        for name, column in found.items():
            given = familiar if name in probe.impedance_names else layered
            values[name] = np.where(given & ((column > 0) | (name in DEPTHS)), column, np.nan)
        unfamiliar = "unlike the training frames: check the units, the leads and the electrodes"
        kind = np.select([layered, familiar, whole], [0, 1, 2], 3)
        status = np.array(["ok", "no_interface", "rejected", "rejected"])[kind]
        notes = np.array(["", "unknown", unfamiliar, "the networks need every voltage"], object)
        return Estimates(values, status.tolist(), notes[kind].tolist())


def _answers(
    probe: Probe, view: View, threshold: float, readings: Floats, worths: Floats
) -> list[Answer]:
    """For `pooled` frames (N, 1 or 2, V) and their worths: the mean's answer, unless it lags."""
    answers = []
    for frames, worth in zip(readings, worths, strict=True):
        best = answer(probe, view, threshold, frames[0], worth[0])
        if worth[0] > 1:
            trend = answer(probe, view, threshold, frames[1], worth[1])
            depth, (_, low, high) = best[0].get("depth", np.nan), map(trend[0].get, DEPTHS)
            if best[1] == "rejected" or (low and high and (depth < low or depth > high)):
                best = trend
        answers.append(best)
    return answers


def answer(probe: Probe, view: View, threshold: float, frame: Floats, worth: float = 1) -> Answer:
    """The posterior's answer for one frame (V,) V."""
    try:
        found = diagnose(view, frame, worth)
    except Rejected as rejection:
        return {}, "rejected", _cause(probe, rejection)
    except np.linalg.LinAlgError:  # The voltages span more decades than the arithmetic can hold.
        return {}, "rejected", _cause(probe, Rejected(Fault.NO_FIT))
    belief, sigmoid = found.belief, found.fit.sigmoid
    impedances, dirty = belief.contact_impedances(view.ranges["contact_impedance"])
    notes = _left_out(probe, found.used)
    status = "degraded" if notes else "ok"
    notes += [f"electrode {probe.numbers[k]} is dirty" for k in np.flatnonzero(dirty)]

    margin = REACH_MARGIN * np.ptp(view.ranges["depth"])
    above, below, unknown = belief.beyond(view.ranges, view.ranges["depth"] + [-margin, margin])
    hidden = above + below + unknown
    values = dict(zip(probe.impedance_names, impedances, strict=True)) | {"hidden": hidden}
    if sigmoid.freedom >= 1:
        values["misfit"] = sigmoid.misfit / sigmoid.freedom
    for number, local in zip(
        probe.numbers, np.transpose(belief.draws.get("local", [])), strict=False
    ):
        band = belief.weights @ local, *interval(local, belief.weights)
        values |= zip(bounded(f"profile_{number}"), band, strict=True)
    if hidden <= threshold:
        return values | _interfaces(probe, belief), status, "; ".join(notes)
    for side, share, liquid in ("above", above, "sigma1"), ("below", below, "sigma0"):
        if share > ONE_SIDE * hidden:
            values[liquid] = belief.weights @ belief.draws[liquid]
            return values, "no_interface", "; ".join([f"{side} reach", *notes])
    return values, "no_interface", "; ".join(["unknown", *notes])


def _interfaces(probe: Probe, belief: Belief) -> dict[str, float]:
    draws = belief.draws
    values = {name: belief.mean(draws[name]) for name in ("width", "sigma0", "sigma1")}
    values |= zip(DEPTHS, belief.summary(draws["depth"]), strict=True)
    values["spread"] = belief.mean((draws["depth"] - values["depth"]) ** 2) ** 0.5
    if upper := belief.upper():
        values |= zip(UPPERS, upper, strict=True)
    for name in values.keys() & {*DEPTHS, *UPPERS}:
        values[name] = min(max(values[name], 0), probe.tank_depth)
    return values


def _cause(probe: Probe, rejection: Rejected) -> str:
    match rejection.fault, rejection.details:
        case Fault.TOO_FEW, (given, needed):
            return f"only {given} of the {needed} voltages have a value"
        case Fault.SIGN, _:
            return "every voltage has the wrong sign: the leads are swapped"
        case Fault.SWAPPED, pair:
            first, second = (probe.numbers[int(k)] for k in pair)
            return f"the leads of electrodes {first} and {second} seem to be swapped"
        case Fault.SHIFTED, (shift,):
            how = "low" if shift > 0 else "high"
            return f"the electrodes seem to be numbered one off: each number is one too {how}"
        case Fault.REVERSED, _:
            return "the electrodes seem to be numbered in reverse"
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
