"""The posterior's answer for a frame: its values, its status, and a note in plain words."""

import numpy as np

from ...fem.arrays import Bools, Floats
from ...learn.probe.belief import Belief, interval
from ...learn.probe.diagnosis import Fault, Rejected, diagnose
from ...learn.probe.view import View
from .description import Probe

REACH_MARGIN = 0.03  # An interface this share of its range outside that range is still reported.
ONE_SIDE = 0.8  # A missing interface is placed above or below, if this share of the odds says so.
# A depth is not given if its spread is this many times that of a blind guess along the probe. The
# interface then lies near one end or the other, and the mean between them is sure to be wrong.
TORN = 1.2
MOST_NAMED = 24  # A note names up to this many channels, so that it fits in a spreadsheet's cell.


def bounded(name: str) -> list[str]:
    """The columns of a value and of its interval."""
    return [name, f"{name}_low", f"{name}_high"]


DEPTHS, UPPERS = bounded("depth"), bounded("upper")
Answer = tuple[dict[str, float], str, str]


def pooled_answers(
    probe: Probe, view: View, threshold: float, readings: Floats, worths: Floats
) -> list[Answer]:
    """For `pooled` frames (N, 1 or 2, V) and their worths: the mean's answer, unless it lags."""
    answers = []
    for frames, worth in zip(readings, worths, strict=True):
        best = answer(probe, view, threshold, frames[0], worth[0])
        if worth[0] > 1:
            trend = answer(probe, view, threshold, frames[1], worth[1])
            low, high = (trend[0].get(name, np.nan) for name in DEPTHS[1:])
            depth = best[0].get("depth", np.nan)
            if best[1] == "rejected" or depth < low or depth > high:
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
        interfaces = _interfaces(probe, belief)
        blind = np.ptp(np.append(view.ranges["depth"], view.table.contacts.spans)) / np.sqrt(12)
        if interfaces["spread"] < TORN * blind:
            return values | interfaces, status, "; ".join(notes)
    for side, share, liquid in ("above", above, "sigma1"), ("below", below, "sigma0"):
        if hidden > threshold and share > ONE_SIDE * hidden:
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
