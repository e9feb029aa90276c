"""The interval against closed forms, and against errors whose distribution is known."""

import numpy as np
import pytest

from bedlevel.learn.sensor.band import Band, stretches
from bedlevel.learn.sensor.bias import fit_bias
from bedlevel.learn.sensor.calibration import fit_band, level_slope, natural_bounds
from tests.app.plants import drifting


def test_the_band_widens_as_the_error_of_an_autoregression_does():
    variances = [1.0]
    for _ in range(5):
        variances.append(0.8**2 * variances[-1] + (1 - 0.8**2) * 9)
    widths = Band(near=1, far=3, spacing=2, persistence=0.8).usual(np.arange(8.0), np.zeros(8))
    np.testing.assert_allclose(widths**2, [1, 1, *variances])


@pytest.mark.parametrize("size", [0.7, 5, 100])
@pytest.mark.parametrize("kind", ["normal", "laplace", "uniform"])
def test_the_stretch_holds_nine_in_ten_of_errors_of_any_size(kind, size):
    errors = getattr(np.random.default_rng(0), kind)(size=4000)
    needs, rows = size * np.abs(errors - errors.mean()) / errors.std(), np.arange(4000)
    stretch = stretches({}, rows + 1, needs, needs < 0, 4000)[:, 0]
    assert 0.85 < np.mean(needs < stretch) < 0.96


def test_the_third_result_beyond_a_bound_lifts_it():
    crossed = np.array([1, 0, 1, 1, 0], bool)
    bounded = stretches({}, np.arange(5), np.ones(5), crossed, 5)[:, 1]
    assert bounded.tolist() == [1, 1, 1, 0, 0]


@pytest.mark.parametrize("slope", [0, 0.3, -0.3])
def test_the_width_follows_the_level_where_the_error_does(slope):
    rng = np.random.default_rng(0)
    y = rng.uniform(-2, 2, 3000)
    assert level_slope(rng.normal(size=3000) * (1 + slope * y), y) == slope


@pytest.mark.parametrize("persistence", [0, 0.95])
def test_the_band_grows_with_time_only_as_far_as_the_errors_drift(persistence):
    errors, rows = drifting(np.random.default_rng(0), 4000, persistence), np.arange(4000)
    band = fit_band(errors, 0 * errors, rows, rows == 0, fit_bias(errors, rows, rows == 0, 1), 1)
    ahead = np.array([1, 4, 10])
    exact = 1.645 * np.sqrt(1 - persistence ** (2 * ahead))
    np.testing.assert_allclose(band.usual(ahead - 1, np.zeros(3)), exact, rtol=0.25)


@pytest.mark.parametrize(
    ("least", "most", "bounds"),
    [(0.1, 7, (0, None)), (-3, -1, (None, 0)), (-1, 1, (None, None)), (90, 99.9, (0, 100))],
)
def test_natural_bounds(least, most, bounds):
    assert natural_bounds(np.array([least, most]), reach=0.5) == bounds
