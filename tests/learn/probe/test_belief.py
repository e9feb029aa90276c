"""What a few weighted draws say."""

import numpy as np
import pytest
from scipy.special import ndtri

from bedlevel.fem.cases import named_ranges
from bedlevel.learn.probe.belief import FAINT, Belief, faint_contrast, interval
from tests.learn.probe import worlds

RANGES = named_ranges(worlds.RANGES)


def belief(weights, **draws):
    draws = {"sigma0": 0.1, "sigma1": 0.03, "step": np.nan} | draws
    draws = {name: (np.ones(len(weights)) * np.transpose(x)).T for name, x in draws.items()}
    return Belief(np.array(weights), draws, 0.0, 0.0, FAINT)


def test_the_interval_of_a_normal_density_is_1_645_either_way():
    values = np.random.default_rng(0).permutation(np.linspace(-6, 6, 601))
    weights = np.exp(-(values**2) / 2)
    found = interval(values, weights / weights.sum())
    np.testing.assert_allclose(found, ndtri([0.05, 0.95]), atol=1e-3)


def test_a_uniform_tank_widens_the_interval_but_has_no_say_in_the_mean():
    depths = np.array([0.7, 2.0, 0.5, 0.3])
    found = belief([0.1, 0.5, 0.3, 0.1], sigma1=[0.03, 0.099, 0.03, 0.03])
    assert found.summary(depths) == pytest.approx((0.5, 0.3, 2.0))


def test_a_tank_full_of_the_lower_liquid_has_its_interface_above():
    found = belief(
        [0.4, 0.2, 0.1, 0.01, 0.02, 0.27],
        sigma0=[0.03, 0.1, 0.06, 0.1, 0.1, 0.1],
        sigma1=[0.03, 0.1, 0.06, 0.03, 0.03, 0.03],
        depth=[0.5, 0.5, 0.5, 0.1, 1.1, 0.25],
    )
    assert found.beyond(RANGES, [0.2, 1.0]) == pytest.approx((0.41, 0.22, 0.1))


def test_a_contrast_that_the_file_expects_is_never_too_faint():
    assert faint_contrast(RANGES) == FAINT
    for ratio in [0.93, 0.96], [1.02, 1.05]:
        faint = faint_contrast(RANGES | {"ratio": np.array(ratio)})
        assert 0 < faint < np.abs(np.log(ratio)).min()
    assert 0 < faint_contrast(RANGES | {"ratio": np.array([0.95, 1.05])}) < 0.01


def test_a_second_step_is_reported_only_if_it_is_evident_or_declared():
    steps = [0.2, 0.4, np.nan]
    assert belief([0.3, 0.3, 0.4], step=steps).upper() is None
    assert belief([0.45, 0.45, 0.1], step=steps).upper() == pytest.approx((0.3, 0.2, 0.4))
    declared = belief([0.5, 0.5], depth=[1.0, 1.2], upper_height=[0.5, 0.3])
    assert declared.upper() == pytest.approx((0.7, 0.5, 0.9))


def test_an_impedance_is_sharp_bounded_unknown_or_dirty():
    found = belief([1.0], z=[[0.01, 0.0, 0.05, 0.3]], blur=[[1e-5, 0.008, 0.2, 0.02]])
    estimates, dirty = found.contact_impedances(RANGES["contact_impedance"])
    np.testing.assert_allclose(estimates, [0.01, 0.004, np.nan, 0.3], rtol=1e-5)
    assert dirty.tolist() == [False, False, False, True]
