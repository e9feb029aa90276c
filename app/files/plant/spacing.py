"""What the intervals between readings say: the step, shutdowns, and a clock that was put back.

Times are in microseconds.
"""

import numpy as np

from ....learn.arrays import Floats, Ints
from ...runtime.errors import InputError
from .durations import step_text
from .stamps import DAY, HOUR, SECOND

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
    count = np.sum(np.abs(intervals - step) <= slack(step))
    spread = np.std(intervals[np.abs(intervals - step) <= slack(step)])
    for unit in (60 * SECOND, SECOND, SECOND / 1000):
        if abs((rounded := round(step / unit) * unit) - step) <= 3 * spread / np.sqrt(count):
            return rounded
    return step


def choose_gap(times: Floats, step: float) -> float:
    """The longest silence that is no shutdown. Logged on change, a plant is often quiet."""
    intervals = np.diff(times)
    if usual := _regular(intervals, 0.75) if len(intervals) else step:
        return step * GAP_STEPS * max(1, round(usual / step))
    return step * max(GAP_STEPS, round(5 * np.quantile(intervals, 0.95, method="lower") / step))


def refuse_coarser(times: Floats, step: float, gap: float) -> None:
    """A model's gap tells how slow its own data was, which may be slower than its step."""
    intervals, slowest = np.diff(times), max(step, gap / GAP_STEPS)
    usual = _regular(intervals, 0.75) if len(intervals) > 1 else None
    if usual and usual > slowest + slack(slowest):
        raise InputError(
            f"the rows are {step_text(round(usual / SECOND, 3))} apart, and the model's step is"
            f" {step_text(step / SECOND)}. Export finer data, or fit again with that --step."
        )


def turns(times: Floats) -> Ints:
    """The rows, in the file's order, at which a local clock has just been put back an hour.

    That is early on a Sunday, to the start of the same hour. An hourly log just repeats a time.
    """
    before, after = times[:-1], times[1:]
    hourly = (before == after) & (np.diff(before, prepend=np.nan) == HOUR)
    back = (before // HOUR == after // HOUR) & (before - after >= HOUR / 2)
    night = np.isin(after % (7 * DAY) // HOUR, 3 * 24 + np.array([1, 2, 3]))  # day 0 is a Thursday
    return 1 + np.flatnonzero(night & (hourly | back))


def hours_repeated(times: Floats, hours: set[float]) -> Floats:
    """How far each local time lags a clock that was not put back in the `hours`."""
    lag = HOUR * np.searchsorted(sorted(hours), times - HOUR, "right")
    for row in turns(times):
        hour = times[row] // HOUR
        while row < len(times) and times[row] // HOUR == hour and hour * HOUR in hours:
            lag[row] = HOUR * np.searchsorted(sorted(hours), times[row], "right")
            row += 1
    return np.asarray(lag, np.float64)
