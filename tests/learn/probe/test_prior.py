"""Each prior sums to one, and has the moments of the ranges."""

import numpy as np
import pytest

from bedlevel.fem.cases import named_ranges
from bedlevel.fem.profile import packed
from bedlevel.learn.probe import prior
from tests.learn.probe import worlds

RANGES = named_ranges(worlds.RANGES)
BY_RATIO = RANGES | {"ratio": np.array([0.2, 0.5]), "sigma1": np.array([0.016, 0.075])}
EITHER_WAY = RANGES | {"sigma1": np.array([0.05, 0.2])}


def weighted_profiles(ranges, doubted, contrasts, scales):
    """A fine grid of cells and scales over these extents, and the prior's mass in each."""
    box = np.array([contrasts, ranges["depth"], np.log(ranges["width"]), np.log(scales)])
    counts = np.array([150, 2, 8, 150])
    steps = np.ptp(box, axis=1) / counts
    grid = box[:, 0] + steps * (np.indices(counts).reshape(4, -1).T + 0.5)
    centres, widths = np.vstack([grid[:, :3], np.zeros(3)]), np.tile(steps[:3], (len(grid) + 1, 1))
    profiles = prior.to_profiles(grid[:, :3], s := np.exp(grid[:, 3]))
    density = prior.density(profiles, np.zeros(len(grid), bool), ranges, doubted)
    return profiles, np.exp(
        prior.cell_log_mass(centres, widths, ranges)[:-1]
    ) * density * s * steps[3]


def test_prior_is_uniform_in_the_profile():
    profiles, mass = weighted_profiles(RANGES, 0, [-2.1, -0.4], [10, 27])
    assert mass.sum() == pytest.approx(1, abs=0.03)  # The soft edges add two per cent.
    means = mass @ packed(profiles) / mass.sum()
    np.testing.assert_allclose(means, worlds.RANGES[:4].mean(axis=1), rtol=0.01)


def test_a_ratio_is_uniform_in_place_of_the_lower_conductivity():
    profiles, mass = weighted_profiles(BY_RATIO, 0, [-1.7, -0.6], [9, 30])
    assert mass.sum() == pytest.approx(1, abs=0.03)
    means = np.array([profiles["sigma0"], profiles["sigma1"] / profiles["sigma0"]]) @ mass
    np.testing.assert_allclose(means / mass.sum(), [0.115, 0.35], rtol=0.01)


@pytest.mark.parametrize("ranges", [RANGES, BY_RATIO, EITHER_WAY])
def test_the_doubted_prior_sums_to_one_over_the_table(ranges):
    profiles, mass = weighted_profiles(ranges, 1, prior.doubted_contrasts(ranges), [0.3, 700])
    assert mass.sum() == pytest.approx(1, abs=0.03)
    middle = np.log(profiles["sigma0"] * profiles["sigma1"]) @ mass / mass.sum()
    assert middle == pytest.approx(np.log([ranges["sigma0"], ranges["sigma1"]]).sum() / 2, abs=1e-3)


@pytest.mark.parametrize(("doubted", "total"), [(0, 1), (1, prior.STILL_UNIFORM)])
def test_a_uniform_tanks_density_in_the_scale_has_its_total(doubted, total):
    scales, step = np.linspace(0.5, 500, 50_000, retstep=True)
    profiles = prior.to_profiles(np.zeros((len(scales), 3)), scales)
    density = prior.density(profiles, np.ones(len(scales), bool), RANGES, doubted)
    assert density.sum() * step == pytest.approx(total, rel=0.01)


def test_points_and_profiles_are_inverses_with_an_upper_interface_too():
    points, scales = np.random.default_rng(0).normal(size=(3, 6)), np.array([1.0, 5, 20])
    again = prior.to_points(prior.to_profiles(points, scales))
    np.testing.assert_allclose(np.column_stack(again), np.column_stack([points, scales]))


def test_a_blurred_impedance_has_the_share_of_a_geometric_series_within_its_blur():
    series = np.geomspace(*RANGES["contact_impedance"], 100_000)
    z, blur = np.array([0.01, 0.04, 0.0, 0.09, 0.05]), np.array([1e-3, 1e-3, 0.01, 0.03, 1.0])
    shares = (np.abs(series - z[:, None]) < blur[:, None]).mean(axis=1)
    np.testing.assert_allclose(prior.contact_density(z, blur, RANGES), shares / (2 * blur), 0.01)


def test_contact_moments_are_those_of_a_geometric_series():
    z = np.geomspace(*RANGES["contact_impedance"], 10_000)
    np.testing.assert_allclose(prior.contact_moments(RANGES), [z.mean(), z.std()], rtol=1e-3)
