"""Which voltages of a frame can be believed, and what is wrong with the rest."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import combinations

import numpy as np

from ..arrays import Bools, Floats, Ints
from .bayes import FrameFit
from .belief import Belief
from .hypothesis import excess
from .instrument import LEAST_SHARE
from .prior import conductivities, middle_scale, near_ranges
from .view import View

# Among a few hundred voltages, noise alone passes either of these in under one frame in 10,000.
SPIKE = 5.5  # A voltage this many standard deviations from what the others predict is a spike.
MISFIT = 5.0  # A χ² this many standard deviations above its mean is no fit.
# A mean conductivity this factor beyond all of the ranges means a wrong unit or current. That also
# scales the contact impedances out of their range, which would bend a small probe's profile.
FOREIGN_SCALE = 2.0
STRAIN = 14.0  # The truth raises the least χ² by more than this in under 1 % of frames.
# Another wiring is blamed if its log evidence is greater by this much. With sound leads, that
# happens to at most the share exp(-MISWIRED) of the frames, and only where the contrast is faint.
MISWIRED = 4.0


class Fault(Enum):
    TOO_FEW = auto()  # The details are the numbers of voltages that have a value, and of all.
    SIGN = auto()
    SWAPPED = auto()  # The details are the two electrodes.
    SHIFTED = auto()  # The detail is how far the true place of each electrode is from its number.
    REVERSED = auto()
    UNIT = auto()  # The detail is the factor by which the voltages are too large.
    OUT_OF_RANGE = auto()
    NO_FIT = auto()


class Rejected(Exception):
    """No profile explains the frame. The `fault` is the likely cause."""

    def __init__(self, fault: Fault, *details: float) -> None:
        self.fault, self.details = fault, details


Wiring = tuple[View, Rejected]  # The view is through wrong leads, and the rejection names them.


@dataclass(frozen=True)
class Diagnosis:
    """A fit to the voltages that are `used` (V,), and what it says."""

    fit: FrameFit
    used: Bools
    belief: Belief


def diagnose(view: View, frame: Floats, worth: float = 1.0) -> Diagnosis:
    """The fit that leaves out the least, for a frame (V,) V in which NaN is an empty cell."""
    present = np.isfinite(frame)
    live = np.abs(frame) > 1e-15  # This is false for NaN too.
    if not _enough(live):
        raise Rejected(Fault.TOO_FEW, int(live.sum()), len(frame))
    found = _explain(view, frame, present, worth)
    if not found and (present != live).any():
        found = _explain(view, frame, live, worth)
    if found:  # In a wrong unit no wiring is likely, and comparing them would mislead.
        _check_unit(view, found)
    if not found or found.belief.departed > 0.5 or (found.used != present).any():
        _check_wiring(_renumberings(view), frame, live, worth, found)
    if not found and _explain(view, -frame, live, worth):
        raise Rejected(Fault.SIGN)
    if not found or found.fit.widest is not found.fit.sigmoid:
        suspects = _suspects(view, frame, live, worth)
        _check_wiring(_swaps(view, frame, live, worth, suspects), frame, live, worth, found)
        found = found or _without_one(view, frame, live, worth, suspects[:2])
    _check_values(view, found)
    return found


def _explain(view: View, frame: Floats, used: Bools, worth: float) -> Diagnosis | None:
    """A good fit to the used voltages less a few spikes, if there is one."""
    used = used.copy()
    for _ in range(2 + len(frame) // 100):
        if not _enough(used):
            return None
        seen = view.observe(frame, used, worth)
        errors = np.abs(view.residuals(seen)[1])
        if errors.max() < SPIKE:
            fit = FrameFit(view, seen)
            good = excess(fit.widest.misfit, fit.widest.freedom) < MISFIT
            return Diagnosis(fit, used, fit.belief()) if good else None
        used[np.flatnonzero(used)[errors.argmax()]] = False
    return None


def _check_wiring(
    wirings: list[Wiring], frame: Floats, used: Bools, worth: float, found: Diagnosis | None
) -> None:
    """A miswired probe can look much like a strange tank, so the two must be compared."""
    for other, rejection in wirings:
        if rival := _explain(other, frame, used, worth):
            if not found or rival.used.sum() > found.used.sum():
                raise rejection
            same = rival.used.sum() == found.used.sum()
            if same and rival.belief.log_evidence > found.belief.log_evidence + MISWIRED:
                raise rejection


def _without_one(
    view: View, frame: Floats, used: Bools, worth: float, suspects: list[int]
) -> Diagnosis:
    for electrode in suspects:
        if found := _explain(view, frame, used & ~view.instrument.touching(electrode), worth):
            _check_unit(view, found)
            return found
    raise Rejected(Fault.NO_FIT)


def _check_unit(view: View, found: Diagnosis) -> None:
    """A wrong unit fits perfectly, but with conductivities far from any that the process has."""
    belief, usual, draws = found.belief, conductivities(view.ranges), found.belief.draws
    level = np.exp(np.log(conductivities(draws)).mean(axis=0) @ belief.weights)
    if not usual.min() / FOREIGN_SCALE < level < usual.max() * FOREIGN_SCALE:
        raise Rejected(Fault.UNIT, 1 / (middle_scale(view.ranges) * level))


def _check_values(view: View, found: Diagnosis) -> None:
    """Another probe's frame can fit too, but with values that this one cannot have."""
    belief, draws = found.belief, found.belief.draws
    possible = (draws["z"] > -2 * draws["blur"]).all(axis=1)
    if not view.process.doubt:
        possible &= near_ranges(draws, view.ranges) | belief.uniform
    if draws["strain"][possible].min(initial=np.inf) > STRAIN:
        raise Rejected(Fault.OUT_OF_RANGE)


