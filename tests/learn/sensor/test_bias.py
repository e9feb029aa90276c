"""The bias update and the interval, in closed form."""

import numpy as np

from bedlevel.learn.sensor.bias import Band, Bias, BiasStream, arrivals


def test_a_steady_error_is_approached_geometrically_and_a_share_of_the_rest_passes():
    lasting, passing = BiasStream(Bias(0.3, 0.6, 0.9, 10)).feed(np.full(8, 2.0), np.zeros(8, bool))
    np.testing.assert_allclose(lasting, 2 * (1 - 0.7 ** np.arange(1, 9)))
    np.testing.assert_allclose(passing, 0.6 * (2 - lasting))


def test_every_result_arrives_late_unless_a_restart_comes_between():
    arrived = arrivals(np.arange(9.0), np.arange(9) % 5 == 0, 2)
    np.testing.assert_array_equal(arrived, [np.nan, np.nan, 0, 1, 2, np.nan, np.nan, 5, 6])


def test_the_band_widens_as_the_error_of_an_autoregression_does():
    variances = [1.0]
    for _ in range(5):
        variances.append(0.8**2 * variances[-1] + (1 - 0.8**2) * 9)
    widths = Band(near=1, far=3, spacing=2, persistence=0.8).half_width(np.arange(8.0))
    np.testing.assert_allclose(widths**2, [1, 1, *variances])
