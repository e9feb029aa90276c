"""NGSolve meshes of a probe file's tank, refined geometrically towards the electrodes' edges.

The boundary of electrode l, counted from 0, is called `e<l>`, and the wall and the floor are
`tank`. The last coordinate is -depth.
"""

from itertools import pairwise, product

import ngsolve
import numpy as np
from netgen import meshing, occ

from bedlevel.fem.arrays import Floats

from .meshes import TROUGH, TROUGH_PATCHES, Box
from .probes import Keys

RATIO = 0.25  # of the sizes of successive layers of cells


def rod_mesh(document: Keys, case: Floats, layers: int) -> ngsolve.Mesh:
    """Rectangles in the (r, z) half-plane, with extra lines through the case's interface."""
    tank, rod = document["tank"], document["probe"]
    skin, half, rings = rod["diameter"] / 2, rod["electrode_length"] / 2, np.array(rod["rings"])
    steps = np.append(
        0, min(skin, half) * np.append(RATIO ** np.arange(layers), 2.5 ** np.arange(1, 12))
    )
    steps = np.concatenate([-steps, steps])
    corners = np.array([*(rings - half), *(rings + half), rod["length"]])
    graded = corners[:, None] + steps
    nearest = np.abs(graded[..., None] - corners).min(axis=-1) >= 0.999 * np.abs(steps)
    across = np.arange(-15, 16, 1.5) / document["process"]["steepness"]
    interface = case[2] + case[3] * across
    if "upper" in document["process"]:
        interface = np.append(interface, case[2] - case[4] + case[5] * across)
    radii = _lines(skin + steps, tank["radius"])
    depths = _lines(np.append(graded[nearest], interface), tank["depth"])

    mesh = meshing.Mesh(dim=2)
    points: dict[tuple[float, float], meshing.PointId] = {}

    def point(r: float, d: float) -> meshing.PointId:
        if (r, d) not in points:
            points[r, d] = mesh.Add(meshing.MeshPoint(meshing.Pnt(r, -d, 0)))
        return points[r, d]

    liquid = mesh.AddRegion("liquid", dim=2)
    electrodes = [mesh.AddRegion(f"e{index}", dim=1) for index in range(len(rings))]
    shell = mesh.AddRegion("tank", dim=1)
    for (r0, r1), (d0, d1) in product(pairwise(radii), pairwise(depths)):
        if (r0 + r1) / 2 > skin or (d0 + d1) / 2 > rod["length"]:
            cell = [point(r0, d0), point(r0, d1), point(r1, d1), point(r1, d0)]
            mesh.Add(meshing.Element2D(liquid, cell))
            if d1 == depths[-1]:
                mesh.Add(meshing.Element1D(cell[1:3], index=shell))
            if r1 == radii[-1]:
                mesh.Add(meshing.Element1D(cell[2:], index=shell))
            if abs(r0 - skin) < 1e-11:
                for ring in np.flatnonzero(np.abs((d0 + d1) / 2 - rings) < half):
                    mesh.Add(meshing.Element1D(cell[:2], index=electrodes[ring]))
    return ngsolve.Mesh(mesh)


def _lines(positions: Floats, end: float) -> Floats:
    return np.unique(np.append(positions, [0, end]).clip(0, end).round(11))


def solid_mesh(document: Keys, layers: int) -> ngsolve.Mesh:
    """A wall's tank, the trough, or the half y >= 0 of a tee's tank, in curved cells."""
    radius, depth, probe = document["tank"]["radius"], document["tank"]["depth"], document["probe"]
    liquid = occ.Cylinder((0, 0, -depth), occ.Z, radius, depth)
    liquid.faces.name = "tank"
    liquid.faces.Max(occ.Z).name = "surface"
    tee = probe["shape"] == "tee"

    def off_mirror(parts: occ.ListOfShapes) -> list[occ.TopoDS_Shape]:
        return [part for part in parts if not tee or part.center.y > 1e-6]

    if tee:
        bar, boxes = _tee(probe)
        liquid = (liquid - bar) * occ.HalfSpace((0, 0, 0), -occ.Y)
        for edge in off_mirror(liquid.edges):
            edge.hpref = edge.center.y < probe["bar_width"]
    elif probe["shape"] == "wall":
        boxes = _wall(probe, radius)
    else:
        liquid, boxes = _box(TROUGH), [_box(patch) for patch in TROUGH_PATCHES]
    patches = [occ.Glue(off_mirror(liquid.faces)) * box for box in boxes]
    for index, patch in enumerate(patches):
        patch.faces.name = f"e{index}"
        patch.faces.maxh = np.sqrt(sum(face.mass for face in patch.faces)) / 3
        for edge in off_mirror(patch.edges):
            edge.hpref = 1
    geometry = occ.OCCGeometry(occ.Glue([liquid, *patches]))
    mesh = ngsolve.Mesh(geometry.GenerateMesh(maxh=depth / 8, grading=0.35))
    mesh.RefineHP(layers, RATIO)
    mesh.Curve(4)
    return mesh


def _box(box: Box) -> occ.TopoDS_Shape:
    return occ.Box(box[:3], tuple(np.add(box[:3], box[3:])))


def _tee(probe: Keys) -> tuple[occ.TopoDS_Shape, list[occ.TopoDS_Shape]]:
    """The bar, and a box round each band."""
    w, length = probe["bar_width"], probe["electrode_length"]
    bar, span = probe["crossbar_depth"], probe["crossbar_length"]
    stem = _box((-w / 2, -w / 2, -bar, w, w, 2 * bar))
    crossbar = _box((-span / 2, -w / 2, -bar - w / 2, span, w, w))
    bands = [(-w, -w, -d - length / 2, 2 * w, 2 * w, length) for d in probe["stem"]]
    bands += [(x - length / 2, -w, -bar - w, length, 2 * w, 2 * w) for x in probe["crossbar"]]
    return stem + crossbar, [_box(band) for band in bands]


def _wall(probe: Keys, radius: float) -> list[occ.TopoDS_Shape]:
    side = radius * np.sin(probe["electrode_width"] / radius / 2)
    length, count = probe["electrode_length"], probe["count"]
    return [
        _box((0, -side, -depth - length / 2, 2 * radius, 2 * side, length)).Rotate(
            occ.Axis((0, 0, 0), occ.Z), 360 * (k + 0.5) / count
        )
        for depth, k in product(probe["rings"], range(count))
    ]
