"""The fast path against direct solves of cases that it has not seen."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from bedlevel.fem import cases, patterns, profile
from bedlevel.fem.converged import Problem, solve_converged, windows
from bedlevel.fem.fast import reduced
from bedlevel.fem.fast.greedy import grow
from bedlevel.fem.shapes import Rod
from bedlevel.fem.surrogate import build_surrogate
from tests.fem import meshes

ROD = Rod(0.3, 1, 0.06, 0.8, 0.05, np.array([0.2, 0.45, 0.7]))
PROBLEM = Problem(ROD, 4, patterns.channels([(0, 1), (1, 2), (0, 2)], range(3)))
MILD = np.array([[0.05, 0.1], [0.2, 0.4], [0.2, 0.8], [0.1, 0.4], [0.001, 0.1]])
SHARP = np.array([[1, 3], [0.01, 0.03], [0.3, 0.6], [0.01, 0.03], [1e-5, 1]])


def test_reduced_model_is_exact_on_its_snapshot_and_below_elsewhere():
    mesh = meshes.crooked_box((3, 3, 4), 4, np.random.default_rng(4))
    grid, height = reduced.discretise(mesh, 4), mesh.depths.max()
    ranges = MILD * np.array([1, 1, height, height, 1])[:, None]
    rows = cases.draw(ranges, 4, reduced.BATCH + 6, np.random.default_rng(5))
    basis = grid.solve(rows[0]).fields[:, :-1]
    estimates = reduced.reduce(grid, basis, reduced.profile_modes(grid, rows[:, :4])).resistances(
        rows
    )
    meshes.assert_close(estimates[0], grid.solve(rows[0]).resistance, 1e-4)
    for row, estimate in zip(rows[1::17], estimates[1::17], strict=True):
        solution = grid.solve(row)
        exact = solution.resistance
        missed = solution.fields - basis @ reduced.galerkin(grid, basis, row)
        meshes.assert_close(estimate + missed[-4:], exact, 1e-4)
        assert np.linalg.eigvalsh(missed[-4:]).min() > -1e-10 * exact.max()


@pytest.mark.parametrize("known", [4, 7])
def test_a_model_extends_to_a_longer_basis(known):
    rng = np.random.default_rng(4)
    grid = reduced.discretise(meshes.crooked_box((3, 3, 4), 4, rng), 4)
    basis = rng.normal(size=(grid.network.unknowns, 7))
    modes = rng.normal(size=(3, len(grid.slabs.edges) - 1))
    extended = reduced.reduce(grid, basis, modes, reduced.reduce(grid, basis[:, :known], modes))
    meshes.assert_close(extended.terms, reduced.reduce(grid, basis, modes).terms, 1e-12)


@pytest.mark.parametrize(("contrast", "single"), [(3, True), (1e6, False), (1e12, False)])
def test_snapshots_use_single_precision_only_where_it_is_enough(monkeypatch, contrast, single):
    monkeypatch.setattr(reduced, "SINGLE_FROM", 0)
    grid = reduced.discretise(ROD.mesh(1, lambda _: 0.1), 4)
    case = np.array([0.01, 0.01 * contrast, 0.55, 0.02, 0.01, 0.1, 0.1])
    fields, exact = reduced.snapshot_fields(grid, case), grid.solve(case)
    assert np.array_equal(fields, exact.fields) != single
    assert PROBLEM.error(fields[-3:], exact.resistance) < 1e-6


def assert_matches_direct_solves(ranges, count):
    surrogate = build_surrogate(PROBLEM, ranges)
    assert surrogate.basis_error < 2e-3
    rows = cases.draw(ranges, 3, count, np.random.default_rng(6))
    assert cases.within(ranges, rows, 3).all()
    fast = patterns.transfer(surrogate.resistances(rows), PROBLEM.channels)
    direct = np.array([solve_converged(PROBLEM, row)[0] for row in rows])
    # Half of the 1 % that is allowed against the truth.
    np.testing.assert_allclose(fast, patterns.transfer(direct, PROBLEM.channels), rtol=5e-3)


def test_smooth_profiles_need_one_window():
    assert len(windows(PROBLEM, MILD)) == 1
    assert_matches_direct_solves(MILD, 12)


@pytest.mark.slow
def test_a_second_interface_is_served():
    upper = [[0.1, 0.4], [0.04, 0.2], [0.3, 3]]
    assert_matches_direct_solves(np.insert(MILD, 4, upper, axis=0), 12)


def test_a_case_that_is_already_served_adds_no_field():
    """Round-off, scaled up to a field, would make the basis dependent."""
    narrow = MILD[:, :1] * [1, 1.001]
    assert [len(model.ports) for model in build_surrogate(PROBLEM, narrow).models] == [2, 2, 2]


def test_an_executor_changes_no_result():
    with ThreadPoolExecutor(2) as executor:
        shared = build_surrogate(PROBLEM, MILD, executor.map)
    for ours, alone in zip(shared.models, build_surrogate(PROBLEM, MILD).models, strict=True):
        np.testing.assert_array_equal(ours.terms, alone.terms)


def test_windows_tile_the_range_of_depths():
    parts = np.array(windows(PROBLEM, SHARP))
    assert len(parts) > 1
    assert [parts[0, 2, 0], parts[-1, 2, 1]] == SHARP[2].tolist()
    np.testing.assert_array_equal(parts[1:, 2, 0], parts[:-1, 2, 1])
    assert (np.delete(parts - SHARP, 2, axis=1) == 0).all()


def test_a_stack_is_each_of_its_cases_near_that_interface():
    upper = np.array([0.05, 0.2, 0.2, 0.04, 0.01, 0.02, 0.03])
    lower = np.array([0.1, 0.3, 0.7, 0.06, 0.04, 0.05, 0.06])
    stack = cases.stacked(lower, upper, np.array([0.2, 0.4, 0.7]))
    for case, scale in (upper, 0.5), (lower, 1):
        near = case[2] + np.linspace(-0.1, 0.1, 9)
        expected = scale * profile.conductivity(case[:4], 7, near)
        np.testing.assert_allclose(profile.conductivity(stack[:7], 7, near), expected, rtol=1e-9)
    np.testing.assert_allclose(stack[7:], [0.02, 0.04, 0.06])


@pytest.mark.parametrize("outside", [1, 1e-3, 1e-12])
def test_new_fields_are_orthonormal_however_near_the_basis_they_lie(outside):
    rng = np.random.default_rng(0)
    matrix = np.diag(rng.lognormal(size=60))
    basis = reduced.orthonormal(rng.normal(size=(60, 9)), np.empty((60, 0)), matrix)
    fields = basis @ rng.normal(size=(9, 3)) + outside * rng.normal(size=(60, 3))
    whole = np.hstack([basis, reduced.orthonormal(fields, basis, matrix)])
    np.testing.assert_allclose(whole.T @ matrix @ whole, np.eye(12), atol=1e-10)
    np.testing.assert_allclose(whole @ whole.T @ matrix @ fields, fields, atol=1e-10)


def test_bases_are_factorised_in_single_precision_only_where_it_is_enough(monkeypatch):
    monkeypatch.setattr("bedlevel.fem.surrogate.SINGLE_FIELDS", 0)
    single = build_surrogate(PROBLEM, MILD)
    monkeypatch.setattr("bedlevel.fem.surrogate.ROUND_OFF", 1e-12)
    double, rows = build_surrogate(PROBLEM, MILD), PROBLEM.hard_cases(MILD, 200, seed=9)
    assert 1e-12 < PROBLEM.error(single.resistances(rows), double.resistances(rows)).max() < 1e-4

    # Rounded terms are a fixed error, so differences are sound once the arithmetic is double again.
    def change(surrogate):
        return surrogate.resistances(rows * (1 + 1e-7)) - surrogate.resistances(rows)

    meshes.assert_close(change(single.in_precision(np.float64)), change(double), 1e-4)


@pytest.mark.slow
def test_stacks_save_solves_and_cost_no_accuracy(monkeypatch):
    rod = Rod(0.3, 2, 0.06, 1.9, 0.05, np.linspace(0.2, 1.7, 16))
    problem = Problem(rod, 7, patterns.channels([(k, k + 1) for k in range(15)], range(16)))
    ranges = np.array([[0.05, 0.1], [0.2, 0.4], [0.2, 1.7], [0.1, 0.4], [0.001, 0.1]])
    grid = reduced.discretise(rod.mesh(1, lambda _: 0.06), 7)
    modes = reduced.profile_modes(grid, problem.hard_cases(ranges, 600, 0)[:, :4])
    stacked, (basis,) = grow(problem, ranges, [grid], modes, 2e-3, map)
    monkeypatch.setattr("bedlevel.fem.fast.greedy.STACKED_CONTRAST", 0)
    assert len(stacked) < len(grow(problem, ranges, [grid], modes, 2e-3, map)[0])

    rows = cases.draw(ranges, 16, 40, np.random.default_rng(6))
    exact = np.array([grid.resistance(row) for row in rows])
    assert problem.error(reduced.reduce(grid, basis, modes).resistances(rows), exact).max() < 2e-3
