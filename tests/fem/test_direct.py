"""The textbook solve against the weak form itself, and the fast solver against it."""

import numpy as np
from hypothesis import given

from bedlevel.fem import cem, direct
from tests.fem import oracles
from tests.fem.meshes import assert_close, bodies, measures


@given(bodies())
def test_the_matrix_gives_the_power_in_the_liquid_and_the_contacts(body):
    """x'Ax = ∫ σ |∇u|² + Σ ∫ (u - U)² / z. The edges' midpoints integrate a quadratic exactly."""
    mesh, sigma, z, _ = body
    x = np.random.default_rng(0).normal(size=len(mesh.nodes) + len(z))
    field = np.einsum("eki,ei->ek", oracles.gradients(mesh), x[mesh.elements])
    liquid = sigma * measures(mesh.nodes, mesh.elements) @ (field**2).sum(axis=1)
    drop = x[mesh.faces] - x[len(mesh.nodes) + mesh.owner, None]
    squares = (((drop + np.roll(drop, 1, axis=1)) / 2) ** 2).mean(axis=1)
    contacts = measures(mesh.nodes, mesh.faces) / z[mesh.owner] @ squares
    power = x @ direct.system_matrix(mesh, sigma, z) @ x
    np.testing.assert_allclose(power, mesh.copies * (liquid + contacts), rtol=1e-10)


@given(bodies())
def test_the_solution_carries_the_currents_and_has_zero_mean_on_the_electrodes(body):
    mesh, sigma, z, currents = body
    u, electrodes = np.split(direct.solve(mesh, sigma, z, currents), [len(mesh.nodes)])
    drop = electrodes[mesh.owner] - u[mesh.faces].mean(axis=1)
    flow = mesh.copies * np.bincount(mesh.owner, drop * measures(mesh.nodes, mesh.faces)) / z
    assert_close(flow, currents, 1e-10)
    assert abs(electrodes.sum()) < 1e-10 * np.abs(electrodes).max()


@given(bodies())
def test_the_fast_solver_gives_the_textbook_potentials(body):
    mesh, sigma, z, currents = body
    fast = cem.solve(cem.assemble(mesh), sigma, z).fields @ currents
    assert_close(fast, direct.solve(mesh, sigma, z, currents), 1e-10)
