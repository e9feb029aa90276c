"""Conformance stages: the forward model."""

import numpy as np

from bedlevel.fem import cem, converged, elements, mesh, sensitivity
from bedlevel.fem import patterns as wiring
from bedlevel.fem import profile as sigmoid
from bedlevel.fem.fast import reduced

from .marking import same, stage, with_ones


@stage()
def element(tetrahedron, triangle):
    """Corners (4, 3) and (3, 3) in m. stiffness[i][j] = volume × gradients[i] · gradients[j], for
    σ = 1. `contact` is for z = 1, on the triangle's three nodes and then the electrode."""
    volume = abs(np.linalg.det(with_ones(tetrahedron))) / 6
    gradients = np.linalg.inv(with_ones(tetrahedron))[:3].T
    stiffness = elements.element_stiffness(tetrahedron[None])[0]
    return {"volume": volume, "gradients": gradients, "area": mesh.areas(triangle[None])[0]}, {
        "stiffness": same(volume * gradients @ gradients.T, stiffness),
        "contact": elements.contact_matrix(triangle[None])[0],
    }


@stage()
def profile(parameters, steepness, depths, corner_depths):
    """`parameters` are (σ0, σ1, D, T). σ at the depths, and its mean in the slabs between them.
    `shares` are those of the slabs in a tetrahedron whose corners lie at `corner_depths`."""
    inner = depths[1:-1]
    above = sigmoid.share_above(np.tile(corner_depths, (len(inner), 1)), inner)
    shares, means = np.diff([0, *above, 1]), sigmoid.slab_means(parameters, steepness, depths)
    return {"slab_means": means, "shares": shares}, {
        "conductivity": sigmoid.conductivity(parameters, steepness, depths),
        "element_mean": shares @ means,
    }


def dense_system(body, conductivity, impedance):
    size = len(body.nodes) + body.electrodes
    matrix = np.zeros((size, size))
    for nodes, sigma in zip(body.elements, conductivity, strict=True):
        stiffness = elements.element_stiffness(body.nodes[nodes][None])[0]
        matrix[np.ix_(nodes, nodes)] += sigma * stiffness
    for nodes, electrode in zip(body.faces, body.owner, strict=True):
        contact = elements.contact_matrix(body.nodes[nodes][None])[0]
        unknowns = [*nodes, len(body.nodes) + electrode]
        matrix[np.ix_(unknowns, unknowns)] += contact / impedance[electrode]
    return matrix


@stage()
def system(nodes, tetrahedra, faces, owner, conductivity, impedance, currents):
    """The complete electrode model on a box. The unknowns are the nodes, then the electrodes;
    `owner` is each face's electrode. Eliminating the nodes leaves the `admittance`, whose
    pseudo-inverse is the `resistance`. by_impedance[l] is its derivative by z[l]."""
    body, n = mesh.Mesh(nodes, tetrahedra, faces, owner), len(nodes)
    a = dense_system(body, conductivity, impedance)
    inside = -np.linalg.solve(a[:n, :n], a[:n, n:])
    admittance = a[n:, n:] + a[n:, :n] @ inside
    resistance = np.linalg.pinv(admittance, 1e-10)
    fields = np.vstack([inside @ resistance, resistance])
    contacts = (
        dense_system(body, 0 * conductivity, np.where(own, 1, np.inf))
        for own in np.eye(len(impedance), dtype=bool)
    )
    slopes = [fields.T @ c @ fields / z**2 for c, z in zip(contacts, impedance, strict=True)]
    network = cem.assemble(body)
    solution = cem.solve(network, conductivity, impedance)
    return {"matrix": a, "admittance": admittance}, {
        "resistance": same(resistance, solution.resistance),
        "potentials": same(fields @ currents, solution.fields @ currents),
        "by_impedance": same(slopes, sensitivity.by_impedance(network, solution, impedance)),
    }


@stage()
def patterns(resistance, injections, pairs, current):
    """Channels are rows (A, B, M, N): against the ground B, and between `pairs` with and without
    the driven electrodes. `own_patterns` and `voltages` are for the first of these."""
    electrodes = range(len(resistance))
    ground = wiring.channels(injections.tolist(), electrodes)
    driven, undriven = (
        wiring.channels(injections.tolist(), electrodes, pairs.tolist(), keep)
        for keep in (True, False)
    )
    return {"against_ground": ground, "between_pairs": driven, "undriven": undriven}, {
        "voltages": current * wiring.transfer(resistance, ground),
        "pair_voltages": current * wiring.transfer(resistance, driven),
        "own_patterns": [wiring.transfer(np.diag(ohm), ground) for ohm in np.eye(len(resistance))],
    }


@stage()
def reduced_basis(nodes, tetrahedra, faces, owner, steepness, case, basis):
    """R = B inv(V'AV) B' for a case (σ0, σ1, D, T, z...). V is the `basis`, and B its rows for
    the electrodes. Depth is measured down from the highest node."""
    body = mesh.Mesh(nodes, tetrahedra, faces, owner)
    grid, ports = reduced.discretise(body, steepness), basis[len(nodes) :]
    means = grid.materials(case)[0]
    projected = basis.T @ dense_system(body, means, case[4:]) @ basis
    model = reduced.reduce(grid, basis, np.eye(len(grid.slabs.edges) - 1))
    resistance = ports @ np.linalg.solve(projected, ports.T)
    return {"slab_edges": grid.slabs.edges, "element_means": means, "projected": projected}, {
        "resistance": same(resistance, model.resistances(case[None])[0])
    }


@stage()
def extrapolation(levels, orders, values):
    """The limit of values on meshes of cell size 1 / level, and its signed error estimate. The
    rows of `weights` give those two."""
    weights = converged.extrapolation(levels.tolist(), tuple(orders))
    return {"weights": weights}, dict(zip(["limit", "error"], weights @ values, strict=True))
