"""The table, the posterior, the diagnosis and the criterion, on a world with a closed form."""

from dataclasses import replace

import numpy as np
import pytest

from bedlevel.learn.probe.diagnosis import Fault, Rejected, diagnose
from bedlevel.learn.probe.linearisation import linearise
from bedlevel.select.probe.linearised import expected_error
from tests.learn.probe.worlds import AREA, INSTRUMENT, PROCESS, drawn, forward, view


def noisy(count, instrument=INSTRUMENT):
    profiles, impedances = drawn(count, 1)
    return profiles, instrument.measure(forward(profiles, impedances), np.random.default_rng(2))


def test_the_table_gives_fresh_cases_to_within_the_noise():
    cases = drawn(200, 1)
    exact = INSTRUMENT.voltages(forward(*cases))
    tabulated = INSTRUMENT.voltages(view().table.resistances(PROCESS, *cases))
    assert np.sqrt(np.mean((tabulated / exact - 1) ** 2)) < INSTRUMENT.noise.relative


def test_the_posterior_is_calibrated():
    """Over cases drawn from the prior, the errors have the posterior's own spread."""
    profiles, frames = noisy(150)
    found = [diagnose(view(), frame).belief for frame in frames]
    means = np.array([belief.mean(belief.draws["depth"]) for belief in found])
    squares = np.array([belief.mean(belief.draws["depth"] ** 2) for belief in found])
    errors = means - profiles["depth"]
    assert np.std(errors / np.sqrt(squares - means**2)) == pytest.approx(1, abs=0.2)
    assert np.std(errors) < np.std(profiles["depth"]) / 5


def test_a_spike_and_a_dead_electrode_are_left_out():
    frame = noisy(1)[1][0]
    spiked, dead = frame.copy(), INSTRUMENT.touching(3)
    spiked[9] *= 1.3
    assert np.flatnonzero(~diagnose(view(), spiked).used).tolist() == [9]
    hum = np.random.default_rng(0).normal(0, 0.05, len(frame))
    assert (diagnose(view(), np.where(dead, hum, frame)).used == ~dead).all()


def test_a_wrong_sign_and_swapped_leads_are_named():
    with pytest.raises(Rejected) as reversal:
        diagnose(view(), -noisy(1)[1][0])
    assert reversal.value.fault is Fault.SIGN
    crossed = replace(INSTRUMENT, channels=np.array([0, 4, 2, 3, 1, 5, 6])[INSTRUMENT.channels])
    with pytest.raises(Rejected) as swap:
        diagnose(view(), noisy(1, crossed)[1][0])
    assert (swap.value.fault, swap.value.details) == (Fault.SWAPPED, (1, 4))


def test_the_linearisation_obeys_the_scaling_law():
    """By Euler's theorem, σ0 ∂v/∂σ0 + σ1 ∂v/∂σ1 is minus the part of v that is not z / area."""
    profiles, impedances = drawn(5, 1)
    near = linearise(forward, PROCESS, view().table.contacts, profiles, impedances)
    slopes = near.slopes(INSTRUMENT)[0]
    shares = [profiles[name][:, None] / near.spreads[name] for name in ("sigma0", "sigma1")]
    liquid = INSTRUMENT.voltages(forward(profiles, 0 * impedances))
    np.testing.assert_allclose(shares[0] * slopes[:, 0] + shares[1] * slopes[:, 1], -liquid, 0.02)
    contact = impedances / AREA @ INSTRUMENT.own_patterns * np.log(50) / np.sqrt(12)
    np.testing.assert_allclose(slopes[:, 4:].sum(axis=1), contact, rtol=1e-6)


def test_with_doubt_the_criterion_takes_no_help_from_the_conductivities_ranges():
    """The route beside it projects the conductivities' slopes out of all the others."""
    profiles, impedances = drawn(5, 1)
    doubting = replace(PROCESS, doubt=0.5)
    near = linearise(forward, doubting, view().table.contacts, profiles, impedances)
    slopes, noise = near.slopes(INSTRUMENT)
    free, rest = np.split(slopes / noise[:, None], [2], axis=1)
    rest = rest - rest @ np.linalg.pinv(free) @ free
    flat = expected_error(rest, np.ones_like(noise), 0)
    assert expected_error(slopes, noise, 2) == pytest.approx(flat, rel=0.005)
    trusting = linearise(forward, PROCESS, view().table.contacts, profiles, impedances)
    assert expected_error(*trusting.slopes(INSTRUMENT), 2) < 0.95 * flat
