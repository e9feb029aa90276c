"""Graded meshes of a cylindrical tank with a tee, a rod, or electrodes on its wall.

All lengths are in metres, and depths run down from the surface. Each shape makes the mesh of any
level, for a `spacing` of horizontal layers. Electrodes are numbered in the order they are listed.
The wall and the floor of a `conducting` tank are bare metal. That changes no node of the mesh.
"""

from dataclasses import dataclass, replace

import numpy as np

from .arrays import Floats
from .mesh import Mesh, from_marked_nodes
from .meshing.grading import Spacing, graded_axis
from .meshing.weave import chain, weave

# Densities of `graded_axis`, chosen so that levels 1 to 3 extrapolate to within about 0.5 %.
ALONG = 0.45  # the tee, in x and in depth
ACROSS = 0.55  # the tee, in y
WALL = 0.5
RADIAL = 0.65  # from the wall inwards
ROD = 1.2  # in effect a plane problem, so it can afford more

# Of the error's second term. The smooth part of the field gives 4; the electrodes' edges and the
# meshes' lack of symmetry give about 3.
ORDERS = 3.0, 4.0

NEAR = 3.0  # lines within this many half-widths of an electrode keep all their nodes
COARSEN = 1.5  # beyond that, a level-1 cell may be this many times its distance from them
WEDGES = 256  # the rod's tank is meshed as one of this many wedges
SLACK = 1 + 1e-6  # lets a node that lies on an edge count as inside


def _allowed(distance: float, size: float) -> float:
    """The longest level-1 cell on a line at this distance from the electrodes."""
    return COARSEN * distance if distance > NEAR * size else 0.0


def _ends(centres: Floats, length: float, low: float, high: float) -> Floats:
    """The electrodes' edges along an axis, but for those at its ends, which are not singular."""
    ends: Floats = np.concatenate([centres - length / 2, centres + length / 2])
    return ends[(ends > low + 1e-6 * length) & (ends < high - 1e-6 * length)]


@dataclass(frozen=True)
class Tee:
    """An upside-down T of square bar on the tank's axis, with bands round it as electrodes.

    Electrode l is centred at x = `offsets[l]` along the crossbar and at `depths[l]`. It is on the
    crossbar if that is the crossbar's depth. The mesh is the half y >= 0 of the tank.
    """

    radius: float
    depth: float
    bar_width: float
    electrode_length: float
    crossbar_depth: float
    crossbar_length: float
    offsets: Floats
    depths: Floats
    conducting: bool = False
    orders = ORDERS

    def mesh(self, level: int, spacing: Spacing) -> Mesh:
        """Mesh a box in (arc, depth, x), and bend it into the cylinder: y = r sin(arc / r)."""
        r, half, arm = self.radius, self.bar_width / 2, self.crossbar_length / 2
        bar, length = self.crossbar_depth, self.electrode_length
        size = min(half, length / 2)
        side, top, chord = r * np.arcsin(half / r), r * np.pi / 2, np.sqrt(r**2 - half**2)
        on_stem = self.depths != bar
        x_edges = np.append(_ends(self.offsets[~on_stem], length, -r, r), [-half, half])
        d_edges = _ends(self.depths[on_stem], length, 0, self.depth)
        d_edges = np.append(d_edges, [bar - half, bar + half])
        y_axis = graded_axis([0, top], side, size, ACROSS, lambda _: 0.7 * r)
        d_axis = graded_axis([0, self.depth], d_edges, size, ALONG, spacing)
        x_axis = graded_axis([-chord, -arm, arm, chord], x_edges, size, ALONG, lambda _: 0.7 * r)

        arcs = y_axis.line(level)
        section = weave(*chain(arcs), [d_axis.line(level, _allowed(a - side, size)) for a in arcs])
        beside_stem = np.maximum(x_axis.holes[0], -x_axis.holes[1]) - half

        def x_line(arc: float, depth: float) -> Floats:
            from_crossbar = _allowed(max(arc - side, abs(depth - bar) - half), size)
            from_stem = _allowed(max(arc - side, depth - bar - half), size)
            allowed = np.minimum(from_crossbar, np.maximum(from_stem, COARSEN * beside_stem))
            return x_axis.line(level, allowed) if arc < arcs[-1] else np.zeros(1)

        points, elements = weave(*section, [x_line(*point) for point in section[0]])
        arc, d, x = points[elements].mean(axis=1).T
        solid = ((np.abs(x) < half) & (d < bar)) | ((np.abs(x) < arm) & (np.abs(d - bar) < half))
        elements = elements[~(solid & (arc < side))]

        arc, d, x = points.T
        mark = np.full(len(points), -1)
        for index, (offset, depth) in enumerate(zip(self.offsets, self.depths, strict=True)):
            wide, high = (half, length / 2) if on_stem[index] else (length / 2, half)
            inside = (np.abs(x - offset) < wide * SLACK) & (np.abs(d - depth) < high * SLACK)
            mark[inside & (arc < side * SLACK)] = index
        metal = (np.abs(x) * SLACK > chord) | (arc == arcs[-1]) | (d * SLACK > self.depth)
        # Each line shrinks to the tank's chord, at its ends alone for as long as they have room.
        end = np.minimum(r * np.cos(arc / r), chord)
        knee = np.minimum(arm, end * max(arm / chord, 0.8))
        beyond = np.sign(x) * np.maximum(np.abs(x) - arm, 0)
        x = (x - beyond) * knee / arm + beyond * (end - knee) / (chord - arm)
        nodes = np.column_stack([x, r * np.sin(arc / r), -d])
        mesh = from_marked_nodes(nodes, elements, mark, 2, metal if self.conducting else None)
        # A band that is flush with the crossbar's end does not cover the end itself.
        band = (np.abs(mesh.nodes[mesh.faces, 0]) < arm / SLACK).any(axis=1)
        return replace(mesh, faces=mesh.faces[band], owner=mesh.owner[band])


