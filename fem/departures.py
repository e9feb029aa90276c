"""The change in R when the liquid or the tank departs from what was modelled.

These only say in which directions a real tank may move a frame, so a coarse mesh is enough.
"""

from dataclasses import dataclass, replace

import numpy as np

from .arrays import Floats
from .cases import split
from .fast.reduced import Discretisation
from .mesh import Mesh
from .profile import slab_means

# The surface is moved up and down by this share of the highest electrode's depth, but by no more
# than the second share of the tank's depth.
SURFACE_MOVES = 0.5, 0.06


@dataclass(frozen=True)
class Responses:
    """`grid` is the tank as modelled, and `others` are changed tanks with the same slabs."""

    grid: Discretisation
    weights: Floats
    others: list[Discretisation]

    def __call__(self, case: Floats) -> Floats:
        """ΔR (M + W, L, L) ohm for M relative changes of resistivity, and then each other tank.

        `weights` (M, Q) are those changes in each slab. Raising the resistivity of slab q by the
        share δ raises R by δ σ_q X'A_q X, the power that the solved fields X dissipate there.
        """
        grid, solution = self.grid, self.grid.solve(case)
        sigma = slab_means(split(case, grid.electrodes)[0], grid.steepness, grid.slabs.edges)
        powers = []
        for conductivity, (nodes, matrix) in zip(sigma, grid.parts[: len(sigma)], strict=True):
            fields = solution.fields[nodes]
            powers.append(conductivity * fields.T @ (matrix @ fields))
        changes = [other.resistance(case) - solution.resistance for other in self.others]
        return np.array([*np.tensordot(self.weights, powers, 1), *changes])


def moved_surfaces(mesh: Mesh) -> list[Mesh]:
    """The mesh with its surface raised, and lowered. Only the liquid above the electrodes moves."""
    highest = mesh.depths[mesh.faces].min()
    move = min(SURFACE_MOVES[0] * highest, SURFACE_MOVES[1] * mesh.depths.max())
    if not move:
        return []
    rise = move * np.maximum(1 - mesh.depths / highest, 0)
    return [replace(mesh, nodes=mesh.nodes + np.outer(side * rise, [0, 0, 1])) for side in (1, -1)]
