"""The hypotheses and their evidence, on a world with a closed form."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logsumexp
from scipy.stats import norm, qmc

from bedlevel.fem import patterns
from bedlevel.fem.profile import named
from bedlevel.learn.noise import Noise
from bedlevel.learn.probe.bayes import FrameFit
from bedlevel.learn.probe.belief import interval
from bedlevel.learn.probe.hypothesis import excess
from bedlevel.learn.probe.view import view_of
from tests.learn.probe import worlds
from tests.learn.probe.worlds import INSTRUMENT, MIDDLES, forward, view

PROFILE = {"sigma0": 0.1, "sigma1": 0.03, "depth": 0.75, "width": 0.35}
ONE = {name: np.array([value]) for name, value in PROFILE.items()}


def fit(seen_by, factors=1, profile=ONE):
    resistances = forward(profile, np.full((1, 7), 0.02), factors)
    frame = seen_by.instrument.measure(resistances, np.random.default_rng(0))[0]
    return FrameFit(seen_by, seen_by.observe(frame, np.isfinite(frame)))


def test_the_evidence_is_the_likelihood_averaged_over_the_prior():
    """With much noise, and no reading at a driven electrode, a plain average converges.

    The evidence lacks factors that all hypotheses share: (2π)^((1 - V) / 2), and for each unseen
    electrode the width of its flat prior of z, which is 4 units times its area.
    """
    pairs = [(k, k + 1) for k in range(6)]
    channels = patterns.channels(pairs, range(7), pairs, driven=False)
    instrument = replace(INSTRUMENT, channels=channels, noise=Noise(0, floor=0.002))
    table = view().table.restricted(list(range(7)), len(channels), 1)
    found = fit(view_of(instrument, worlds.PROCESS, table))
    cases = qmc.scale(qmc.Sobol(4, seed=0).random(2**14), *worlds.RANGES[:4].T)
    frames = instrument.voltages(forward(named(cases), np.zeros((len(cases), 7))))
    likelihoods = norm.logpdf(frames, found.seen.frame * found.seen.noise, 0.002).sum(axis=1)

    belief = found.belief()
    lacking = (1 - len(channels)) / 2 * np.log(2 * np.pi) + 7 * np.log(4 * worlds.AREA)
    lacking += np.log(found.seen.units).sum()
    exact = logsumexp(likelihoods) - np.log(len(cases))
    assert belief.log_evidence + lacking == pytest.approx(exact, abs=0.15)
    weights = np.exp(likelihoods - logsumexp(likelihoods))
    ends = interval(belief.draws["depth"], belief.weights)
    np.testing.assert_allclose(ends, interval(cases[:, 2], weights), atol=0.015)


def test_a_tank_that_keeps_to_its_file_is_believed():
    belief = fit(view(0.5)).belief()
    assert belief.departed < 0.2
    assert belief.upper() is None
    assert belief.summary(belief.draws["depth"])[0] == pytest.approx(0.75, abs=0.02)


def test_a_second_step_is_found_at_its_depth_with_the_profile():
    factors = 1 - 0.3 * expit((0.38 - MIDDLES) / 0.025)
    quiet = replace(view(0.5), instrument=replace(INSTRUMENT, noise=Noise(0.002)))
    belief = fit(quiet, factors).belief()
    assert belief.departed > 0.99
    assert belief.upper()[0] == pytest.approx(0.38, abs=0.04)
    _, low, high = belief.summary(belief.draws["depth"])
    assert low < 0.75 < high < low + 0.15
    exact = 1 / np.diag(worlds.resistivity(ONE)[0] * factors)
    np.testing.assert_allclose(belief.weights @ belief.draws["local"], exact, rtol=0.05)


def test_only_doubt_finds_a_bed_that_is_weaker_than_the_file_allows():
    weak = ONE | {"sigma1": np.array([0.075])}
    doubting, trusting = fit(view(0.5), profile=weak), fit(view(), profile=weak)
    belief = doubting.belief()
    assert belief.mean(belief.draws["sigma1"]) == pytest.approx(0.075, rel=0.05)
    assert belief.log_evidence > trusting.belief().log_evidence + 3


def test_the_likeliest_components_stand_for_the_mass_of_all():
    sigmoid = fit(view(0.5)).sigmoid
    tempered = np.zeros(len(sigmoid.view.components.cells))
    tempered[sigmoid.components.cells] = sigmoid.guide[0].evidence / 4
    few, every = sigmoid.likeliest(20), sigmoid.components
    assert len(few.cells) <= 20 < len(every.cells)
    totals = [logsumexp(part.log_mass + tempered[part.cells]) for part in (few, every)]
    assert totals[0] == pytest.approx(totals[1], abs=0.15)


@pytest.mark.parametrize("freedom", [10, 100])
def test_excess_is_the_normal_score_of_chi_square(freedom):
    from_tables = {10: [9.342, 23.209], 100: [99.334, 135.807]}[freedom]  # at 50 and 99 %
    found = [excess(square, freedom) for square in from_tables]
    np.testing.assert_allclose(found, norm.ppf([0.5, 0.99]), atol=0.01)
