"""The simulated column against measured equilibria, balances and stage-by-stage stepping."""

import numpy as np
import pytest
from scipy.integrate import simpson
from scipy.optimize import brentq

from bedlevel.app.papers import equilibrium
from bedlevel.app.papers.column import contaminate, move, readings, simulate_column, steady_state
from bedlevel.app.papers.equilibrium import activity_coefficients, bubble_point, vapour_pressure
from tests.app.program import columns, succeed

AZEOTROPE = 0.882
PURE = np.array([130.0, 0.40, 180.0, 230.0])  # F, z, R, V: less distillate than ethanol fed
WET = np.array([170.0, 0.31, 230.0, 320.0])  # and much more

# Table 1 of the paper, counted from 0.
PRESSURE, LIQUID, TEMPERATURE, MASS = slice(14), slice(14, 28), slice(29, 43), slice(43, 57)
VAPOUR, DISTILLATE, BOTTOMS, FEED, ETHANOL = 28, 57, 58, 59, 60


@pytest.fixture(scope="module")
def history():
    return simulate_column(600, seed=0)


@pytest.mark.parametrize(
    ("source", "kelvin", "fraction"),
    [("carey_lewis1932", 0.513, 0.0168), ("kamihama2012", 0.735, 0.0214)],
)
def test_equilibrium_matches_the_measured_table(shared, source, kelvin, fraction):
    table = columns((shared / "data/ethanol_water_vle/data.csv").read_text())
    rows = table["source"] == source
    temperature, y = bubble_point(table["x_ethanol"][rows], 101_300.0)
    assert round(np.abs(temperature - table["T_K"][rows]).max(), 3) <= kelvin
    assert round(np.abs(y - table["y_ethanol"][rows]).max(), 4) <= fraction


def test_azeotrope():
    x = brentq(lambda x: bubble_point(np.array(x), 101_325.0)[1] - x, 0.5, 0.99)
    assert x == pytest.approx(AZEOTROPE, abs=5e-4)
    assert bubble_point(np.array(x), 101_325.0)[0] == pytest.approx(351.19, abs=5e-3)


@pytest.mark.parametrize("pressure", [90e3, 130e3])
def test_partial_pressures_add_up_at_the_bubble_point(pressure):
    x = np.linspace(0, 1, 101)
    temperature, y = bubble_point(x, pressure)
    gamma1, gamma2 = activity_coefficients(x, temperature)
    ethanol = x * gamma1 * vapour_pressure(equilibrium.ETHANOL, temperature)
    water = (1 - x) * gamma2 * vapour_pressure(equilibrium.WATER, temperature)
    np.testing.assert_allclose(ethanol + water, pressure, rtol=4e-5)  # 1e-3 K
    np.testing.assert_allclose(y, ethanol / pressure, atol=4e-5)


def test_what_crosses_the_boundary_is_what_accumulates():
    """The meters, integrated over a move by Simpson's rule, against the change of inventory."""
    times = np.linspace(1, 7201, 1441)
    states, points = move(steady_state(PURE), PURE, WET, 1800.0, times)
    meters = readings(states, points)
    feed, top, bottom = meters[:, [FEED, DISTILLATE, BOTTOMS]].T
    moles, ethanol = states[:, :14], states[:, 14:]
    ethanol_out = top * meters[:, ETHANOL] + bottom * ethanol[:, -1] / moles[:, -1]
    for held, net in (moles, feed - top - bottom), (ethanol, feed * points[:, 1] - ethanol_out):
        change = held[-1].sum() - held[0].sum()
        assert abs(change) > 10_000  # mol
        assert simpson(net, x=times) == pytest.approx(change, rel=1e-3)


