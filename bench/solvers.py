"""The peers' P1 solvers. Each does its set-up once, and returns a function from σ (E,) to R."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import cvxopt
import numpy as np
import skfem
from cvxopt import cholmod
from scipy import sparse
from scipy.sparse.linalg import splu
from skfem.helpers import dot, grad
from skfem.models import mass

from bedlevel.fem.arrays import Floats
from bedlevel.fem.mesh import Mesh

Solver = Callable[[Floats], Floats]


def centred(potentials: Floats) -> Floats:
    """R (L, L) from the potentials for 1 A between each electrode and any one ground."""
    centre = np.eye(len(potentials)) - 1 / len(potentials)
    return np.asarray(centre @ potentials @ centre)


def _skfem_system(
    mesh: Mesh, impedance: Floats
) -> tuple[Callable[[Floats], sparse.csc_array], Floats]:
    """The matrix as a function of σ, and the right-hand sides. The last electrode is grounded."""
    grid = skfem.MeshTet(mesh.nodes.T.copy(), mesh.elements.T.copy())
    element, nodes = skfem.ElementTetP1(), len(mesh.nodes)
    basis = skfem.Basis(grid, element, intorder=1)
    facet = {frozenset(grid.facets[:, k]): k for k in grid.boundary_facets()}
    size = nodes + mesh.electrodes - 1
    contact = sparse.csr_array((size, size))
    for index, z in enumerate(impedance):
        facets = np.array([facet[frozenset(face)] for face in mesh.faces[mesh.owner == index]])
        matrix = mass.assemble(skfem.FacetBasis(grid, element, facets=facets, intorder=2))
        own = sparse.csr_array(np.outer(np.ones(nodes), np.arange(size - nodes) == index))
        drop = sparse.hstack([sparse.eye_array(nodes), -own])  # u - U_l
        contact += drop.T @ matrix @ drop / z
    stiffness = skfem.BilinearForm(lambda u, v, w: w.sigma * dot(grad(u), grad(v)))

    def system(conductivity: Floats) -> sparse.csc_array:
        bulk = stiffness.assemble(basis, sigma=conductivity[:, None])
        bulk.resize(size, size)
        return sparse.csc_array(contact + bulk)

    return system, np.eye(size, size - nodes, -nodes)


def _grounded(fields: Floats) -> Floats:
    return centred(np.pad(fields[-fields.shape[1] :], (0, 1)))


def skfem_splu(mesh: Mesh, impedance: Floats) -> Solver:
    system, currents = _skfem_system(mesh, impedance)

    def solve(conductivity: Floats) -> Floats:
        factor = splu(system(conductivity), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
        return _grounded(factor.solve(currents))

    return solve


def skfem_cholmod(mesh: Mesh, impedance: Floats, assembled: Floats | None = None) -> Solver:
    """The symbolic factor and the sparse matrix's structure are reused.

    The matrix of the σ that is `assembled` belongs to the set-up, which leaves CHOLMOD's own time.
    """
    system, currents = _skfem_system(mesh, impedance)
    pattern = sparse.tril(system(np.random.default_rng(0).uniform(1, 2, len(mesh.elements))))
    matrix = cvxopt.spmatrix(pattern.data, pattern.row.tolist(), pattern.col.tolist())
    rows, columns = np.ravel(matrix.I), np.ravel(matrix.J)
    factor = cholmod.symbolic(matrix)

    def values(conductivity: Floats) -> cvxopt.matrix:
        return cvxopt.matrix(system(conductivity)[rows, columns])

    ready = None if assembled is None else values(assembled)

    def solve(conductivity: Floats) -> Floats:
        matrix.V = ready if conductivity is assembled else values(conductivity)
        cholmod.numeric(matrix, factor)
        cholmod.solve(factor, fields := cvxopt.matrix(currents))
        return _grounded(np.asarray(fields))

    return solve


def pygimli(mesh: Mesh, impedance: Floats) -> Solver:
    from pygimli import core  # slow to import, and only one benchmark needs it

    grid = core.Mesh(3)
    nodes = [grid.createNode(*point) for point in mesh.nodes]
    for element in mesh.elements.tolist():
        grid.createCell(element)
    grid.createNeighborInfos()
    for boundary in grid.boundaries():
        if boundary.leftCell() is None or boundary.rightCell() is None:
            boundary.setMarker(-1)  # insulating
    for face, owner in zip(mesh.faces, mesh.owner.tolist(), strict=True):
        core.findBoundary(*(nodes[k] for k in face)).setMarker(-10000 - owner)
    free = np.setdiff1d(np.arange(len(nodes)), mesh.faces)
    nodes[free[0]].setMarker(-999)  # the current returns here
    nodes[free[1]].setMarker(-1000)  # zero potential
    with _silence():
        operator = core.DCMultiElectrodeModelling(grid)
        operator.setThreadCount(1)
        operator.setContactImpedances(impedance)

    def solve(conductivity: Floats) -> Floats:
        operator.mesh().setCellAttributes(1 / conductivity)
        with _silence():
            operator.calculate(potentials := core.DataMap())
        return centred(np.array(potentials.map())[:, : mesh.electrodes])

    return solve


@contextmanager
def _silence() -> Iterator[None]:
    """Discard what C++ code prints."""
    saved = os.dup(1)
    with open(os.devnull, "w") as sink:
        os.dup2(sink.fileno(), 1)
    try:
        yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)
