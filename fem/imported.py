"""Finer levels of a mesh that was made elsewhere. Its flat faces are taken as the true shape."""

from dataclasses import dataclass, replace
from itertools import combinations, permutations, product

import numpy as np
from scipy.spatial import KDTree

from .arrays import Floats, Ints
from .mesh import Mesh, areas, electrode_areas, group_rows
from .meshing.grading import POWER, Spacing

# The field is singular at an electrode's rim. On level 1, an edge is halved until it is shorter
# than RIM_CELL times the electrode's width, plus GROWTH times its distance from the rim.
RIM_CELL, GROWTH = 0.6, 0.6
RIM_LAYERS = 3  # The edges that leave a rim are then halved this many times more.
LAYERED_ELEMENTS = 30_000  # A larger mesh gets no thin layers, or its third level would not fit.


@dataclass(frozen=True)
class Imported:
    """A checked mesh, as a shape: level 1 is graded towards the electrodes' rims by bisection."""

    base: Mesh
    orders = 2.1, 3.0  # bisection grades less smoothly than the built-in shapes' maps

    @property
    def depth(self) -> float:
        return float(self.base.depths.max())

    @property
    def depths(self) -> Floats:
        """(L,) m, of the electrodes' centroids."""
        mesh = self.base
        moments = areas(mesh.nodes[mesh.faces]) * mesh.depths[mesh.faces].mean(axis=1)
        return mesh.copies * np.bincount(mesh.owner, moments) / electrode_areas(mesh)

    @property
    def electrode_length(self) -> float:
        return float(_widths(self.base).min())

    def mesh(self, level: int, spacing: Spacing) -> Mesh:
        mesh, widths = self.base, _widths(self.base)
        while True:
            edges, steps = _longest_first(mesh)
            rim, owner = _rims(mesh)
            middles = mesh.nodes[edges].mean(axis=1)
            away, nearest = KDTree(mesh.nodes[rim].mean(axis=1)).query(middles)
            long = np.linalg.norm(steps, axis=1) > RIM_CELL * widths[owner[nearest]] + GROWTH * away
            if len(mesh.elements) < LAYERED_ELEMENTS:
                long |= np.abs(steps[:, 2]) > 2 * spacing(mesh.depths[edges].mean(axis=1))
            if not long.any():
                break
            mesh = bisect(mesh, edges[long])
        for _ in range(RIM_LAYERS):
            edges, _ = _longest_first(mesh)
            mesh = bisect(mesh, edges[np.isin(edges, rim).sum(axis=1) == 1])
        return subdivide(mesh, level, np.unique(rim))


def _longest_first(mesh: Mesh) -> tuple[Ints, Floats]:
    """The mesh's edges (K, 2) and their vectors (K, 3) m."""
    edges = _edges(mesh.elements)
    edges = edges[np.unique(group_rows(edges)[0], return_index=True)[1]]
    steps = mesh.nodes[edges[:, 1]] - mesh.nodes[edges[:, 0]]
    order = np.argsort(-np.linalg.norm(steps, axis=1), kind="stable")
    return edges[order], steps[order]


def _edges(cells: Ints) -> Ints:
    """The edges of each cell in turn, (C k (k - 1) / 2, 2), with the lower node first."""
    return np.sort(cells[:, list(combinations(range(cells.shape[1]), 2))].reshape(-1, 2), axis=1)


def _rims(mesh: Mesh) -> tuple[Ints, Ints]:
    """The edges (K, 2) that bound an electrode, and their electrodes (K,)."""
    edges, owner = _edges(mesh.faces), np.repeat(mesh.owner, 3)
    single = group_rows(np.column_stack([edges, len(mesh.nodes) + owner]))[1] == 1
    # An electrode that is a closed surface has no rim; any one of its edges stands in.
    single[np.unique(owner, return_index=True)[1]] |= np.bincount(owner, single) == 0
    return edges[single], owner[single]


