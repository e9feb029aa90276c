"""The sigmoid conductivity profile, and its mean over each element.

    σ(d) = σ0 + (σ1 - σ0) / (1 + exp(-a (d - D) / T))

This is equation (11) of the probe paper, and a is the steepness. Ours: a second interface may lie
a height H above the first, with its own width W and with r σ0 above it. It adds

    (r - 1) σ0 / (1 + exp(a (d - D + H) / W)).

Where the two steps overlap and σ0 is much the greatest, that sum could fall below zero, so it is
held above half the least of r σ0, σ0 and σ1. A profile is a row of P numbers: the PARAMETERS, then
those of any UPPER interface. Their order is defined here alone.

P1 elements need only the mean of σ over each tetrahedron. So that it varies smoothly with D, σ is
replaced by its exact mean in each of many thin horizontal slabs, and the slabs are weighted by
their exact shares of each element.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit

from .arrays import Floats
from .mesh import Mesh
from .meshing.weave import ragged_range

PARAMETERS = ("sigma0", "sigma1", "depth", "width")  # σ0 and σ1 in S/m, D and T in m
UPPER = ("upper_height", "upper_width", "upper_ratio")  # H and W in m, and r
SIGMA0, SIGMA1, DEPTH, WIDTH, UPPER_HEIGHT, UPPER_WIDTH, UPPER_RATIO = range(7)

# An unstructured mesh is cut into this many slabs, which are then thinner than its elements.
UNLAYERED_SLABS = 128

# The two shares sum to one, but taking one from the other would lose the digits of the smaller.
Shares = tuple[Floats, Floats]


@dataclass(frozen=True)
class Slabs:
    """edges (Q + 1,) m, rising depths; shares (E, Q) sparse, each row summing to one."""

    edges: Floats
    shares: sparse.csr_array


def parameter_names(count: int) -> tuple[str, ...]:
    """The names of a profile's P numbers."""
    return PARAMETERS + UPPER if count > len(PARAMETERS) else PARAMETERS


def named(profiles: Floats) -> dict[str, Floats]:
    """Each parameter (...,) of profiles (..., P), under its name."""
    return dict(zip(parameter_names(profiles.shape[-1]), np.moveaxis(profiles, -1, 0), strict=True))


def packed(values: dict[str, Floats]) -> Floats:
    """The inverse of `named`."""
    names = PARAMETERS + UPPER if UPPER[0] in values else PARAMETERS
    return np.stack(np.broadcast_arrays(*(values[name] for name in names)), axis=-1)


def conductivity(profiles: Floats, steepness: float, depths: Floats) -> Floats:
    """σ (..., K) S/m at depths (K,) m, for profiles (..., P)."""
    return _mixed(profiles, steepness, depths, lambda x: (expit(-x), expit(x)))


def slab_means(profiles: Floats, steepness: float, edges: Floats) -> Floats:
    """Mean σ (..., Q) S/m between depths (Q + 1,) m."""
    return _mixed(profiles, steepness, edges, _mean_expits)


def _mean_expits(x: Floats) -> Shares:
    """The means of expit(-x) and of expit(x) between neighbours along x's last axis.

    The integral of expit(x) is log(1 + eˣ) = max(x, 0) + tail, a form that cannot overflow.
    """
    tail, lengths = np.log1p(np.exp(-np.abs(x))), np.diff(x)
    return np.diff(np.minimum(x, 0) - tail) / lengths, np.diff(np.maximum(x, 0) + tail) / lengths


def _mixed(
    profiles: Floats, steepness: float, depths: Floats, shares: Callable[[Floats], Shares]
) -> Floats:
    """The profile, given the `shares` of the liquids above and below an interface."""
    sigma0, sigma1, depth, width, *upper = np.moveaxis(profiles, -1, 0)[..., None]
    above, below = shares(steepness * (depths - depth) / width)
    sigma: Floats = sigma0 * above + sigma1 * below
    if not upper:
        return sigma
    height, upper_width, ratio = upper
    _, topmost = shares(steepness * (depth - height - depths) / upper_width)
    sigma = sigma + (ratio - 1) * sigma0 * topmost
    return np.asarray(np.maximum(sigma, np.minimum(sigma0 * np.minimum(ratio, 1), sigma1) / 2))


def slab_mean_derivatives(profile: Floats, steepness: float, edges: Floats) -> Floats:
    """Derivatives (4, Q) of `slab_means` with respect to σ0, σ1, D and T, for one interface."""
    sigma0, sigma1, depth, width = profile
    x = steepness * (edges - depth) / width
    _, below = _mean_expits(x)
    by_depth = -np.diff(expit(x)) / np.diff(edges)
    by_width = (below - np.diff(x * expit(x)) / np.diff(x)) / width
    return np.array([1 - below, below, (sigma1 - sigma0) * by_depth, (sigma1 - sigma0) * by_width])


def slice_mesh(mesh: Mesh) -> Slabs:
    """Cut the mesh at its nodes' depths: all of them if they form layers, else their quantiles."""
    grain = mesh.depths.max() * 2.0**-34  # depths that differ by round-off are one
    depths = np.round(mesh.depths / grain) * grain
    edges = np.unique(depths)
    if len(edges) > max(UNLAYERED_SLABS, len(depths) / 8):
        edges = edges[np.linspace(0, len(edges) - 1, UNLAYERED_SLABS + 1).round().astype(int)]
    corners = np.sort(depths[mesh.elements], axis=1)
    first = np.searchsorted(edges, corners[:, 0], side="right") - 1
    counts = np.searchsorted(edges, corners[:, 3]) - first
    element, offset = ragged_range(counts)
    slab = first[element] + offset
    above = np.ones(len(slab))  # the share of the element above the slab's floor
    cut = offset < counts[element] - 1
    above[cut] = share_above(corners[element[cut]], edges[slab[cut] + 1])
    shares = above - np.where(offset > 0, np.roll(above, 1), 0)
    rows = np.concatenate([[0], np.cumsum(counts)])
    return Slabs(edges, sparse.csr_array((shares, slab, rows), (len(counts), len(edges) - 1)))


def share_above(corners: Floats, level: Floats) -> Floats:
    """The share (K,) of a tetrahedron's volume above a level (K,) strictly inside its depths.

    corners (K, 4) holds its corners' depths, rising. Where the level cuts off one corner, that
    part is a smaller tetrahedron. Between the middle corners it is a wedge of three.
    """
    a, b, c, d = (corners - level[:, None]).T
    with np.errstate(divide="ignore", invalid="ignore"):  # in the branches that are not taken
        ab, ac, ad = a / (a - b), a / (a - c), a / (a - d)  # where the level cuts each edge
        bc, bd, cd = b / (b - c), b / (b - d), c / (c - d)
        wedge = ac * ad + ac * (1 - ad) * bd + (1 - ac) * bc * bd
        tips = [ab * ac * ad, 1 - (1 - ad) * (1 - bd) * (1 - cd)]
        return np.asarray(np.select([b >= 0, c <= 0], tips, wedge))


def element_means(slabs: Slabs, profile: Floats, steepness: float) -> Floats:
    """Mean σ (E,) S/m of each element, for one profile (P,)."""
    return np.asarray(slabs.shares @ slab_means(profile, steepness, slabs.edges))
