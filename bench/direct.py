"""One direct solve against scikit-fem and pyGIMLi, on the same mesh. Set-up is not timed."""

from functools import partial
from math import inf

import numpy as np

from bedlevel.fem import cem

from . import solvers
from .report import figure, heading
from .timing import median_seconds
from .yardstick import standard_problem

PEERS = [  # with the least speed-up that is a target
    ("scikit-fem + splu, symmetric mode", solvers.skfem_splu, 1),
    ("scikit-fem + CHOLMOD, symbolic factor reused", solvers.skfem_cholmod, -inf),
    ("pyGIMLi", solvers.pygimli, -inf),
]


def main() -> None:
    mesh, conductivity, impedance = standard_problem()
    solve = partial(cem.solve, cem.assemble(mesh), conductivity, impedance)
    resistance, seconds = solve().resistance, median_seconds(solve)
    heading(f"bedlevel, {len(mesh.nodes):,} nodes and {mesh.electrodes} electrodes")
    figure("one solve", seconds, "s")
    for name, set_up, target in PEERS:
        peer = partial(set_up(mesh, impedance), conductivity)
        difference = np.abs(peer() - resistance).max() / np.abs(resistance).max()
        theirs = median_seconds(peer)
        heading(name)
        figure("relative difference in R", difference, most=1e-9)
        figure("one solve", theirs, "s")
        figure("our speed-up", theirs / seconds, "x", least=target)
