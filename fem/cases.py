"""Cases and their ranges.

A case is a row (σ0, σ1, D, T, z_1 .. z_L). `ranges` (5, 2) holds the least and the greatest σ0,
σ1, D, T and z.
"""

import numpy as np

from .arrays import Bools, Floats


def draw(ranges: Floats, electrodes: int, count: int, rng: np.random.Generator) -> Floats:
    """Cases (count, 4 + L): the profile's parameters uniform, and each z log-uniform."""
    low, high = np.vstack([ranges[:4], np.tile(np.log(ranges[4]), (electrodes, 1))]).T
    cases = rng.uniform(low, high, (count, 4 + electrodes))
    cases[:, 4:] = np.exp(cases[:, 4:]).clip(*ranges[4])
    return cases


def hard(ranges: Floats, electrodes: int, count: int, seed: int = 0) -> Floats:
    """Cases evenly spread in D, whose other logarithms favour the ends of their ranges.

    Every second one is as sharp as the ranges allow, and most of those have the greatest contrast.
    """
    rows = np.vstack([ranges[[0, 1, 3, 3]], np.tile(ranges[4], (electrodes, 1))])
    share = np.random.default_rng(seed).beta(0.4, 0.4, (count, len(rows)))
    falling = np.log(ranges[0, 1] / ranges[1, 0]) > np.log(ranges[1, 1] / ranges[0, 0])
    share[::2, :4] = falling, not falling, 0, 0
    share[::8, :2] = not falling, falling
    cases: Floats = rows[:, 0] * (rows[:, 1] / rows[:, 0]) ** share
    cases[:, 2] = np.linspace(ranges[2, 0], ranges[2, 1], count)
    return cases


def central(ranges: Floats, electrodes: int) -> Floats:
    """The case (4 + L,) in the middle of the ranges."""
    return np.append(ranges[:4].mean(axis=1), np.full(electrodes, np.sqrt(ranges[4].prod())))


def bounding_ranges(cases: Floats) -> Floats:
    return np.array([[part.min(), part.max()] for part in [*cases[:, :4].T, cases[:, 4:]]])


def within(ranges: Floats, cases: Floats) -> Bools:
    low, high = ranges[np.minimum(np.arange(cases.shape[1]), 4)].T
    return np.asarray(((low <= cases) & (cases <= high)).all(axis=1))


def flattened(cases: Floats) -> Floats:
    """The cases with no interface: in turn, the upper and the lower liquid fills the tank."""
    flat = cases.copy()
    flat[::2, 1], flat[1::2, 0] = cases[::2, 0], cases[1::2, 1]
    return flat


def contrast(ranges: Floats) -> float:
    """The greatest |ln(σ1 / σ0)|."""
    return float(np.log(max(ranges[0, 1] / ranges[1, 0], ranges[1, 1] / ranges[0, 0])))
