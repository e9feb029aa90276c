"""The prior of the default estimator, in the coordinates of its table.

A point is (ln(σ1 / σ0), D, ln T), and the scale is s = 1 / √(σ0 σ1). Within the probe file's
`ranges` the profile's parameters are uniform and z is log-uniform. Nothing outside is impossible,
only unlikely, so that evidence can overrule a probe file.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Named

CONTRAST, DEPTH, LOG_WIDTH = range(3)  # These are the coordinates of a point.

UNIFORM = 0.1  # These are the odds that the tank holds no interface.
OUTSIDE = 0.01  # Just outside a range of the profile, the density is this share of that inside.
TAIL = 0.05  # Further out it falls by a factor e for this much ln σ, down to a thousandth.
STRAY = 0.002  # Outside its range, the density of z is this share of its mean density inside.
SLACK = 1.2  # A conductivity within this factor of its range is still believed.
MARGIN = 0.15  # The table reaches this share of the ranges of ln(σ1 / σ0) and D beyond them.
GUIDE_ERROR = 0.03  # An own resistance is this share away from linear within a cell.


@dataclass(frozen=True)
class Process:
    """The probe file's `ranges`, and its family of profiles.

    `mean_conductivity` maps profiles (C,) and spans of depth (L, 2) m to the mean σ (C, L) S/m.
    """

    ranges: Named
    mean_conductivity: Callable[[Named, Floats], Floats]


def to_points(profiles: Named) -> tuple[Floats, Floats]:
    """Points (N, 3) and scales (N,) ohm m of profiles (N,)."""
    sigma0, sigma1 = profiles["sigma0"], profiles["sigma1"]
    points = [np.log(sigma1 / sigma0), profiles["depth"], np.log(profiles["width"])]
    return np.column_stack(points), (sigma0 * sigma1) ** -0.5


def to_profiles(points: Floats, scales: Floats | float) -> Named:
    root = np.exp(points[:, CONTRAST] / 2)
    return {
        "sigma0": 1 / (root * scales),
        "sigma1": root / scales,
        "depth": points[:, DEPTH],
        "width": np.exp(points[:, LOG_WIDTH]),
    }


def conductivities(values: Named) -> Floats:
    """σ0 and σ1 (2, ...), of profiles or of their ranges."""
    return np.array([values["sigma0"], values["sigma1"]])


def widened(ranges: Floats) -> Floats:
    """Ranges (..., 2), none narrower than 10 % of its middle, so that each has a density."""
    middle = ranges.mean(axis=-1, keepdims=True)
    half = np.maximum(np.diff(ranges) / 2, 0.05 * middle + 1e-12)
    return np.where(np.diff(ranges) / 2 < half, middle + half * [-1, 1], ranges)


def table_box(ranges: Named, tank_depth: float) -> Floats:
    """The least and greatest point (3, 2) of the table."""
    contrast, depth = np.log(ranges["sigma1"] / ranges["sigma0"][::-1]), ranges["depth"]
    contrast = contrast + min(MARGIN * np.ptp(contrast), np.log(SLACK)) * np.array([-1, 1])
    depth = (depth + MARGIN * np.ptp(depth) * np.array([-1, 1])).clip(0, max(tank_depth, depth[1]))
    return np.array([contrast, depth, np.log(ranges["width"])])


def cell_log_mass(centres: Floats, widths: Floats, ranges: Named) -> Floats:
    """The prior mass (K,) of each cell in D and T, times its width in ln(σ1 / σ0).

    The last cell is the uniform tank.
    """
    centre, width, depths = centres[:-1].T, widths[:-1].T, ranges["depth"]
    top, bottom = centre[DEPTH] - width[DEPTH] / 2, centre[DEPTH] + width[DEPTH] / 2
    inside = np.maximum(np.minimum(bottom, depths[1]) - np.maximum(top, depths[0]), 0)
    of_depth = (inside + OUTSIDE * width[DEPTH]) / np.ptp(depths)
    of_width = np.exp(centre[LOG_WIDTH]) * width[LOG_WIDTH] / np.ptp(ranges["width"])
    return np.asarray(np.log(np.append(width[CONTRAST] * of_depth * of_width, UNIFORM)))


def log_density(
    profiles: Named, uniform: Bools, z: Floats, z_blur: Floats, ranges: Named
) -> Floats:
    """The rest of the prior (S,): of s and ln(σ1 / σ0), and of the own resistances.

    |∂(σ0, σ1) / ∂(s, ln(σ1 / σ0))| = (σ0 σ1)^(3/2). A `uniform` (S,) tank holds either liquid or a
    mixture, with |dσ / ds| = σ². Given the profile, the frame leaves each contact impedance in
    z ± z_blur (S, L), which counts for the prior's mean density in that interval.
    """
    sigma, (low, high) = conductivities(profiles).T, conductivities(ranges).T
    excess = np.maximum(np.log(low / sigma), np.log(sigma / high))
    each = np.where(excess > 0, OUTSIDE * (np.exp(-np.abs(excess) / TAIL) + 1e-3), 1) / (high - low)
    between = (low.min() <= sigma[:, 0]) & (sigma[:, 0] <= high.max())
    alone = (each.sum(axis=1) + between / (high.max() - low.min())) / 3 * sigma[:, 0] ** 2
    density = np.where(uniform, alone, each.prod(axis=1) * sigma.prod(axis=1) ** 1.5)

    width, (thinnest, thickest) = profiles["width"], ranges["width"]
    density[~uniform & ((width < thinnest) | (width > thickest))] *= OUTSIDE

    least, most = ranges["contact_impedance"]
    ratio = (z + z_blur).clip(least, most) / (z - z_blur).clip(least, most)
    stray = STRAY * np.minimum(2 * z_blur / (most - least), 1)
    mass = np.log(ratio) / np.log(most / least) + stray
    return np.asarray(np.log(density) + np.log(mass / z_blur).sum(axis=1))


def believable(profiles: Named, uniform: Bools, z: Floats, z_blur: Floats, ranges: Named) -> Bools:
    """The samples (S,) with no negative contact impedance, and conductivities near their ranges.

    A uniform tank may hold any liquid.
    """
    sigma, (low, high) = conductivities(profiles).T, conductivities(ranges).T
    near = ((low / SLACK < sigma) & (sigma < high * SLACK)).all(axis=1)
    return np.asarray((near | uniform) & (z > -2 * z_blur).all(axis=1))


def contact_moments(ranges: Named) -> tuple[float, float]:
    """The mean and the standard deviation of the log-uniform z, ohm m²."""
    least, most = ranges["contact_impedance"]
    mean = (most - least) / np.log(most / least)
    return mean, np.sqrt(mean * (most + least) / 2 - mean**2)


def middle_scale(ranges: Named) -> float:
    """The s in the geometric middle of the ranges, ohm m."""
    return float(np.prod(conductivities(ranges)) ** -0.25)


def gaussian_guide(
    rows: Floats, own: Floats, noise: Floats, areas: Floats, ranges: Named
) -> tuple[Floats, Floats]:
    """Standard normal errors c rows - targets that roughly stand for the priors of z and of s.

    They only guide the draws, whose weights then bring in the true prior. In each cell the frame
    gives z / area = own - c rows ± noise, for rows (K, 4, L) and own, noise (L,) ohm.
    """
    mean, spread = np.outer(contact_moments(ranges), 1 / areas)
    bend = GUIDE_ERROR * np.minimum(own, 3 * np.median(own))
    most, least = conductivities(ranges).prod(axis=0) ** -0.5
    of_scale = most - least + 0.5 * least  # broad, even where the ranges are narrow
    leeway = np.append(np.sqrt((1.3 * spread) ** 2 + (2 * noise) ** 2 + bend**2), of_scale)
    scale_row = np.broadcast_to(np.eye(4, 1), (len(rows), 4, 1))
    targets = np.append(own - mean, middle_scale(ranges))
    return np.concatenate([rows, scale_row], axis=2) / leeway, targets / leeway
