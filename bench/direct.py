"""One direct solve against scikit-fem, CHOLMOD and pyGIMLi, on the same meshes.

Set-up is not timed. Ours holds the element matrices, which scikit-fem and pyGIMLi compute again for
each σ. So CHOLMOD is also timed alone, on a matrix that is already assembled.
"""

from functools import partial
from math import inf

import numpy as np

from bedlevel.app.probe.files.meshes import read_mesh
from bedlevel.fem import cem
from bedlevel.fem.mesh import Mesh

from . import meshes, solvers
from .report import figure, heading
from .timing import median_seconds
from .yardstick import materials, tensor_mesh


def compare(label: str, mesh: Mesh) -> None:
    conductivity, impedance = materials(mesh)
    solve = partial(cem.solve, cem.assemble(mesh), conductivity, impedance)
    resistance, seconds = solve().resistance, median_seconds(solve)
    heading(f"bedlevel on {label}, {len(mesh.nodes):,} nodes and {mesh.electrodes} electrodes")
    figure("one solve", seconds, "s")
    for name, set_up, target in (  # with the least speed-up that is a target
        ("CHOLMOD alone", partial(solvers.skfem_cholmod, assembled=conductivity), -inf),
        ("scikit-fem + CHOLMOD, symbolic factor reused", solvers.skfem_cholmod, -inf),
        ("scikit-fem + splu, symmetric mode", solvers.skfem_splu, 1),
        ("pyGIMLi", solvers.pygimli, -inf),
    ):
        peer = partial(set_up(mesh, impedance), conductivity)
        difference = np.abs(peer() - resistance).max() / np.abs(resistance).max()
        theirs = median_seconds(peer)
        heading(name)
        figure("relative difference in R", difference, most=1e-9)
        figure("one solve", theirs, "s")
        figure("our speed-up", theirs / seconds, "x", least=target)


def main() -> None:
    compare("a tensor mesh", tensor_mesh())
    compare("a Gmsh mesh", read_mesh(meshes.cylinder()))
