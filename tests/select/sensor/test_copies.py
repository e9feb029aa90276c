"""Copies of the target, against tags that only resemble it."""

import numpy as np
import pytest
from scipy.signal import lfilter

from bedlevel.select.sensor.copies import copy_of_target

EVERY = np.arange(3000)
STEPS, NOISE = np.random.default_rng(0).normal(size=(2, 3000))


def late(x, rows):
    """Unknown where it would come from outside the log."""
    return np.where((rows <= EVERY) & (len(x) + rows > EVERY), np.roll(x, rows), np.nan)


@pytest.fixture(params=[(0.5, 1), (0.98, 1), (0.995, 1), (0.98, 20)])
def case(request):
    """A fast, a slow and a very slow target, and a slow one from the lab; and the verdict."""
    pole, period = request.param
    y, rows = lfilter([1], np.poly([pole, pole]), STEPS), EVERY[::period]
    y = (y - y.mean()) / y.std()
    target = np.where(EVERY % period, np.nan, y)
    return y, lambda tag: copy_of_target(tag, target, rows, 60)


COPIES = {
    "other units": (lambda y: 1e6 - 1.8 * y, ("linear", 0)),
    "rounded": (lambda y: y.round(1), ("linear", 0)),
    "rounded to a few levels": (lambda y: (0.3 - 1.4 * y).round() / 100, ("linear", 0)),
    "rounded to three levels": (lambda y: y.round().clip(-1, 1), ("linear", 0)),
    "with gaps": (lambda y: np.where(NOISE > 0, y, np.nan), ("linear", 0)),
    "another scale": (np.exp, ("monotonic", 0)),
    "late": (lambda y: late(y, 3), ("linear", 3)),
    "very late": (lambda y: late(50 + 2 * y, 55), ("linear", 55)),
    "late and rounded": (lambda y: late(y, 30).round(1), ("linear", 30)),
    "held": (lambda y: y[EVERY // 200 * 200], ("held", 0)),
}
OTHERS = {
    "noisy cause": lambda y: y + 0.04 * NOISE,
    "leads by one row": lambda y: late(y, -1),
    "leads by ten rows": lambda y: late(y, -10),
    "binary": lambda y: 1.0 * (y > 0),
    "noisy and coarse": lambda y: (y + 0.1 * NOISE).round(),
    "on a curve, and rounded": lambda y: np.exp(y).round(1),
    "unrelated": lambda y: NOISE.cumsum(),
    "constant": lambda y: np.full(len(y), 0.1),
    "never read": lambda y: y * np.nan,
}


@pytest.mark.parametrize("name", COPIES)
def test_a_copy_is_refused_with_its_reason(case, name):
    (y, verdict), (tag, reason) = case, COPIES[name]
    assert verdict(tag(y)) == reason


@pytest.mark.parametrize("name", OTHERS)
def test_other_tags_are_kept(case, name):
    y, verdict = case
    assert verdict(OTHERS[name](y)) is None


@pytest.mark.parametrize("noise", [0.15, 0.2, 0.25, 0.3, 0.5])
def test_a_stepped_cause_is_no_rounding_of_its_effect(noise):
    setting = np.random.default_rng(1).integers(5, size=100).repeat(30).astype(float)
    assert copy_of_target(setting, setting + noise * NOISE, EVERY, 60) is None


def test_a_lab_value_that_arrives_late_and_is_held_is_a_copy():
    target, tag = np.where(EVERY % 20, np.nan, STEPS), late(STEPS[EVERY // 20 * 20], 7)
    assert copy_of_target(tag, target, EVERY[::20], 60) == ("linear", 7)
    assert copy_of_target(tag, target, EVERY[::20], 0) == ("held", 0)
