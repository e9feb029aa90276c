"""Cases, and the ranges that they are drawn from.

A case is a row of P + L numbers: a profile, and then the contact impedance z of each electrode.
`ranges` (P + 1, 2) holds the least and the greatest of each of the profile's parameters, then of z.
"""

import numpy as np

from .arrays import Bools, Floats
from .profile import (
    DEPTH,
    PARAMETERS,
    SIGMA0,
    SIGMA1,
    UPPER_HEIGHT,
    UPPER_RATIO,
    UPPER_WIDTH,
    WIDTH,
    parameter_names,
)

IMPEDANCE = -1  # This row of `ranges` is that of z.
ENDS = 0.4  # A beta distribution of this shape puts 40 % of its draws within 0.1 of either end.


def split(cases: Floats, electrodes: int) -> tuple[Floats, Floats]:
    """The profiles (..., P) and the contact impedances (..., L) of cases (..., P + L)."""
    return cases[..., :-electrodes], cases[..., -electrodes:]


def named_ranges(ranges: Floats) -> dict[str, Floats]:
    """Each range (2,), under the name that it has in a probe file."""
    return dict(zip([*parameter_names(len(ranges) - 1), "contact_impedance"], ranges, strict=True))


def has_upper(ranges: Floats) -> bool:
    return len(ranges) - 1 > len(PARAMETERS)


def _by_column(ranges: Floats, electrodes: int) -> Floats:
    """The range (P + L, 2) of each column of a case."""
    return np.vstack([ranges[:IMPEDANCE], np.tile(ranges[IMPEDANCE], (electrodes, 1))])


def draw(
    ranges: Floats,
    electrodes: int,
    count: int,
    rng: np.random.Generator,
    ratio: Floats | None = None,
) -> Floats:
    """Cases (count, P + L): the profile's parameters uniform, and each z log-uniform.

    Given the range (2,) of their `ratio`, σ1 / σ0 is uniform instead of σ1.
    """
    bounds = np.vstack([ranges[:IMPEDANCE], np.log(ranges[IMPEDANCE])])
    if ratio is not None:
        bounds[SIGMA1] = ratio
    low, high = _by_column(bounds, electrodes).T
    profiles, logarithms = split(rng.uniform(low, high, (count, len(low))), electrodes)
    if ratio is not None:
        profiles[:, SIGMA1] *= profiles[:, SIGMA0]
    return np.hstack([profiles, np.exp(logarithms).clip(*ranges[IMPEDANCE])])


def hard(ranges: Floats, electrodes: int, count: int, seed: int = 0) -> Floats:
    """Cases evenly spread in D, whose other logarithms favour the ends of their ranges.

    Every second one is as sharp as the ranges allow, and most of those have the greatest contrast.
    """
    bounds = _by_column(ranges, electrodes)
    bounds[DEPTH] = 1  # D may be 0, which has no logarithm. It is set last.
    share = np.random.default_rng(seed).beta(ENDS, ENDS, (count, len(bounds)))
    falling = ranges[SIGMA0].prod() > ranges[SIGMA1].prod()
    share[::2, [SIGMA0, SIGMA1, WIDTH]] = falling, not falling, 0
    share[::8, [SIGMA0, SIGMA1]] = not falling, falling
    if has_upper(ranges):
        share[::2, UPPER_WIDTH] = 0
        share[:, UPPER_HEIGHT] = np.random.default_rng([seed, 1]).random(
            count
        )  # as D, at any depth
    cases: Floats = bounds[:, 0] * (bounds[:, 1] / bounds[:, 0]) ** share
    cases[:, DEPTH] = np.linspace(ranges[DEPTH, 0], ranges[DEPTH, 1], count)
    return cases


def central(ranges: Floats, electrodes: int) -> Floats:
    """The case (P + L,) in the middle of the ranges."""
    impedance = np.sqrt(ranges[IMPEDANCE].prod())
    return np.append(ranges[:IMPEDANCE].mean(axis=1), np.full(electrodes, impedance))


def bounding_ranges(cases: Floats, electrodes: int) -> Floats:
    profiles, impedances = split(cases, electrodes)
    return np.array([[part.min(), part.max()] for part in [*profiles.T, impedances]])


def within(ranges: Floats, cases: Floats, electrodes: int) -> Bools:
    low, high = _by_column(ranges, electrodes).T
    return np.asarray(((low <= cases) & (cases <= high)).all(axis=1))


def flattened(cases: Floats, electrodes: int) -> Floats:
    """The cases with no interface: in turn, the upper and the lower liquid fills the tank."""
    flat = cases.copy()
    flat[::2, SIGMA1], flat[1::2, SIGMA0] = cases[::2, SIGMA0], cases[1::2, SIGMA1]
    split(flat, electrodes)[0][:, UPPER_RATIO:] = 1
    return flat


def stacked(first: Floats, second: Floats, depths: Floats) -> Floats:
    """One case with the interfaces of two that have one each, for electrodes at `depths` (L,) m.

    The upper case is scaled to (cσ, z / c), which leaves its fields' shape alone, so that its σ1 is
    the lower one's σ0. Each electrode takes its z from the case whose interface is nearer.
    """
    (upper, upper_z), (lower, lower_z) = (
        split(case, len(depths)) for case in sorted([first, second], key=lambda case: case[DEPTH])
    )
    step = lower[DEPTH] - upper[DEPTH], upper[WIDTH], upper[SIGMA0] / upper[SIGMA1]
    above = depths < (upper[DEPTH] + lower[DEPTH]) / 2
    impedances = np.where(above, upper_z * upper[SIGMA1] / lower[SIGMA0], lower_z)
    return np.concatenate([lower, step, impedances])


def contrast(ranges: Floats) -> float:
    """The greatest |ln(σ1 / σ0)|."""
    return float(np.abs(np.log(ranges[SIGMA1] / ranges[SIGMA0, ::-1])).max())


def interfaces(ranges: Floats) -> list[tuple[Floats, float, float]]:
    """For each interface: its range (2,) of depths, m, its least width, m, and its `contrast`."""
    found = [(ranges[DEPTH], ranges[WIDTH, 0], contrast(ranges))]
    if has_upper(ranges):
        depths = ranges[DEPTH] - ranges[UPPER_HEIGHT, ::-1]
        found.append((depths, ranges[UPPER_WIDTH, 0], np.abs(np.log(ranges[UPPER_RATIO])).max()))
    return found
