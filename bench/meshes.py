"""Meshes that Gmsh makes. An electrode is the part of the tank's boundary inside a box."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import gmsh

from .scratch import SCRATCH

Box = tuple[float, float, float, float, float, float]  # the least x, y, z, then the three sides

TROUGH: Box = (0, 0, -1, 0.8, 0.5, 1)
TROUGH_PATCHES: list[Box] = [
    *((-0.01, 0.2, z, 0.02, 0.1, 0.06) for z in (-0.25, -0.5, -0.75)),
    *((0.5, 0.49, z, 0.08, 0.02, 0.08) for z in (-0.35, -0.7)),
    (0.3, 0.15, -1.01, 0.2, 0.15, 0.02),
]


@cache
def trough() -> Path:
    """A coarse mesh with flat sides, so that it has the exact shape."""
    return _write("trough", lambda: gmsh.model.occ.addBox(*TROUGH), TROUGH_PATCHES, 0.1)


@cache
def cylinder() -> Path:
    """About 7,600 nodes: 1 m in radius and 2 m deep, with 17 patches in two opposite columns."""
    patches = [(-0.075, 0.9 if k % 2 else -1.1, -0.25 - 0.1 * k, 0.15, 0.2, 0.1) for k in range(17)]
    return _write(
        "cylinder", lambda: gmsh.model.occ.addCylinder(0, 0, -2, 0, 0, 2, 1), patches, 0.093
    )


def _write(name: str, add_tank: Callable[[], int], patches: Sequence[Box], size: float) -> Path:
    gmsh.initialize()
    gmsh.option.setNumber("General.Terminal", 0)
    gmsh.option.setNumber("Mesh.MeshSizeMax", size)
    gmsh.option.setNumber("Mesh.MeshSizeMin", size)
    occ = gmsh.model.occ
    tank = [(3, add_tank())]
    skin = occ.getEntities(2)
    faces = [occ.intersect(occ.copy(skin), [(3, occ.addBox(*box))])[0] for box in patches]
    _, pieces = occ.fragment(tank, [face for (face,) in faces])
    occ.synchronize()
    gmsh.model.addPhysicalGroup(3, [tag for _, tag in pieces[0]], name="liquid")
    for number, piece in enumerate(pieces[1:], 1):
        gmsh.model.addPhysicalGroup(2, [tag for _, tag in piece], name=f"electrode_{number}")
    gmsh.model.mesh.generate(3)
    gmsh.write(str(path := SCRATCH / f"{name}.msh"))
    gmsh.finalize()
    return path
