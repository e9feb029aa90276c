"""Tetrahedral meshes with electrodes on their boundary."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .arrays import Bools, Floats, Ints

TRIANGLES = np.array(list(combinations(range(4), 3)))  # the four faces of a tetrahedron


@dataclass(frozen=True)
class Mesh:
    """A conducting body. z points up, and the highest node lies in the liquid's surface.

    nodes     (N, 3)  m
    elements  (E, 4)  the nodes of each tetrahedron, in either orientation
    faces     (F, 3)  the boundary triangles that electrodes cover; all others insulate
    owner     (F,)    the electrode of each face, from 0 to L - 1
    copies    how many mirror images of the mesh make up the body: 2 if it is half of it
    metal     (N,)    if given, the nodes that bare metal holds at one floating potential
    """

    nodes: Floats
    elements: Ints
    faces: Ints
    owner: Ints
    copies: int = 1
    metal: Bools | None = None

    @property
    def electrodes(self) -> int:
        return int(self.owner.max()) + 1

    @property
    def face_unknowns(self) -> Ints:
        """(F, 4): each face's three nodes, then its electrode, which is counted after the nodes."""
        return np.column_stack([self.faces, len(self.nodes) + self.owner])

    @property
    def depths(self) -> Floats:
        """(N,) m, down from the surface."""
        return np.asarray(self.nodes[:, 2].max() - self.nodes[:, 2])


def signed_volumes(corners: Floats) -> Floats:
    """det(edges) / 6 for corners (E, 4, 3) m; returns (E,) m³."""
    a, b, c = (corners[:, 1:] - corners[:, :1]).transpose(1, 0, 2)
    return np.asarray(np.einsum("ek,ek->e", a, np.cross(b, c)) / 6)


def areas(corners: Floats) -> Floats:
    """Areas (F,) m² of triangles with corners (F, 3, 3) m."""
    normal = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    return np.asarray(np.linalg.norm(normal, axis=1) / 2)


def electrode_areas(mesh: Mesh) -> Floats:
    """(L,) m², in the whole body."""
    return np.asarray(mesh.copies * np.bincount(mesh.owner, areas(mesh.nodes[mesh.faces])), float)


def group_rows(rows: Ints) -> tuple[Ints, Ints]:
    """Number the distinct sets of nodes among rows (K, k). Returns each row's number and count."""
    label = np.zeros(len(rows), dtype=np.intp)
    for column in np.sort(rows, axis=1).T:
        label = np.unique(label * (rows.max(initial=0) + 1) + column, return_inverse=True)[1]
    return label, np.bincount(label)[label]


def from_marked_nodes(
    nodes: Floats, elements: Ints, mark: Ints, copies: int = 1, metal: Bools | None = None
) -> Mesh:
    """The mesh whose electrode l covers the faces with all three nodes marked l (else -1).

    Nodes that no element uses are dropped.
    """
    used, renumbered = np.unique(elements, return_inverse=True)
    elements, mark = renumbered.reshape(-1, 4), mark[used]
    faces = elements[(mark[elements] >= 0).sum(axis=1) >= 3][:, TRIANGLES].reshape(-1, 3)
    faces = faces[(mark[faces] == mark[faces[:, :1]]).all(axis=1) & (mark[faces[:, 0]] >= 0)]
    metal = None if metal is None else metal[used]
    return Mesh(nodes[used], elements, faces, mark[faces[:, 0]], copies, metal)


def check(mesh: Mesh) -> None:
    """Raise ValueError unless the mesh is one unfolded body with every electrode on its boundary.

    Elements and electrodes count from 1 in the messages.
    """
    if not len(mesh.faces):
        raise ValueError("the mesh has no electrodes")
    corners = mesh.nodes[mesh.elements]
    size = np.ptp(corners, axis=1).max(axis=1) ** 3
    flat = np.flatnonzero(~(np.abs(signed_volumes(corners)) > 1e-15 * size))
    if len(flat):
        raise ValueError(f"element {flat[0] + 1} has no volume")

    # Two elements that share a face lie on opposite sides of it, unless one is inverted.
    faces = np.sort(mesh.elements[:, TRIANGLES].reshape(-1, 3), axis=1)
    apex = mesh.elements[:, ::-1].reshape(-1, 1)
    side = np.sign(signed_volumes(mesh.nodes[np.hstack([faces, apex])]))
    label, _ = group_rows(np.vstack([faces, mesh.faces]))
    own, covered = label[: len(faces)], label[len(faces) :]
    sharing = np.bincount(own, minlength=label.max() + 1)
    folded = np.flatnonzero((np.abs(np.bincount(own, side))[own] > 1) | (sharing[own] > 2))
    if len(folded):
        worst = np.bincount(folded // 4).argmax()
        raise ValueError(f"element {worst + 1} is inverted: it overlaps its neighbours")

    touching = sparse.coo_array((np.ones(len(own)), (np.arange(len(own)) // 4, own))).tocsr()
    parts = connected_components(touching @ touching.T, directed=False)[0]
    if parts > 1:
        raise ValueError(f"the mesh falls into {parts} loose parts")
    if len(np.unique(mesh.elements)) < len(mesh.nodes):
        raise ValueError("the mesh has loose nodes that no element uses")
    empty = np.flatnonzero(np.bincount(mesh.owner) == 0)
    if len(empty):
        raise ValueError(f"electrode {empty[0] + 1} is empty: it has no faces")
    astray = (sharing[covered] != 1) | (np.bincount(covered)[covered] > 1)
    if astray.any():
        raise ValueError(
            f"electrode {mesh.owner[astray][0] + 1} has a face that is off the boundary,"
            " or that another electrode covers too"
        )
