"""The prior of the default estimator, in the coordinates of its table.

A point is (ln(σ1 / σ0), D, ln T), followed by (height, ln width, ln ratio) of any upper interface.
The scale is s = 1 / √(σ0 σ1). Within the probe file's `ranges` the profile's parameters are uniform
and z is log-uniform. Nothing outside is impossible, so that evidence can overrule a probe file.
The density of a profile is `cell_log_mass` for its cell, times `density` for its conductivities.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Named

CONTRAST_AXIS, DEPTH_AXIS, WIDTH_AXIS = range(3)
UPPER_CONTRAST_AXIS = 5
# The parameters on the axes after the first, and whether the axis holds their logarithm.
AXES = {
    "depth": False,
    "width": True,
    "upper_height": False,
    "upper_width": True,
    "upper_ratio": True,
}

UNIFORM = 0.1  # The odds that the tank holds no interface are this to one.
OUTSIDE = 0.01  # Just outside a range of the profile, the density is this share of that inside.
TAIL = 0.05  # Further out it falls by a factor e for this much ln σ, down to a thousandth.
STRAY = 0.002  # Outside its range, the density of z is this share of its mean density inside.
SLACK = 1.2  # Without doubt, a conductivity must lie within this factor of its range.
MARGIN = 0.15  # The table reaches this share of the ranges of ln(σ1 / σ0) and D beyond them.
# Temperature and salt move all conductivities together. In a tank that breaks its file, this is
# the standard deviation of ln s: a factor of two either way is common, and four is rare.
DRIFT = 0.5
KEPT = 0.3  # This share of such tanks keep a contrast within the file's range.
STILL_UNIFORM = 0.3  # They are this many times as likely as the others to hold no interface.
STRONGER = 0.5  # In such a tank, |ln(σ1 / σ0)| may be anything up to this much above its range.
WIDER = 2.0  # With doubt, the table reaches transitions this many times as wide as the file allows.


@dataclass(frozen=True)
class Process:
    """The probe file's `ranges` and `doubt`, and its family of profiles.

    `mean_conductivity` maps profiles (C,) and spans of depth (L, 2) m to the mean σ (C, L) S/m.
    """

    ranges: Named
    mean_conductivity: Callable[[Named, Floats], Floats]
    doubt: float


def to_points(profiles: Named) -> tuple[Floats, Floats]:
    """Points (N, P - 1) and scales (N,) ohm m of profiles (N,)."""
    sigma0, sigma1 = conductivities(profiles)
    axes = [np.log(profiles[k]) if log else profiles[k] for k, log in AXES.items() if k in profiles]
    return np.column_stack([np.log(sigma1 / sigma0), *axes]), (sigma0 * sigma1) ** -0.5


def to_profiles(points: Floats, scales: Floats | float) -> Named:
    root = np.exp(points[:, CONTRAST_AXIS] / 2)
    axes = zip(AXES.items(), points.T[DEPTH_AXIS:], strict=False)
    others = {name: np.exp(values) if log else values for (name, log), values in axes}
    return {"sigma0": 1 / (root * scales), "sigma1": root / scales, **others}


def conductivities(values: Named) -> Floats:
    """σ0 and σ1 (2, ...), of profiles or of their ranges."""
    return np.array([values["sigma0"], values["sigma1"]])


def widened(ranges: Floats) -> Floats:
    """Ranges (..., 2), none narrower than 10 % of its middle, so that each has a density."""
    middle = ranges.mean(axis=-1, keepdims=True)
    half = np.maximum(np.diff(ranges) / 2, 0.05 * middle + 1e-12)
    return np.where(np.diff(ranges) / 2 < half, middle + half * [-1, 1], ranges)


def middle_scale(ranges: Named) -> float:
    """The s in the geometric middle of the ranges, ohm m."""
    return float(np.prod(conductivities(ranges)) ** -0.25)


def file_box(ranges: Named) -> Floats:
    """The least and greatest point (P - 1, 2) that the probe file allows."""
    box = to_points(ranges)[0].T
    box[CONTRAST_AXIS] = np.log(ranges.get("ratio", ranges["sigma1"] / ranges["sigma0"][::-1]))
    return box


def doubted_contrasts(ranges: Named) -> Floats:
    """The range (2,) of ln(σ1 / σ0) in a tank that breaks its file: from none to stronger."""
    low, high = file_box(ranges)[CONTRAST_AXIS]
    return np.array([low - STRONGER if low < 0 else 0, high + STRONGER if high > 0 else 0])


def table_box(process: Process, tank_depth: float) -> Floats:
    """The least and greatest point (P - 1, 2) of the table."""
    box, outwards = file_box(process.ranges), np.array([-1, 1])
    contrast, depth = box[CONTRAST_AXIS], box[DEPTH_AXIS]
    contrast += min(MARGIN * np.ptp(contrast), np.log(SLACK)) * outwards
    depth[:] = (depth + MARGIN * np.ptp(depth) * outwards).clip(0, max(tank_depth, depth[1]))
    if process.doubt:
        contrast[:] = doubted_contrasts(process.ranges)
        box[WIDTH_AXIS, 1] += np.log(WIDER)
    return box


def cell_log_mass(centres: Floats, widths: Floats, ranges: Named) -> Floats:
    """The prior mass (K,) of each cell on all axes but the first, times its width on that one.

    The last cell is the uniform tank.
    """
    low, high = (to_profiles(centres[:-1] + side * widths[:-1], 1.0) for side in (-0.5, 0.5))
    mass = widths[:-1, CONTRAST_AXIS]
    for name in (name for name in AXES if name in ranges):
        inside = high[name].clip(*ranges[name]) - low[name].clip(*ranges[name])
        mass = mass * (inside + OUTSIDE * (high[name] - low[name])) / np.ptp(ranges[name])
    return np.asarray(np.log(np.append(mass, UNIFORM)))


def density(profiles: Named, uniform: Bools, ranges: Named, doubted: float) -> Floats:
    """The rest of the prior (S,), in s and ln(σ1 / σ0), or in s alone where `uniform` (S,).

    The share `doubted` of the tanks break the file's ranges of conductivity.
    """
    kept = (1 - doubted) * _file_density(profiles, uniform, ranges)
    return kept + doubted * _doubted_density(profiles, uniform, ranges) if doubted else kept


def contrast_guess(centres: Floats, ranges: Named, doubted: float) -> Floats:
    """Roughly the logarithm of `density` (K,) in cells with these centres. It only steers draws.

    A doubted contrast has a density of about a quarter.
    """
    contrast = centres[:, CONTRAST_AXIS]
    guess = _flat_contrast(contrast, ranges) + OUTSIDE + doubted / 4
    return np.log(np.where(contrast == 0, 1, guess))


def _flat_contrast(contrast: Floats, ranges: Named) -> Floats:
    """The density (S,) of a ln(σ1 / σ0) that is uniform within the file's range."""
    low, high = file_box(ranges)[CONTRAST_AXIS]
    return np.asarray(((low <= contrast) & (contrast <= high)) / (high - low))


