"""Simplex meshes woven from parallel lines of nodes, each line with its own spacing."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints


def weave(points: Floats, cells: Ints, lines: Sequence[Floats]) -> tuple[Floats, Ints]:
    """Extrude a simplex mesh by one dimension: segments to triangles, triangles to tetrahedra.

    A line of nodes stands on each point. A front sweeps along the lines of each cell, passing
    their segments in the order of their midpoints. Each segment, joined to the front's node on
    the cell's other lines, is one new simplex. Neighbouring cells see their shared lines in the
    same order, so the mesh conforms, and a plane with a node on every line is never cut.
    Equal lines give Kuhn's right-angled simplices.

    points   (P, d)
    cells    (C, k)   indices of points
    lines    P rising arrays of the new coordinate; all span one interval, or hold one node
    returns  points (N, d + 1), line after line, and cells (E, k + 1)
    """
    counts = np.array([len(line) for line in lines])
    line_of_node = np.repeat(np.arange(len(lines)), counts)
    along = np.concatenate(lines)
    start = np.flatnonzero(np.diff(line_of_node) == 0)  # the first node of each segment
    line_of_segment = line_of_node[start]
    order = np.lexsort((-line_of_segment, along[start] + along[start + 1]))
    turn = np.argsort(order)  # when the front passes each segment
    sorted_key = line_of_segment * len(start) + turn
    first_segment = np.cumsum(counts - 1) - (counts - 1)

    cell, offset = ragged_range((counts - 1)[cells].ravel())
    segment = first_segment[cells.ravel()[cell]] + offset
    cell_lines = cells[cell // cells.shape[1]]
    # Segments passed on each line; every earlier line has one more node than it has segments.
    front = np.searchsorted(sorted_key, cell_lines * len(start) + turn[segment, None]) + cell_lines
    return (
        np.column_stack([points[line_of_node], along]),
        np.column_stack([front, start[segment] + 1]),
    )


def chain(coordinates: Floats) -> tuple[Floats, Ints]:
    """The one-dimensional mesh on rising coordinates (P,): points (P, 1), segments (P - 1, 2)."""
    index = np.arange(len(coordinates) - 1)
    return coordinates[:, None], np.column_stack([index, index + 1])


def ragged_range(counts: Ints) -> tuple[Ints, Ints]:
    """All pairs (i, j) with 0 <= j < counts[i], as two flat arrays."""
    row = np.repeat(np.arange(len(counts)), counts)
    return row, np.arange(len(row)) - (np.cumsum(counts) - counts)[row]