def _widths(mesh: Mesh) -> Floats:
    """4 area / perimeter (L,) m: the side of a square electrode, or the diameter of a disc."""
    rim, owner = _rims(mesh)
    lengths = np.linalg.norm(mesh.nodes[rim[:, 0]] - mesh.nodes[rim[:, 1]], axis=1)
    return 4 * electrode_areas(mesh) / (mesh.copies * np.bincount(owner, lengths))


def bisect(mesh: Mesh, edges: Ints) -> Mesh:
    """Halve `edges` (K, 2), lower node first. Cells take them in one order, so they conform."""
    if not len(edges):
        return mesh
    nodes = np.vstack([mesh.nodes, mesh.nodes[edges].mean(axis=1)])
    keys = edges @ [len(nodes), 1]
    order = np.argsort(keys)

    def split(cells: Ints) -> tuple[Ints, Ints]:
        """The new cells, and the old cell of each."""
        done, parent = [], np.arange(len(cells))
        while len(cells):
            own = (_edges(cells) @ [len(nodes), 1]).reshape(len(cells), -1)
            found = order[np.searchsorted(keys, own, sorter=order).clip(max=len(keys) - 1)]
            first = np.where(keys[found] == own, found, len(keys)).min(axis=1)
            whole = first == len(keys)
            done.append((cells[whole], parent[whole]))
            cells, first = cells[~whole], first[~whole, None]
            halves = [
                np.where(cells == end[first], len(mesh.nodes) + first, cells) for end in edges.T
            ]
            cells, parent = np.vstack(halves), np.tile(parent[~whole], 2)
        return np.vstack([part[0] for part in done]), np.concatenate([part[1] for part in done])

    faces, parent = split(mesh.faces)
    elements = split(mesh.elements)[0]
    return replace(mesh, nodes=nodes, elements=elements, faces=faces, owner=mesh.owner[parent])


def subdivide(mesh: Mesh, level: int, singular: Ints) -> Mesh:
    """Cut each tetrahedron into level³ (Freudenthal), crowded towards the `singular` nodes.

    A new node is the mean of `level` old ones, with repeats. If a share t of them is not
    singular, their weight falls from t to t^POWER.
    """
    cells = np.sort(mesh.elements, axis=1), np.sort(mesh.faces, axis=1)
    (inner, tetrahedra), (outer, triangles) = _lattice(3, level), _lattice(2, level)
    parents = np.vstack(
        [cells[0][:, inner].reshape(-1, level), cells[1][:, outer].reshape(-1, level)]
    )
    label = group_rows(parents)[0]
    parents = parents[np.unique(label, return_index=True)[1]]
    plain = ~np.isin(parents, singular)
    t = plain.mean(axis=1, keepdims=True)
    weights = np.where(plain, t ** (POWER - 1), (1 - t**POWER) / np.maximum(1 - t, 1e-300)) / level
    in_elements, in_faces = np.split(label, [len(mesh.elements) * len(inner)])
    return Mesh(
        np.einsum("nk,nkx->nx", weights, mesh.nodes[parents]),
        in_elements.reshape(-1, len(inner))[:, tetrahedra].reshape(-1, 4),
        in_faces.reshape(-1, len(outer))[:, triangles].reshape(-1, 3),
        np.repeat(mesh.owner, len(triangles)),
        mesh.copies,
    )


def _lattice(dimension: int, level: int) -> tuple[Ints, Ints]:
    """One simplex subdivided: its nodes (P, level) as lists of corners, and its cells.

    The cells are the staircase paths through unit cubes that stay in level >= x >= y >= z >= 0.
    """
    paths = np.array([
        np.cumsum([start, *np.eye(dimension, dtype=int)[list(steps)]], axis=0)
        for start in product(range(level), repeat=dimension)
        for steps in permutations(range(dimension))
    ])  # fmt: skip
    paths = paths[(np.diff(paths) <= 0).all(axis=(1, 2))]
    points, cells = np.unique(paths.reshape(-1, dimension), axis=0, return_inverse=True)
    corners = (points[:, :, None] > np.arange(level)).sum(axis=1)
    return corners, cells.reshape(-1, dimension + 1)
