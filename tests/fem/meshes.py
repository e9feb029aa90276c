"""Small meshes and measurements of them, made without the meshing code that they test."""

from collections import Counter
from dataclasses import replace
from itertools import combinations, permutations

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from bedlevel.fem import cem
from bedlevel.fem.mesh import Mesh


def grid(xs, ys, zs):
    """Nodes and Kuhn's six tetrahedra for each cell of a rectangular grid."""
    nodes = np.stack(np.meshgrid(xs, ys, zs, indexing="ij"), axis=-1).reshape(-1, 3)
    index = np.arange(len(nodes)).reshape(len(xs), len(ys), len(zs))
    strides = [len(ys) * len(zs), len(zs), 1]
    paths = np.array([np.cumsum([0, *order]) for order in permutations(strides)])
    return nodes, (index[:-1, :-1, :-1].reshape(-1, 1, 1) + paths).reshape(-1, 4)


def facet_counts(cells):
    """How many cells hold each facet."""
    rows = np.sort(cells, axis=1).tolist()
    return Counter(facet for row in rows for facet in combinations(row, len(row) - 1))


def boundary(cells):
    return np.array([facet for facet, count in facet_counts(cells).items() if count == 1])


def measures(points, cells):
    """The length, area or volume of each simplex, from its Gram determinant."""
    edges = points[cells[:, 1:]] - points[cells[:, :1]]
    k = edges.shape[1]
    square = edges.shape[2] == k
    det = np.linalg.det(edges) ** 2 if square else np.linalg.det(edges @ edges.mT)
    return np.sqrt(det) / np.prod(np.arange(1, k + 1))


def volume(mesh):
    return mesh.copies * measures(mesh.nodes, mesh.elements).sum()


def surface(mesh):
    """The area of the faces that only one element holds. A hanging node would add to it."""
    return measures(mesh.nodes, boundary(mesh.elements)).sum()


def electrode_areas(mesh):
    return mesh.copies * np.bincount(mesh.owner, measures(mesh.nodes, mesh.faces))


def with_electrodes(nodes, elements, regions):
    """Electrode l covers the boundary faces whose nodes all lie in the mask regions[l]."""
    skin = boundary(elements)
    parts = [skin[region[skin].all(axis=1)] for region in regions]
    owner = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    return Mesh(nodes, elements, np.vstack(parts), owner)


def bar(depths):
    """An upright bar of 0.02 x 0.01 m and 2 x 2 cells, with an electrode on each end."""
    nodes, elements = grid(np.linspace(0, 0.02, 3), np.linspace(0, 0.01, 3), -np.array(depths))
    return with_electrodes(nodes, elements, [nodes[:, 2] == -d for d in (depths[0], depths[-1])])


def cube(cells):
    """The cube of 0.1 m, with electrodes on opposite halves of two opposite sides."""
    nodes, elements = grid(*[np.linspace(0, 0.1, cells + 1)] * 3)
    x, y, _ = nodes.T
    regions = [(x == 0) & (y < 0.05 + 1e-9), (x == 0.1) & (y > 0.05 - 1e-9)]
    return with_electrodes(nodes, elements, regions)


def _polar(radii, angles, height):
    """One layer of a polygonal ring or disc: nodes, elements, and each node's ring and sector."""
    lattice, elements = grid(np.arange(len(radii)), np.arange(len(angles) + 1), [0, 1])
    lattice[:, 1] %= len(angles)
    lattice[radii[lattice[:, 0]] == 0, 1] = 0
    lattice, merged = np.unique(lattice, axis=0, return_inverse=True)
    elements = merged.ravel()[elements]
    elements = elements[np.diff(np.sort(elements)).all(axis=1)]  # less those the axis flattens
    ring, sector, layer = lattice.T
    r, angle = radii[ring], angles[sector]
    nodes = np.column_stack([r * np.cos(angle), r * np.sin(angle), -height * layer])
    return nodes, elements, ring, sector


def coaxial(inner, outer, height, sectors):
    radii = np.geomspace(inner, outer, sectors // 4 + 1)
    nodes, elements, ring, _ = _polar(radii, np.arange(sectors) * 2 * np.pi / sectors, height)
    return with_electrodes(nodes, elements, [ring == 0, ring == ring.max()])


def cylinder(radius, height, count, width, segments):
    """A tank with full-height wall electrodes, and `segments` across each electrode and gap."""
    pitch, span, part = 2 * np.pi / count, width / radius, np.arange(segments) / segments
    period = np.concatenate([span * part, span + (pitch - span) * part])
    angles = (pitch * np.arange(count)[:, None] + period).ravel()
    radii = radius * (1 - np.linspace(1, 0, 3 * segments + 1) ** 2)
    nodes, elements, ring, sector = _polar(radii, angles, height)
    electrode, offset = np.divmod(sector, 2 * segments)
    covered = (ring == ring.max()) & (offset <= segments)
    return with_electrodes(nodes, elements, [covered & (electrode == k) for k in range(count)])


def crooked_box(cells, electrodes, rng):
    """A box with shaken nodes, mixed orientations, and electrodes strewn over its boundary."""
    nodes, elements = grid(*(np.arange(n + 1.0) for n in cells))
    nodes = (nodes + rng.uniform(-0.12, 0.12, nodes.shape)) * rng.uniform(0.01, 0.1, 3)
    skin = rng.permutation(boundary(elements))
    faces = skin[: max(electrodes, len(skin) // 3)]
    return Mesh(nodes, rng.permuted(elements, axis=1), faces, np.arange(len(faces)) % electrodes)


def _powers_of_ten(size, low, high):
    return arrays(float, size, elements=st.floats(low, high)).map(lambda x: 10**x)


@st.composite
def bodies(draw, most_cells=5):
    """(mesh, σ, z, I): a crooked box, its materials, and currents that sum to zero."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    count = draw(st.integers(2, 6))
    mesh = crooked_box(draw(st.tuples(*[st.integers(1, most_cells)] * 3)), count, rng)
    mesh = replace(mesh, copies=draw(st.sampled_from([1, 2, 5])))
    sigma = rng.choice(draw(_powers_of_ten(5, -2, 1)), len(mesh.elements))
    currents = draw(arrays(float, count, elements=st.integers(-100, 100))) / 100
    currents[0] += 2.5  # so that they are never all equal
    return mesh, sigma, draw(_powers_of_ten(count, -3, 1)), currents - currents.mean()


def resistance(mesh, sigma, z):
    """R (L, L) from one direct solve; σ and z may be uniform."""
    sigma, z = np.broadcast_to(sigma, len(mesh.elements)), np.broadcast_to(z, mesh.electrodes)
    return cem.solve(cem.assemble(mesh), sigma, z).resistance


def between(matrix, i=0, j=1):
    """U_i - U_j for 1 A into electrode i and out of electrode j."""
    return matrix[i, i] + matrix[j, j] - matrix[i, j] - matrix[j, i]


def assert_close(actual, expected, tolerance):
    """Equal to within a share of the largest expected entry."""
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max())
