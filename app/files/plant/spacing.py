"""What the intervals between readings say: the step and shutdowns. Times are in microseconds."""

import numpy as np

from ....learn.arrays import Floats
from ...runtime.errors import InputError
from .durations import step_text
from .stamps import SECOND

GAP_STEPS = 10  # a regular log may miss this many rows, less one, without a shutdown

_ROUND = [1, 2, 5, 10, 15, 20, 30]  # Logs usually step by so many seconds or minutes.
_ROUND_STEPS = SECOND * np.array(
    [
        *np.outer([0.001, 0.01, 0.1], [1, 2, 5]).flat,
        *np.outer([1, 60], _ROUND).flat,
        *3600 * np.array([1, 2, 3, 4, 6, 8, 12, 24, 168]),
    ]
)


def slack(step: float) -> float:
    """How far a stamp may jitter."""
    return min(step / 4, max(5 * SECOND, step / 100))


def _regular(intervals: Floats, share: float) -> float | None:
    """The usual interval, if this share of them keep to it."""
    if not len(intervals):
        return None
    usual = float(np.quantile(intervals, 0.5, method="lower"))
    near = intervals[np.abs(intervals - usual) <= slack(usual)]
    return float(near.mean()) if len(near) >= share * len(intervals) else None


def choose_step(times: Floats) -> float | None:
    """The step for a tag read at these times: its own if it has one, or else a round one."""
    if not len(intervals := np.diff(times)):
        return None
    # Logged on change, a tag skips some of its scans, and the shorter intervals show their period.
    short = intervals[intervals <= 1.5 * np.quantile(intervals, 0.25, method="lower")]
    step = _regular(intervals, 0.75) or _regular(short, 0.95)
    if step is None:
        finer = int(np.searchsorted(_ROUND_STEPS, np.median(intervals), "right"))
        return float(_ROUND_STEPS[max(finer - 1, 0)])
    # The roundest step that stays within the jitter from the first reading to the last.
    near = intervals[np.abs(intervals - step) <= slack(step)]
    count, spread = len(near), np.std(near)
    for unit in (60 * SECOND, SECOND, SECOND / 1000):
        if abs((rounded := round(step / unit) * unit) - step) <= 3 * spread / np.sqrt(count):
            return rounded
    return step


def choose_gap(times: Floats, step: float | None, settled: float | None) -> float:
    """The longest silence that is no shutdown, unless a model has `settled` it, in seconds.

    Logged on change, a plant is often quiet.
    """
    if not step or settled:
        return max((settled or 0) * SECOND, 2 * (step or np.inf))
    intervals = np.diff(times)
    if usual := _regular(intervals, 0.75) if len(intervals) else step:
        return step * GAP_STEPS * max(1, round(usual / step))
    return step * max(GAP_STEPS, round(5 * np.quantile(intervals, 0.95, method="lower") / step))


def refuse_coarser(times: Floats, step: float | None, gap: float | None) -> None:
    """A model's gap, in seconds, tells how slow its own data was: perhaps slower than its step."""
    intervals, slowest = np.diff(times), max(step or 0, (gap or 0) * SECOND / GAP_STEPS)
    usual = _regular(intervals, 0.75) if len(intervals) > 1 else None
    if step and usual and usual > slowest + slack(slowest):
        raise InputError(
            f"the rows are {step_text(round(usual / SECOND, 3))} apart, and the model's step is"
            f" {step_text(step / SECOND)}. Export finer data, or fit again with that --step."
        )
