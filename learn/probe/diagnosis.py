"""Which voltages of a frame can be believed, and what is wrong with the rest."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from ..arrays import Bools, Floats, Named
from .bayes import Bayes, FrameFit
from .belief import Belief
from .instrument import LEAST_SHARE
from .prior import conductivities, middle_scale

# Among a few hundred voltages, noise alone passes either of these in under one frame in 10,000.
SPIKE = 5.5  # A voltage this many standard deviations from what the others predict is a spike.
MISFIT = 5.0  # A χ² this many standard deviations above its mean is no fit.
FOREIGN_SCALE = 8.0  # Conductivities this factor outside their ranges mean a wrong unit.
STRAIN = 14.0  # The truth has a larger `Belief.strain` in under 1 % of frames.


class Fault(Enum):
    TOO_FEW = auto()  # The details are the numbers of voltages that have a value, and of all.
    SIGN = auto()
    SWAPPED = auto()  # The details are the two electrodes.
    UNIT = auto()  # The detail is the factor by which the voltages are too large.
    OUT_OF_RANGE = auto()
    NO_FIT = auto()


class Rejected(Exception):
    """No profile explains the frame. The `fault` is the likely cause."""

    def __init__(self, fault: Fault, *details: float) -> None:
        self.fault, self.details = fault, details


@dataclass(frozen=True)
class Diagnosis:
    """A fit to the voltages that are `used` (V,)."""

    fit: FrameFit
    used: Bools


def diagnose(bayes: Bayes, frame: Floats) -> Diagnosis:
    """The fit that leaves out the least, for a frame (V,) V in which NaN is an empty cell."""
    present = np.isfinite(frame)
    live = np.abs(frame) > 1e-15  # false for NaN too
    if not _enough(live):
        raise Rejected(Fault.TOO_FEW, live.sum(), len(frame))
    for used in [present] if (present == live).all() else [present, live]:
        if found := _explain(bayes, frame, used):
            return found
    if _explain(bayes, -frame, live):
        raise Rejected(Fault.SIGN)

    suspects = _suspects(bayes, frame, live)[:2]
    for a, b, rewired in _rewirings(bayes, frame, live, suspects):
        if _explain(rewired, frame, live):
            raise Rejected(Fault.SWAPPED, *sorted((a, b)))
    for electrode in suspects:
        if found := _explain(bayes, frame, live & ~bayes.instrument.touching(electrode)):
            return found
    raise Rejected(Fault.NO_FIT)


def check_belief(belief: Belief, ranges: Named) -> None:
    """A wrong unit or probe can fit perfectly, but with values that the process cannot have."""
    level = np.exp(np.log(conductivities(belief.profiles)).mean(axis=0) @ belief.weights)
    usual = conductivities(ranges)
    if not usual.min() / FOREIGN_SCALE < level < usual.max() * FOREIGN_SCALE:
        raise Rejected(Fault.UNIT, 1 / (middle_scale(ranges) * level))
    if belief.strain > STRAIN:
        raise Rejected(Fault.OUT_OF_RANGE)


def _enough(used: Bools) -> bool:
    return bool(used.mean() >= LEAST_SHARE)


def _excess(chi_square: float, freedom: int) -> float:
    """How many standard deviations χ² lies above its mean (Wilson and Hilferty's cube root)."""
    variance = 2 / (9 * max(freedom, 1))
    return float((np.cbrt(chi_square / max(freedom, 1)) - 1 + variance) / np.sqrt(variance))


def _explain(bayes: Bayes, frame: Floats, used: Bools) -> Diagnosis | None:
    """A good fit to the used voltages less a few spikes, if there is one."""
    used = used.copy()
    for _ in range(2 + len(frame) // 100):
        if not _enough(used):
            return None
        errors = np.abs(bayes.residuals(frame, used)[1])
        if errors.max() < SPIKE:
            fit = bayes.fit(frame, used)
            good = _excess(fit.misfit, fit.freedom) < MISFIT
            return Diagnosis(fit, used) if good else None
        used[np.flatnonzero(used)[errors.argmax()]] = False
    return None


def _suspects(bayes: Bayes, frame: Floats, used: Bools) -> list[int]:
    """The electrodes, by how well the frame fits without each; the best first."""
    scores = {}
    for electrode in range(len(bayes.own)):
        rest = used & ~bayes.instrument.touching(electrode)
        if rest.any() and (rest != used).any():
            scores[electrode] = _excess(bayes.residuals(frame, rest)[0], int(rest.sum()))
    return sorted(scores, key=scores.__getitem__)


def _rewirings(
    bayes: Bayes, frame: Floats, used: Bools, suspects: list[int]
) -> Iterator[tuple[int, int, Bayes]]:
    """The two likeliest swaps of a suspect's lead with another: whole, or for measuring alone."""
    options = []
    for a in suspects:
        for b in set(range(len(bayes.own))) - {a}:
            order = np.arange(len(bayes.own))
            order[[a, b]] = b, a
            whole = order[bayes.instrument.channels]
            measuring = np.hstack([bayes.instrument.channels[:, :2], whole[:, 2:]])
            for channels in whole, measuring:
                wiring = replace(bayes.instrument, channels=channels)
                rewired = Bayes(wiring, bayes.process, bayes.table)
                options.append((rewired.residuals(frame, used)[0], a, b, rewired))
    for _, a, b, rewired in sorted(options, key=lambda option: option[:3])[:2]:
        yield a, b, rewired
