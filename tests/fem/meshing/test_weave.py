"""Woven meshes fill their box, with no gap, overlap or hanging node."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bedlevel.fem.elements import element_stiffness
from bedlevel.fem.meshing.weave import chain, weave
from tests.fem.meshes import boundary, facet_counts, measures

# Sixteenths, so that the midpoints of different lines often tie.
lines = st.sets(st.integers(1, 15), max_size=4).map(lambda s: np.array(sorted({0, 16, *s})) / 16)


def assert_fills(points, cells, content, skin):
    sizes = measures(points, cells)
    assert sizes.min() > 1e-9
    assert sizes.sum() == pytest.approx(content, rel=1e-12)
    assert max(facet_counts(cells).values()) <= 2
    assert measures(points, boundary(cells)).sum() == pytest.approx(skin, rel=1e-12)
    assert len(np.unique(cells)) == len(points)


@given(lines, st.data())
def test_any_lines_fill_the_square_and_the_cube(xs, data):
    square = weave(*chain(xs), [data.draw(lines) for _ in xs])
    assert_fills(*square, 1, 4)
    assert_fills(*weave(*square, [data.draw(lines) for _ in square[0]]), 1, 6)


@given(st.data())
def test_a_plane_with_a_node_on_every_line_is_not_cut(data):
    square = weave(*chain(np.linspace(0, 1, 3)), [data.draw(lines) for _ in range(3)])
    points, cells = weave(*square, [np.union1d(data.draw(lines), 0.3) for _ in square[0]])
    heights = points[cells, 2]
    assert ((heights <= 0.3).all(axis=1) | (heights >= 0.3).all(axis=1)).all()


@given(lines, lines)
def test_a_line_of_one_node_makes_a_tip(first, second):
    mesh = weave(*chain(np.arange(3.0)), [np.zeros(1), first, second])
    assert_fills(*mesh, 1.5, 4 + np.sqrt(2))


@given(lines, lines, lines)
def test_equal_lines_make_no_obtuse_angle(xs, ys, zs):
    square = weave(*chain(xs), [ys] * len(xs))
    points, cells = weave(*square, [zs] * len(square[0]))
    i, j = np.triu_indices(4, 1)
    assert element_stiffness(points[cells])[:, i, j].max() < 1e-12
