"""One-dimensional grids, graded towards the edges of electrodes, where the field is singular.

A grid is the image of equal steps under one smooth map. Level k takes k steps where level 1
takes one, so the error of level k is a series in 1 / k² and can be extrapolated away.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Bools, Floats

Spacing = Callable[[Floats], Floats | float]  # the largest level-1 cell allowed at each place, m

POWER = 2.5  # u varies as √d beside an edge, which needs more than 2 to converge as h²
_HALF = np.unique(np.concatenate([np.geomspace(1e-9, 0.5, 200), np.linspace(0, 0.5, 200)]))
_SAMPLES = np.concatenate([_HALF, 1 - _HALF[-2::-1]])  # of 0..1, dense at both ends


@dataclass(frozen=True)
class Axis:
    """A graded axis, and the order in which coarser lines give up its level-1 nodes.

    steps, places  (S,)    the map, tabulated: step number to coordinate, m
    nodes          (K,)    m  the level-1 nodes, at whole steps
    holes          (2, K)  m  the cell that opens when a node is left out
    required       (K,)    the nodes that every line keeps
    """

    steps: Floats
    places: Floats
    nodes: Floats
    holes: Floats
    required: Bools

    def line(self, level: int, allowed: Floats | float = 0.0) -> Floats:
        """The grid of this level, less the level-1 nodes whose hole is within `allowed` m."""
        kept = np.flatnonzero(self.required | (self.holes[1] - self.holes[0] > allowed))
        part = np.arange(level) / level
        graded = np.interp(kept[:-1, None] + part, self.steps, self.places)
        even = self.nodes[kept[:-1], None] + np.diff(self.nodes[kept])[:, None] * part
        return np.append(np.where(np.diff(kept)[:, None] == 1, graded, even), self.nodes[-1])


def graded_axis(
    breaks: ArrayLike, edges: ArrayLike, size: float, density: float, spacing: Spacing
) -> Axis:
    """An axis with a node at each of `breaks` and `edges`, finest at the `edges`.

    At a distance d from the nearest edge, a cell is d (1 + size / d)^(1 / POWER) / density long:
    a power law within `size` of an edge, and geometric beyond. `spacing` caps the cells.
    """
    edges = np.ravel(edges)
    fixed = np.unique(np.concatenate([np.ravel(breaks), edges]))
    fixed = fixed[np.append(True, np.diff(fixed) > 1e-7 * size)]
    places = fixed[:-1, None] + np.diff(fixed)[:, None] * _SAMPLES
    middle = (places[:, 1:] + places[:, :-1]) / 2
    d = np.abs(middle[..., None] - edges).min(axis=-1, initial=1e30) + 1e-12 * size
    per_metre = np.hypot(density / (d * (1 + size / d) ** (1 / POWER)), 1 / spacing(middle))
    steps = np.cumsum(per_metre * np.diff(places), axis=1)
    cells = np.maximum(1, np.round(steps[:, -1:] + 0.2))
    steps = steps / steps[:, -1:] * cells + np.cumsum(cells)[:, None] - cells
    steps, places = np.append(0, steps), np.append(fixed[0], places[:, 1:])
    nodes = np.interp(np.arange(cells.sum() + 1), steps, places)
    holes = _holes(nodes)
    required = holes[1] - holes[0] > 1.5 * spacing(nodes)
    required[[0, -1]] = True
    return Axis(steps, places, nodes, holes, required)


def _holes(nodes: Floats) -> Floats:
    """Bisect the axis again and again at the node nearest the middle; a node's hole is its cell."""
    holes = np.array([nodes, nodes])
    cells = [(0, len(nodes) - 1)]
    while cells:
        low, high = cells.pop()
        if high - low > 1:
            off_centre = np.abs(nodes[low + 1 : high] - (nodes[low] + nodes[high]) / 2)
            middle = low + 1 + int(off_centre.argmin())
            holes[:, middle] = nodes[low], nodes[high]
            cells += [(low, middle), (middle, high)]
    return holes