@dataclass(frozen=True)
class Rod:
    """A round rod on the tank's axis, with rings centred at `depths`. The mesh is a thin wedge."""

    radius: float
    depth: float
    diameter: float
    length: float
    electrode_length: float
    depths: Floats
    conducting: bool = False
    orders = ORDERS

    def mesh(self, level: int, spacing: Spacing) -> Mesh:
        """Mesh a box in (radius, depth, angle), one cell wide in angle."""
        skin, length = self.diameter / 2, self.electrode_length
        size = min(skin, length / 2)
        edges = np.append(_ends(self.depths, length, 0, self.depth), self.length)
        r_axis = graded_axis([0, self.radius], skin, size, ROD, lambda _: self.radius / 3)
        d_axis = graded_axis([0, self.depth], edges, size, ROD, lambda d: spacing(d) / 2)
        radii = r_axis.line(level)
        lines = [d_axis.line(level, _allowed(r - skin, size) / 3) for r in radii]
        section = weave(*chain(radii), lines)
        sides = np.array([-1, 1]) * np.pi / WEDGES
        points, elements = weave(*section, [sides if r else np.zeros(1) for r in section[0][:, 0]])
        r, d, _ = points[elements].mean(axis=1).T
        elements = elements[(r > skin) | (d > self.length)]

        r, d, angle = points.T
        mark = np.full(len(points), -1)
        for index, depth in enumerate(self.depths):
            on_skin = np.abs(r - skin) < skin * (SLACK - 1)
            mark[on_skin & (np.abs(d - depth) < length / 2 * SLACK)] = index
        nodes = np.column_stack([r * np.cos(angle), r * np.sin(angle), -d])
        metal = (r == radii[-1]) | (d * SLACK > self.depth)
        return from_marked_nodes(nodes, elements, mark, WEDGES, metal if self.conducting else None)


@dataclass(frozen=True)
class Wall:
    """Rectangular electrodes on the tank's wall, centred at `angles` (rad) and `depths`.

    Angles lie between 0 and 2π, and no electrode reaches either.
    """

    radius: float
    depth: float
    electrode_width: float
    electrode_length: float
    angles: Floats
    depths: Floats
    orders = ORDERS

    def mesh(self, level: int, spacing: Spacing) -> Mesh:
        """Mesh a box in (radius, arc along the wall, depth), and join its two sides."""
        r, width, length = self.radius, self.electrode_width, self.electrode_length
        size = min(width, length) / 2
        start = r * self.angles.min() - width / 2  # the seam runs along an electrode's edge
        turn = 2 * np.pi * r
        edges = np.append(_ends(r * self.angles - start, width, 0, turn), [0, turn])
        a_axis = graded_axis([], edges, size, WALL, lambda _: r / 2)
        d_edges = _ends(self.depths, length, 0, self.depth)
        d_axis = graded_axis([0, self.depth], d_edges, size, WALL, spacing)
        radii = graded_axis([0], r, size, RADIAL, lambda _: r / 2).line(level)

        rings = [a_axis.line(level, _allowed(r - ring, size) * r / ring) for ring in radii[1:]]
        points, triangles = weave(*chain(radii), [np.zeros(1), *rings])
        first = np.searchsorted(points[:, 0], points[:, 0])  # of the point's ring
        triangles = np.where(points[:, 1] > turn / SLACK, first, np.arange(len(points)))[triangles]
        lines = [d_axis.line(level, _allowed(r - ring, size)) for ring in points[:, 0]]
        points, elements = weave(points, triangles, lines)

        ring, arc, d = points.T
        angle = (arc + start) / r
        mark = np.full(len(points), -1)
        for index, (centre, depth) in enumerate(zip(self.angles, self.depths, strict=True)):
            across = np.abs(angle - centre) < width / r / 2 * SLACK
            mark[(ring == radii[-1]) & across & (np.abs(d - depth) < length / 2 * SLACK)] = index
        nodes = np.column_stack([ring * np.cos(angle), ring * np.sin(angle), -d])
        return from_marked_nodes(nodes, elements, mark)
