"""The unit of speed: one solve by scikit-fem and CHOLMOD, on 11,200 nodes with 17 electrodes.

The mesh is scikit-fem's own tensor mesh. The peer solves it faster than a Gmsh mesh of that size.
"""

from functools import cache

import numpy as np
import skfem

from bedlevel.fem.arrays import Floats
from bedlevel.fem.mesh import Mesh, from_marked_nodes

from . import solvers
from .timing import median_seconds

NODES = 20, 20, 28
ELECTRODES = 17


@cache
def tensor_mesh() -> Mesh:
    """A cube of 2 m, with patches of 2 x 2 nodes in two opposite columns."""
    axes = [np.linspace(-2, 0, count) for count in NODES]
    grid = skfem.MeshTet.init_tensor(*axes)
    i, j, k = (np.searchsorted(axis, along) for axis, along in zip(axes, grid.p, strict=True))
    mark = np.full(len(i), -1)
    for index in range(ELECTRODES):
        side, height = index % 2 * (NODES[1] - 1), 4 + index
        mark[np.isin(i, [9, 10]) & (j == side) & np.isin(k, [height, height + 1])] = index
    return from_marked_nodes(grid.p.T, grid.t.T.astype(np.intp), mark)


def materials(mesh: Mesh) -> tuple[Floats, Floats]:
    """Random σ (E,) S/m and z (L,) ohm m²."""
    rng = np.random.default_rng(0)
    return rng.uniform(0.02, 0.1, len(mesh.elements)), rng.uniform(0.01, 1, mesh.electrodes)


def peer_seconds() -> float:
    """Assembly, numeric factorisation and all right-hand sides, at the present load."""
    conductivity, impedance = materials(tensor_mesh())
    solve = solvers.skfem_cholmod(tensor_mesh(), impedance)
    return median_seconds(lambda: solve(conductivity), 15)
