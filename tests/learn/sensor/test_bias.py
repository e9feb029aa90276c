"""The bias update, in closed form."""

import numpy as np

from bedlevel.learn.sensor.bias import Bias, follow, replay


def offsets(bias, errors, delay=1, restarts=()):
    rows = np.arange(len(errors) + delay)
    return replay(bias, errors, rows[: len(errors)], np.isin(rows, restarts), delay, every=1)


def test_a_steady_error_is_approached_geometrically_and_a_share_of_the_rest_passes():
    lasting, passing, _ = offsets(Bias(0.3, 0.6, 0.9, 10), np.full(8, 2.0))[:, 1:]
    np.testing.assert_allclose(lasting, 2 * (1 - 0.7 ** np.arange(1, 9)))
    np.testing.assert_allclose(passing, 0.6 * (2 - lasting))


def test_every_result_arrives_late_unless_a_restart_comes_between():
    lasting, _, age = offsets(Bias(1, 0, 0, 99), np.arange(1.0, 8), delay=2, restarts=[5])
    np.testing.assert_array_equal(lasting, [0, 0, 1, 2, 3, 0, 0, 6, 7])
    np.testing.assert_array_equal(np.isfinite(age), lasting > 0)


def test_the_gain_rises_for_a_drift_but_hardly_for_noise():
    """A fixed gain g trails a ramp by its slope over g."""
    noise, ramp = np.random.default_rng(0).normal(size=2000), 0.2 * np.arange(2000)
    fixed, tracking = Bias(0.03, 0, 0, 40), Bias(0.03, 0, 0, 4, 0.05)
    assert abs(np.mean((ramp - offsets(fixed, ramp + noise)[0, :-1])[500:]) - 0.2 / 0.03) < 0.1
    assert np.mean((ramp - offsets(tracking, ramp + noise)[0, :-1])[500:]) < 0.7
    assert np.std(noise - offsets(tracking, noise)[0, :-1]) < 1.03 * noise.std()


def test_what_results_teach_a_blind_sensor_is_forgotten():
    rows = np.arange(8)
    results = np.array([[1, 0, 1.0], [4, 3, 5.0]])
    lasting = follow(Bias(1, 0, 0, 99), {}, results, rows == 0, (rows >= 3) & (rows < 6))[0]
    np.testing.assert_array_equal(lasting, [0, 1, 1, 1, 5, 5, 1, 1])
