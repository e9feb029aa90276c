"""Separators part the graph, and thinning finds the least one."""

import numpy as np

from bedlevel.fem import cem
from bedlevel.fem.fast.dissection import MERGED, dissect, thin
from tests.fem import meshes


def test_thinning_moves_a_separator_to_a_waist():
    """Layers of six nodes, each joined to all of the next, but for one layer of two."""
    layer = np.repeat(np.arange(21), [6] * 12 + [2] + [6] * 8)
    edges = np.array(np.nonzero(layer[:, None] + 1 == layer))
    before, after = thin(edges, layer < 10, layer > 10)
    np.testing.assert_array_equal(before, layer < 12)
    np.testing.assert_array_equal(after, layer > 12)


def test_thinned_halves_share_no_edge():
    mesh = meshes.crooked_box((11, 10, 9), 2, np.random.default_rng(0))
    edges = cem.assemble(mesh).edges
    edges = edges[:, edges.max(axis=0) < len(mesh.nodes)]
    after = mesh.nodes.sum(axis=1) > np.median(mesh.nodes.sum(axis=1))
    before = ~after
    before[edges[:, after[edges].any(axis=0)]] = False
    left, right = thin(edges, before, after)
    assert not (left[edges].any(axis=0) & right[edges].any(axis=0)).any()
    assert not (left & right).any()
    assert left.sum() + right.sum() > before.sum() + after.sum()


def test_a_bar_is_parted_by_its_middle_cross_section():
    """The section is too large to take in others, and the bar too small to be thinned."""
    layer = np.repeat(np.arange(9), MERGED)
    edges = np.array(np.nonzero(layer[:, None] + 1 == layer))
    blocks = dissect(np.outer(layer, np.ones(3)), edges, np.arange(len(layer)))
    np.testing.assert_array_equal(blocks[-1], np.flatnonzero(layer == 4))
    np.testing.assert_array_equal(
        layer[np.concatenate(blocks[:-1])] > 4, np.repeat([0, 1], 4 * MERGED)
    )