def _file_density(profiles: Named, uniform: Bools, ranges: Named) -> Floats:
    """The density where the file holds, with soft edges.

    |∂(σ0, σ1) / ∂(s, ln(σ1 / σ0))| = (σ0 σ1)^(3/2), and σ0 times less for σ0 and the ratio. A
    uniform tank holds either liquid or a mixture, with |dσ / ds| = σ².
    """

    def soft(values: Floats, name: str) -> Floats:
        low, high = ranges[name]
        excess = np.maximum(np.log(low / values), np.log(values / high))
        outside = OUTSIDE * (np.exp(-np.abs(excess) / TAIL) + 1e-3)
        return np.asarray(np.where(excess > 0, outside, 1) / (high - low))

    (sigma0, sigma1), usual = conductivities(profiles), conductivities(ranges)
    upper, lower = soft(sigma0, "sigma0"), soft(sigma1, "sigma1")
    mixed = ((usual.min() <= sigma0) & (sigma0 <= usual.max())) / np.ptp(usual)
    second = soft(sigma1 / sigma0, "ratio") / sigma0 if "ratio" in ranges else lower
    layered = upper * second * (sigma0 * sigma1) ** 1.5
    # The Gaussians of the outermost cells spill over the range of T, so that part is cut back.
    layered[profiles["width"] != profiles["width"].clip(*ranges["width"])] *= OUTSIDE
    return np.asarray(np.where(uniform, (upper + lower + mixed) / 3 * sigma0**2, layered))


def _doubted_density(profiles: Named, uniform: Bools, ranges: Named) -> Floats:
    """The density where it does not.

    ln s is normal about the middle of the ranges, whose whole span counts as four further standard
    deviations. The contrast is flat within its range. Or else it is any of `doubted_contrasts`,
    and the ratio of the lesser σ to the greater is uniform.
    """
    points, scales = to_points(profiles)
    spread = np.hypot(DRIFT, np.ptp(np.log(conductivities(ranges))) / 4)
    offsets = np.log(scales / middle_scale(ranges)) / spread
    of_scale = np.exp(-(offsets**2) / 2) / (np.sqrt(2 * np.pi) * spread * scales)
    contrast = points[:, CONTRAST_AXIS]
    weaker = np.exp(-np.abs(contrast)) / (1 - np.exp(-np.abs(doubted_contrasts(ranges)))).sum()
    layered = KEPT * _flat_contrast(contrast, ranges) + (1 - KEPT) * weaker
    return np.asarray(of_scale * np.where(uniform, STILL_UNIFORM, layered))


def contact_density(z: Floats, blur: Floats, ranges: Named) -> Floats:
    """The mean of the prior density of a contact impedance, over each interval z ± blur."""
    least, most = ranges["contact_impedance"]
    ratio = (z + blur).clip(least, most) / (z - blur).clip(least, most)
    stray = STRAY * np.minimum(2 * blur / (most - least), 1)
    return np.asarray((np.log(ratio) / np.log(most / least) + stray) / (2 * blur))


def contact_moments(ranges: Named) -> tuple[float, float]:
    """The mean and the standard deviation of the log-uniform z, ohm m²."""
    least, most = ranges["contact_impedance"]
    mean = (most - least) / np.log(most / least)
    return mean, np.sqrt(mean * (most + least) / 2 - mean**2)


def near_ranges(profiles: Named, ranges: Named) -> Bools:
    """The profiles (S,) whose conductivities are within SLACK of their ranges."""
    sigma, (low, high) = conductivities(profiles).T, conductivities(ranges).T
    return np.asarray(((low / SLACK < sigma) & (sigma < high * SLACK)).all(axis=1))
