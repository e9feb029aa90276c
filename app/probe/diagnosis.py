"""Which voltages of a frame can be believed, and what is wrong with the rest."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...fem.arrays import Bools, Floats
from ...learn.probe.belief import Belief
from ...learn.probe.prior import middle_scale
from .bayes import Bayes, FrameFit
from .description import LEAST_SHARE

SPIKE = 5.5  # standard deviations from what the other voltages predict
MISFIT = 5.0  # standard deviations of χ² above its mean
FOREIGN_SCALE = 8.0  # conductivities this far outside their ranges mean a wrong unit
STRAIN = 14.0  # of χ², which the truth exceeds in under 1 % of frames, and its neighbours seldom


class Rejected(Exception):
    """No profile explains the frame. The message gives the likely cause."""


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
        raise Rejected(f"only {live.sum()} of the {len(frame)} voltages have a value")
    for used in [present] if (present == live).all() else [present, live]:
        if found := _explain(bayes, frame, used):
            return found
    if _explain(bayes, -frame, live):
        raise Rejected("every voltage has the wrong sign: the leads are swapped")

    suspects = _suspects(bayes, frame, live)[:2]
    for a, b, rewired in _rewirings(bayes, frame, live, suspects):
        if _explain(rewired, frame, live):
            first, second = sorted(bayes.probe.numbers[k] for k in (a, b))
            raise Rejected(f"the leads of electrodes {first} and {second} seem to be swapped")
    for electrode in suspects:
        if found := _explain(bayes, frame, live & ~touching(bayes, electrode)):
            return found
    raise Rejected(
        "no profile fits: the frame may be from the wrong probe or have swapped leads,"
        " or the instrument needs calibrate or is noisier than the probe file says"
    )


def check_belief(belief: Belief, ranges: Floats) -> None:
    """A wrong unit or probe can fit perfectly, but with values that the process cannot have."""
    level = np.exp(belief.weights @ np.log(belief.profiles[:, :2]).mean(axis=1))
    if not ranges[:2].min() / FOREIGN_SCALE < level < ranges[:2].max() * FOREIGN_SCALE:
        factor = 1 / (middle_scale(ranges) * level)
        how = f"{factor:.0f} times too large" if factor > 1 else f"{1 / factor:.0f} times too small"
        raise Rejected(
            f"the voltages are about {how}: check the unit (millivolts for volts?) and the current"
        )
    if belief.strain > STRAIN:
        raise Rejected(
            "it fits only conductivities outside the probe file's ranges, or impossible contact"
            " impedances: the frame may be from the wrong probe, or the process has changed"
        )


def touching(bayes: Bayes, electrode: int) -> Bools:
    """The channels (V,) that name the electrode."""
    return np.asarray((bayes.probe.channels == electrode).any(axis=1))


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
        rest = used & ~touching(bayes, electrode)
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
            whole = order[bayes.probe.channels]
            measuring = np.hstack([bayes.probe.channels[:, :2], whole[:, 2:]])
            for channels in whole, measuring:
                rewired = Bayes(bayes.probe, bayes.table, channels)
                options.append((rewired.residuals(frame, used)[0], a, b, channels))
    for _, a, b, channels in sorted(options, key=lambda option: option[:3])[:2]:
        yield a, b, Bayes(bayes.probe, bayes.table, channels)
