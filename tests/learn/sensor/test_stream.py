"""How a lab result reaches a sensor's estimates."""

import numpy as np

from bedlevel.learn.scaling import Scaler
from bedlevel.learn.sensor.bias import Bias
from bedlevel.learn.sensor.conditioning import Channel
from bedlevel.learn.sensor.regressor import Regressor
from bedlevel.learn.sensor.stream import Sensor, SensorStream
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