def _enough(used: Bools) -> bool:
    return bool(used.mean() >= LEAST_SHARE)


def _misfit(view: View, frame: Floats, used: Bools, worth: float) -> tuple[float, float]:
    """A key that sorts explanations: the `excess` of the lax fit, and then that of the sigmoid.

    The lax fit is quick, but it passes small faults, such as a swap of the last two rings. So all
    that it passes count as equal, and only for those is the sigmoid fitted.
    """
    seen = view.observe(frame, used, worth)
    if (lax := excess(view.residuals(seen)[0], int(used.sum()))) > MISFIT:
        return lax, np.inf
    sigmoid = FrameFit(view, seen).sigmoid
    return MISFIT, excess(sigmoid.misfit, sigmoid.freedom)


def _rewired(view: View, channels: Ints) -> View:
    return replace(view, instrument=replace(view.instrument, channels=channels))


def _renumberings(view: View) -> list[Wiring]:
    """The probe numbered one off or in reverse, in a tank that is as its file says."""
    places, channels = np.arange(view.instrument.electrodes), view.instrument.channels
    exact = replace(view, process=replace(view.process, doubt=0.0))
    return [
        (_rewired(exact, np.roll(places, -1)[channels]), Rejected(Fault.SHIFTED, 1)),
        (_rewired(exact, np.roll(places, 1)[channels]), Rejected(Fault.SHIFTED, -1)),
        (_rewired(exact, places[::-1][channels]), Rejected(Fault.REVERSED)),
    ]


def _suspects(view: View, frame: Floats, used: Bools, worth: float) -> list[int]:
    """The three electrodes without which the frame fits best. Two may only flank a swapped one."""
    scores = {}
    for electrode in range(view.instrument.electrodes):
        rest = used & ~view.instrument.touching(electrode)
        if rest.any() and (rest != used).any():
            scores[electrode] = _misfit(view, frame, rest, worth)
    return sorted(scores, key=scores.__getitem__)[:3]


def _swaps(
    view: View, frame: Floats, used: Bools, worth: float, suspects: list[int]
) -> list[Wiring]:
    """The two swaps of a suspect's lead that most improve the fit: whole, or for measuring only."""
    options, channels, count = [], view.instrument.channels, view.instrument.electrodes
    as_wired = _misfit(view, frame, used, worth)
    for a, b in combinations(range(count), 2):
        order = np.arange(count)
        order[[a, b]] = b, a
        measuring = np.hstack([channels[:, :2], order[channels[:, 2:]]])
        for wiring in (order[channels], measuring) if a in suspects or b in suspects else ():
            rewired = _rewired(view, wiring)
            if (misfit := _misfit(rewired, frame, used, worth)) < as_wired:
                options.append((misfit, (rewired, Rejected(Fault.SWAPPED, a, b))))
    return [wiring for _, wiring in sorted(options, key=lambda option: option[0])[:2]]
