"""`check` accepts sound meshes, and names what is wrong with the others."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given

from bedlevel.fem.mesh import check, from_marked_nodes
from tests.fem import meshes

CUBE = meshes.cube(2)
CENTRE = 13  # its one inner node


def moved(position):
    nodes = CUBE.nodes.copy()
    nodes[CENTRE] = position
    return replace(CUBE, nodes=nodes)


def with_face(face):
    return replace(CUBE, faces=np.vstack([CUBE.faces, face]), owner=np.append(CUBE.owner, 1))


def with_element(corners, new_nodes):
    nodes = np.vstack([CUBE.nodes, np.reshape(new_nodes, (-1, 3))])
    return replace(CUBE, nodes=nodes, elements=np.vstack([CUBE.elements, corners]))


FAR = np.eye(4, 3) + 1
DAMAGED = {
    "inverted": (moved([0.11, 0.052, 0.053]), "is inverted"),
    "repeated element": (with_element(CUBE.elements[5], []), "is inverted"),
    "flat": (moved([0.1, 0.052, 0.053]), "has no volume"),
    "repeated corner": (with_element([0, 1, 3, 3], []), "element 49 has no volume"),
    "island": (with_element([27, 28, 29, 30], FAR), "2 loose parts"),
    "joined at a point": (with_element([26, 27, 28, 29], FAR[:3]), "2 loose parts"),
    "loose node": (replace(CUBE, nodes=np.vstack([CUBE.nodes, FAR])), "loose nodes"),
    "empty electrode": (replace(CUBE, owner=2 * CUBE.owner), "electrode 2 is empty"),
    "inner face": (with_face([0, 1, CENTRE]), "electrode 2 .* off the boundary"),
    "no such face": (with_face([0, 2, 26]), "electrode 2 .* off the boundary"),
    "shared face": (with_face(CUBE.faces[0]), "another electrode covers"),
}


@given(meshes.bodies())
def test_sound_meshes_pass_in_either_orientation(body):
    check(body[0])


@pytest.mark.parametrize("damage", DAMAGED)
def test_damage_is_named(damage):
    mesh, message = DAMAGED[damage]
    with pytest.raises(ValueError, match=message):
        check(mesh)


def test_marked_nodes_become_electrodes_and_unused_nodes_go():
    mark = np.full(len(CUBE.nodes), -1)
    mark[CUBE.faces] = CUBE.owner[:, None]
    mesh = from_marked_nodes(np.vstack([FAR, CUBE.nodes]), CUBE.elements + 4, np.r_[[0] * 4, mark])
    check(mesh)
    np.testing.assert_array_equal(mesh.nodes, CUBE.nodes)
    np.testing.assert_allclose(meshes.electrode_areas(mesh), 0.1 * 0.05)
