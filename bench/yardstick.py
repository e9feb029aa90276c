"""The unit of speed: one solve by scikit-fem and CHOLMOD, on 11,000 nodes with 17 electrodes."""

from functools import cache

import numpy as np

from bedlevel.app.probe.files.meshes import read_mesh
from bedlevel.fem.arrays import Floats
from bedlevel.fem.mesh import Mesh

from . import meshes, solvers
from .timing import median_seconds


@cache
def standard_problem() -> tuple[Mesh, Floats, Floats]:
    """The mesh, with random σ (E,) S/m and z (L,) ohm m²."""
    mesh, rng = read_mesh(meshes.cylinder()), np.random.default_rng(0)
    return mesh, rng.uniform(0.02, 0.1, len(mesh.elements)), rng.uniform(0.01, 1, mesh.electrodes)


@cache
def peer_seconds() -> float:
    """Assembly, numeric factorisation and all right-hand sides. Measured once in a run."""
    mesh, conductivity, impedance = standard_problem()
    solve = solvers.skfem_cholmod(mesh, impedance)
    return median_seconds(lambda: solve(conductivity), 15)
