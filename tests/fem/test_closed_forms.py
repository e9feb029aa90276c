"""P1 solutions against bodies whose resistance is known exactly."""

import numpy as np
import pytest
from scipy.integrate import quad

from bedlevel.fem import cem, profile, sensitivity
from tests.fem import meshes
from tests.fem.meshes import between, resistance
from tests.fem.oracles import TANK, wall_series

AREA = 0.02 * 0.01  # of the bar
Z = np.array([0.01, 0.03])
SIGMOID = np.array([0.1, 1, 0.04, 0.02])


def orders(errors):
    """The observed orders of convergence, for cells that halve each time."""
    return np.log2(np.divide(errors[:-1], errors[1:]))


def test_layered_bar_is_exact():
    mesh = meshes.bar([0, 0.01, 0.03, 0.045, 0.08, 0.1])
    interfaces = [0, 0.03, 0.08, 0.1]
    sigma = np.array([0.5, 0.1, 2])[np.digitize(mesh.depths[mesh.elements].mean(1), interfaces) - 1]
    solution = cem.solve(cem.assemble(mesh), sigma, Z)
    assert between(solution.resistance) == pytest.approx(3050, rel=1e-10)
    x = solution.fields @ [1, -1]
    exact = np.interp(mesh.depths, interfaces, [3000, 2700, 200, 150])
    np.testing.assert_allclose(x[:-2] - x[-1], exact, rtol=1e-10)


def test_sigmoid_bar_converges_at_order_two():
    integral = quad(lambda d: 1 / profile.conductivity(SIGMOID, 4, np.array([d]))[0], 0, 0.1)[0]
    exact = (Z.sum() + integral) / AREA
    assert exact == pytest.approx(1982.67174355, rel=1e-10)
    errors = []
    for slices in 20, 40, 80, 160:
        mesh = meshes.bar(np.linspace(0, 0.1, slices + 1))
        sigma = profile.element_means(profile.slice_mesh(mesh), SIGMOID, 4)
        errors.append(between(resistance(mesh, sigma, Z)) / exact - 1)
    np.testing.assert_allclose(orders(errors), 2, atol=0.05)
    assert -1e-4 < errors[-1] < 0


def test_series_gives_its_published_values():
    r = wall_series(**TANK, sigma=0.02, z=0.05, terms=64)
    assert [between(r), between(r, 0, 8)] == pytest.approx([1037.114, 1771.182], abs=1e-3)
    assert r[2, 0] - r[2, 1] - r[3, 0] + r[3, 1] == pytest.approx(-65.6647, abs=1e-4)


@pytest.fixture(scope="module")
def cylinders():
    """(network, solution) with 2, 4, 8 and 16 segments across each electrode."""
    networks = [cem.assemble(meshes.cylinder(**TANK, segments=n)) for n in (2, 4, 8, 16)]
    return [(n, cem.solve(n, np.full(n.bulk.shape[1], 0.02), np.full(16, 0.05))) for n in networks]


def test_cylinder_converges_to_the_series(cylinders):
    exact = wall_series(**TANK, sigma=0.02, z=0.05, terms=256)
    errors = [between(solution.resistance) / between(exact) - 1 for _, solution in cylinders]
    # The singular field at the electrodes' edges holds the order below 2.
    assert ((orders(errors) > 1.2) & (orders(errors) < 1.8)).all()
    meshes.assert_close(cylinders[-1][1].resistance, exact, 0.01)


def test_cylinder_has_the_derivatives_of_the_series(cylinders):
    network, solution = cylinders[-1]
    by_sigma = sensitivity.by_conductivity(network, solution, np.array([[0, 1, 0, 1]])).sum()
    by_z = between(sensitivity.by_impedance(network, solution, np.full(16, 0.05)).sum(axis=0))
    # These converge more slowly than R: 32 segments still leave 0.5 % and 2 %.
    assert by_sigma == pytest.approx(-48352, rel=0.015)
    assert by_z == pytest.approx(1404.1, rel=0.06)


def test_coaxial_cylinders_converge_at_order_two():
    exact = (np.log(0.05 / 0.01) / 0.2 + Z[0] / 0.01 + Z[1] / 0.05) / (2 * np.pi * 0.04)
    solved = [resistance(meshes.coaxial(0.01, 0.05, 0.04, n), 0.2, Z) for n in (16, 32, 64, 128)]
    errors = [between(r) / exact - 1 for r in solved]
    np.testing.assert_allclose(orders(errors), 2, atol=0.05)
    # The constant depends on how cells split into tetrahedra; scikit-fem's mesh leaves -3.2e-4.
    assert -3.2e-4 < errors[-1] < 0


def test_nested_refinement_rises_to_the_exact_resistance():
    values = [between(resistance(meshes.cube(n), 1.0, 0.01)) for n in (2, 4, 8, 16)]
    gains = np.diff(values)
    assert (gains > 0).all()
    assert values[-1] < 19.35
    aitken = values[-1] + gains[-1] ** 2 / (gains[-2] - gains[-1])
    assert aitken == pytest.approx(19.35, rel=0.005)
