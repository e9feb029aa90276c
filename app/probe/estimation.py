"""From frames to rows of estimates, each with a status and a note."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...fem.arrays import Floats
from ...learn.arrays import Named
from ...learn.probe.view import view_of
from ...learn.probe.window import pooled
from ..runtime.errors import warn
from ..runtime.workers import Workers, batches
from .answers import DEPTHS, UPPERS, bounded, pooled_answers
from .description import Probe
from .model import Model

TASK_FRAMES = 30  # A worker gets up to this many frames; fewer would not repay starting it.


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
        if profile and not table:
            remedy = (
                "Leave out --network-only."
                if model.table
                else "This model has no table for the default estimator."
            )
            warn(f"the columns of --profile stay empty, since the networks give none. {remedy}")
        self.probe, self.networks, self.threshold = probe, model.networks, model.threshold
        self.gains = model.gains[probe.instrument.measured_at]
        self.view = view_of(probe.instrument, probe.process, table, profile) if table else None
        self._recent = deque[Floats](maxlen=window)

    def __call__(self, frames: Floats, workers: Workers | None = None) -> Estimates:
        readings, worths = frames[:, None] / self.gains, np.ones((len(frames), 1))
        if self._recent.maxlen != 1:
            readings, worths = map(np.array, zip(*map(self._pooled, readings[:, 0]), strict=True))
        if not self.view:  # The networks are too quick to be worth sending anywhere.
            return self._by_networks(readings[:, 0])
        task = partial(pooled_answers, self.probe, self.view, self.threshold)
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
        ends = networks.interval(frames, found["depth"]).clip(0, probe.tank_depth)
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
