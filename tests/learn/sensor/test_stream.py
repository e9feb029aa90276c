"""How a lab result reaches a sensor's estimates."""

from dataclasses import replace

import numpy as np
import pytest

from bedlevel.learn.scaling import Scaler
from bedlevel.learn.sensor.band import Band
from bedlevel.learn.sensor.bias import Bias
from bedlevel.learn.sensor.conditioning import Channel
from bedlevel.learn.sensor.regressor import Regressor
from bedlevel.learn.sensor.stream import HELD, OUTSIDE, Sensor, SensorStream
from bedlevel.learn.sensor.terms import Term
from bedlevel.learn.sensor.watch import Watch


def test_a_result_acts_once_it_is_known_and_has_faded_since_its_sample():
    channel, scaler = Channel(0, 1, 30, 1, 0, -3, 3), Scaler(np.zeros(1), np.ones(1))
    zero, bias = Regressor(np.array([[-3.0], [3]]), np.zeros(2)), Bias(0.25, 1, 0.5, 10)
    sensor = Sensor([channel], [Term(0, 0, 0)], scaler, zero, channel, 3, bias)
    rows = np.arange(10)
    lab = np.where(rows == 2, 4.0, np.nan)
    values = SensorStream(sensor).feed({}, np.zeros((10, 1)), lab, rows == 0).values
    np.testing.assert_allclose(values[:, 0], np.where(rows < 5, 0, 1 + 3 * 0.5 ** (rows - 2)))


def test_an_unread_tag_widens_the_interval_as_a_random_walk_does_up_to_its_spread():
    channel, scaler = Channel(0, 1, 30, 1, 0, -3, 3), Scaler(np.zeros(1), np.ones(1))
    line = Regressor(np.array([[-3.0], [3]]), np.array([0.5, 0]))
    parts = [channel], [Term(0, 2, 0)], scaler, line, channel, 1, Bias(0.1, 0, 0, 1)
    sensor = Sensor(*parts, watches=[Watch(silence=1, wander=0.5, effect=0.5)])
    rows = np.arange(20)
    readings = np.where(rows == 0, 2.0, np.nan)[:, None]
    estimate, _, high = SensorStream(sensor).feed({}, readings, rows * np.nan, rows == 0).values.T
    variances = np.clip(0.5 * (rows - 2 - 1), 0, 1 + 2**2)  # less the delay and the usual silence
    np.testing.assert_allclose(high - estimate, 1.645 * 0.5 * np.sqrt(variances))


def following(lab_delay=1):
    """Its estimate is its one tag, and half its interval is 1."""
    channel, scaler = Channel(0, 1, 1000, 1, 0, -3, 3), Scaler(np.zeros(1), np.ones(1))
    line = Regressor(np.array([[-3.0], [3]]), np.array([1.0, 0]))
    parts = [channel], [Term(0, 0, 0)], scaler, line, channel, lab_delay, Bias(0.1, 1, 0.9, 1)
    return Sensor(*parts, Band(1, 1, 4, 0.9, adaptive=True), [Watch(wander=1, effect=1)])


def run(sensor, readings, lab, restarts=(0,), past=None):
    restarts = np.isin(np.arange(len(lab)), restarts)
    return SensorStream(sensor).feed({} if past is None else past, readings[:, None], lab, restarts)


def test_good_results_narrow_the_interval_only_for_a_while():
    lab = np.where(np.arange(300) < 50, 0, np.nan)
    high = run(following(), np.zeros(300), lab).values[:, 2]
    np.testing.assert_allclose(high[[50, 250, 251, 299]], [0.3, 0.3, 1, 1])


@pytest.mark.parametrize("later", [0, 5])
def test_the_interval_allows_for_a_correction_that_a_restart_dropped(later):
    rows = np.arange(200)
    truth = np.where(rows < 100, 5.0, later)
    found = run(following(), 0.0 * rows, np.where(rows % 10 == 9, truth, np.nan), (0, 100))
    _, low, high = found.values.T
    assert ((low < truth) & (truth < high))[100:].all()
    assert (high - low)[130:].max() < (high - low)[100] / 4


def test_a_result_from_an_outage_that_arrives_after_it_corrects_nothing():
    rows = np.arange(40)
    outage = (rows >= 10) & (rows < 20)
    found = run(following(15), np.where(outage, np.nan, 0), np.where(outage, 2.5, np.nan))
    np.testing.assert_array_equal(found.values[20:, 0], 0)


def test_an_overtaken_result_leaves_the_passing_offset_to_the_newer_one():
    stream, past, none = SensorStream(following()), {}, np.full(30, np.nan)
    run(following(), np.zeros(30), none, past=past)
    stream.take_late(past, 1, 0.8)
    run(following(), np.zeros(1), none[:1], (), past)
    stream.take_late(past, 25, 0.08)  # It agrees with the lasting offset.
    estimate = run(following(), np.zeros(1), none[:1], (), past).values[0, 0]
    assert estimate == pytest.approx(0.08 + 0.72 * 0.9**2)


def test_a_fault_code_is_no_jump_but_far_results_that_differ_are():
    rows = np.arange(12)
    codes, jump = (run(following(), 0.0 * rows, -40 + slope * rows) for slope in (0, 0.01))
    assert np.abs(codes.values[:, 0]).max() <= 1
    assert jump.values[3:, 0].max() < -39


@pytest.mark.parametrize(("wander", "status"), [(1, HELD), (0, OUTSIDE)])
def test_a_dead_tag_stays_held_when_its_smoothed_stand_in_leaves_the_range(wander, status):
    """A model of format 1 knows of no wandering, and keeps the status that it gave."""
    narrow = Regressor(np.array([[-1.0], [1]]), np.array([1.0, 0]))
    parts = {"terms": [Term(0, 0, 8)], "regressor": narrow, "watches": [Watch(wander=wander)]}
    readings = np.array([0, 3, *[np.nan] * 40])
    assert run(replace(following(), **parts), readings, readings * np.nan).status[-1] == status