@pytest.mark.parametrize("point", [PURE, WET])
def test_steady_state_matches_stage_by_stage_stepping(point):
    """McCabe and Thiele's staircase, up from the reboiler, with the flows in closed form."""
    feed, z, reflux, boilup = point
    top = boilup - reflux
    bottom = feed - top
    (meters,) = readings(steady_state(point)[None], point[None])
    flows = [*[reflux] * 10, *[reflux + feed] * 3, bottom, boilup, top, bottom, feed]
    np.testing.assert_allclose(meters[[*range(14, 29), 57, 58, 59]], flows, rtol=1e-4)

    def staircase(last):
        x = [last]
        for stage in range(13, 0, -1):
            _, y = bubble_point(np.array(x[0]), meters[stage])
            fed = feed if stage <= 10 else 0  # into this stage or below it
            above = (boilup * y + bottom * last - fed * z) / (reflux + feed - fed)
            x.insert(0, np.clip(above, 0, 1))
        return np.array(x)

    # A pinch above the feed magnifies any error in the bottoms ten billion times.
    x = staircase(brentq(lambda b: top * staircase(b)[0] + bottom * b - feed * z, 0, z, xtol=1e-20))
    assert meters[ETHANOL] == pytest.approx(x[0], abs=1e-4)
    np.testing.assert_allclose(meters[TEMPERATURE], bubble_point(x, meters[PRESSURE])[0], atol=0.01)
    # Francis' formula, solved for the depth of liquid on a tray.
    volume, mass = (x * 62.5e-6 + (1 - x) * 18.7e-6, x * 46.069e-3 + (1 - x) * 18.015e-3)
    depth = 0.04 + (meters[LIQUID] * volume / (1.84 * 2.0)) ** (2 / 3)
    np.testing.assert_allclose(meters[MASS][1:-1], (5.0 * depth * mass / volume)[1:-1], rtol=1e-3)
    heads = 9.81 * (depth * mass / volume)[1:-1].sum()
    assert meters[13] - 101_325 == pytest.approx(heads + 14 * 0.003 * boilup**2, rel=1e-3)


def test_history_is_physical(history):
    assert history.shape == (600, 61)
    assert history.min() > 0
    assert 0.8 < history[:, ETHANOL].max() < AZEOTROPE
    assert np.diff(history[:, PRESSURE]).min() > 0
    assert np.diff(history[:, TEMPERATURE]).min() > 0


def test_history_has_transients_and_calm_stretches(history):
    change = np.abs(np.diff(history[:, ETHANOL]))
    assert np.mean(change < 1e-4) > 0.15
    assert np.mean(change > 1e-3) > 0.15


def test_the_seed_fixes_the_history_whatever_its_length(history):
    np.testing.assert_array_equal(simulate_column(70, seed=0), history[:70])
    assert simulate_column(1, seed=1)[0, FEED] != history[0, FEED]


def errors_in_deviations(noise, outliers):
    values = np.random.default_rng(0).uniform(size=(20_000, 3)) * [1e-3, 1, 50] + [0, -5, 1e5]
    return (contaminate(values, noise, outliers, seed=0) - values) / values.std(axis=0)


def test_noise_follows_each_columns_spread():
    errors = errors_in_deviations(0.1, 0)
    np.testing.assert_allclose(errors.T @ errors / len(errors), 0.01 * np.eye(3), atol=4e-4)
    np.testing.assert_allclose(np.mean(np.abs(errors) < 0.1, axis=0), 0.683, atol=0.015)


def test_outliers_hit_a_share_of_every_column_on_both_sides():
    errors = errors_in_deviations(0, 0.05)
    thrown = errors != 0
    assert thrown.sum(axis=0).tolist() == [1000] * 3
    assert 3 <= np.abs(errors[thrown]).min() < np.abs(errors).max() <= 8
    np.testing.assert_allclose((errors > 0).sum(axis=0), 500, atol=60)
    assert thrown.all(axis=1).sum() < 12  # 2.5 by chance


def test_command_writes_the_truth_and_its_contamination(history):
    clean = columns(succeed("column", "-n", 100, "--noise", 0, "--outliers", 0))
    assert list(clean) == ["time", *(f"u{k}" for k in range(1, 61)), "ethanol"]
    assert clean.pop("time")[[0, 11]].tolist() == ["2024-01-01 00:00:00", "2024-01-01 01:06:00"]
    np.testing.assert_allclose(np.column_stack(list(clean.values())), history[:100], rtol=1e-8)
    error = columns(succeed("column", "-n", 100))["ethanol"] - clean["ethanol"]
    error = np.sort(np.abs(error)) / clean["ethanol"].std()
    assert 0.1 < error[-6] < 0.5 < 2.5 < error[-5]
