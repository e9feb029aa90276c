"""The prior of the default estimator, in the coordinates of its table.

A point is (ln(σ1 / σ0), D, ln T), and the scale is s = 1 / √(σ0 σ1). `ranges` (5, 2) holds the
least and greatest σ0, σ1, D, T and z. Within them the profile is uniform and z is log-uniform.
Nothing outside is impossible, only unlikely, so that evidence can overrule a probe file.
"""

import numpy as np

from ..arrays import Bools, Floats

UNIFORM = 0.1  # the odds that the tank holds no interface
OUTSIDE = 0.01  # the density outside a range of the profile, over that inside
SLACK = 1.2  # a conductivity within this factor of its range is still believed
GUIDE_ERROR = 0.03  # of an own resistance, for taking it as linear within a cell
TAIL = 0.05  # of ln σ, over which OUTSIDE falls by a further factor e, down to a thousandth
STRAY = 0.002  # the density of z outside its range, over its mean density inside
MARGIN = 0.15  # the table reaches this share of the ranges of ln(σ1 / σ0) and D beyond them


def to_points(profiles: Floats) -> tuple[Floats, Floats]:
    """Points (N, 3) and scales (N,) ohm m of profiles (N, 4)."""
    sigma0, sigma1, depth, width = profiles.T
    points = np.column_stack([np.log(sigma1 / sigma0), depth, np.log(width)])
    return points, (sigma0 * sigma1) ** -0.5


def to_profiles(points: Floats, scales: Floats | float) -> Floats:
    root = np.exp(points[:, 0] / 2)
    return np.column_stack([1 / (root * scales), root / scales, points[:, 1], np.exp(points[:, 2])])


def widened(ranges: Floats) -> Floats:
    """The ranges, none narrower than 10 % of its middle, so that each has a density."""
    middle = ranges.mean(axis=1, keepdims=True)
    half = np.maximum(np.diff(ranges) / 2, 0.05 * middle + 1e-12)
    return np.where(np.diff(ranges) / 2 < half, middle + half * [-1, 1], ranges)


def table_box(ranges: Floats, tank_depth: float) -> Floats:
    """The least and greatest point (3, 2) of the table."""
    box = np.array([np.log(ranges[1] / ranges[0, ::-1]), ranges[2], np.log(ranges[3])])
    box[:2] += np.minimum(MARGIN * np.diff(box[:2]), [[np.log(SLACK)], [np.inf]]) * [-1, 1]
    box[1] = box[1].clip(0, max(tank_depth, ranges[2, 1]))
    return box


def cell_log_mass(centres: Floats, widths: Floats, ranges: Floats) -> Floats:
    """The prior mass (K,) of each cell in D and T, times its width in ln(σ1 / σ0).

    The last cell is the uniform tank.
    """
    low, high = centres[:-1, 1] - widths[:-1, 1] / 2, centres[:-1, 1] + widths[:-1, 1] / 2
    inside = np.maximum(np.minimum(high, ranges[2, 1]) - np.maximum(low, ranges[2, 0]), 0)
    of_depth = (inside + OUTSIDE * widths[:-1, 1]) / np.ptp(ranges[2])
    of_width = np.exp(centres[:-1, 2]) * widths[:-1, 2] / np.ptp(ranges[3])
    return np.asarray(np.log(np.append(widths[:-1, 0] * of_depth * of_width, UNIFORM)))


def log_density(
    profiles: Floats, uniform: Bools, z: Floats, z_blur: Floats, ranges: Floats
) -> Floats:
    """The rest of the prior (S,): of s and ln(σ1 / σ0), and of the own resistances.

    |∂(σ0, σ1) / ∂(s, ln(σ1 / σ0))| = (σ0 σ1)^(3/2). A `uniform` (S,) tank holds either liquid or a
    mixture, with |dσ / ds| = σ². Given the profile, the frame leaves each contact impedance in
    z ± z_blur (S, L), which counts for the prior's mean density in that interval.
    """
    sigma, (low, high) = profiles[:, :2], ranges[:2].T
    excess = np.maximum(np.log(low / sigma), np.log(sigma / high))
    each = np.where(excess > 0, OUTSIDE * (np.exp(-np.abs(excess) / TAIL) + 1e-3), 1) / (high - low)
    between = (low.min() <= sigma[:, 0]) & (sigma[:, 0] <= high.max())
    alone = (each.sum(axis=1) + between / (high.max() - low.min())) / 3 * sigma[:, 0] ** 2
    density = np.where(uniform, alone, each.prod(axis=1) * sigma.prod(axis=1) ** 1.5)

    width, (thinnest, thickest) = profiles[:, 3], ranges[3]
    density[~uniform & ((width < thinnest) | (width > thickest))] *= OUTSIDE

    least, most = ranges[4]
    ratio = (z + z_blur).clip(least, most) / (z - z_blur).clip(least, most)
    stray = STRAY * np.minimum(2 * z_blur / (most - least), 1)
    mass = np.log(ratio) / np.log(most / least) + stray
    return np.asarray(np.log(density) + np.log(mass / z_blur).sum(axis=1))


def believable(
    profiles: Floats, uniform: Bools, z: Floats, z_blur: Floats, ranges: Floats
) -> Bools:
    """The samples (S,) with no negative contact impedance, and conductivities near their ranges.

    A uniform tank may hold any liquid.
    """
    sigma, (low, high) = profiles[:, :2], ranges[:2].T
    near = ((low / SLACK < sigma) & (sigma < high * SLACK)).all(axis=1)
    return np.asarray((near | uniform) & (z > -2 * z_blur).all(axis=1))


def deviations(ranges: Floats) -> Floats:
    """The prior's standard deviations (5,) of σ0, σ1, D, T and ln z."""
    ranges = widened(ranges)
    return np.asarray(np.ptp(np.vstack([ranges[:4], np.log(ranges[4])]), axis=1) / np.sqrt(12))


def contact_moments(ranges: Floats) -> tuple[float, float]:
    """The mean and the standard deviation of the log-uniform z, ohm m²."""
    least, most = ranges[4]
    mean = (most - least) / np.log(most / least)
    return mean, np.sqrt(mean * (most + least) / 2 - mean**2)


def middle_scale(ranges: Floats) -> float:
    """The s in the geometric middle of the ranges, ohm m."""
    return float(np.prod(ranges[:2]) ** -0.25)


def gaussian_guide(
    rows: Floats, own: Floats, noise: Floats, areas: Floats, ranges: Floats
) -> tuple[Floats, Floats]:
    """Standard normal errors c rows - targets that roughly stand for the priors of z and of s.

    They only guide the draws, whose weights then bring in the true prior. In each cell the frame
    gives z / area = own - c rows ± noise, for rows (K, 4, L) and own, noise (L,) ohm.
    """
    mean, spread = np.outer(contact_moments(ranges), 1 / areas)
    bend = GUIDE_ERROR * np.minimum(own, 3 * np.median(own))
    most, least = ranges[:2].prod(axis=0) ** -0.5
    of_scale = most - least + 0.5 * least  # broad, even where the ranges are narrow
    leeway = np.append(np.sqrt((1.3 * spread) ** 2 + (2 * noise) ** 2 + bend**2), of_scale)
    scale_row = np.broadcast_to(np.eye(4, 1), (len(rows), 4, 1))
    targets = np.append(own - mean, middle_scale(ranges))
    return np.concatenate([rows, scale_row], axis=2) / leeway, targets / leeway
