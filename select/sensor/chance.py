"""Whether a dependence between two series is more than their drifts would give by chance."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import chdtrc

from ..arrays import Floats
from ..correlation import unit_columns

MEMORY = 8  # An autoregression of this order whitens a series. A short series gets a lower one.
ROUNDS = 3  # The Cochrane-Orcutt iteration converges quickly, so few rounds are needed.


def effective_rows(columns: Floats, target: Floats) -> float:
    """How many independent rows a correlation of columns (N, M) with target (N,) is worth.

    Over all circular shifts of one series against the other, the mean of their squared
    correlation is 1 / n (Bartlett). By Parseval's theorem it is an inner product of their spectra.
    """
    table = unit_columns(np.column_stack([columns, target]))
    power = np.abs(np.fft.fft(table, axis=0)) ** 2 / len(target)
    return 1 / max(float(np.mean(power[:, -1] @ power[:, :-1])), 1 / len(target))


def level_statistic(columns: Floats, target: Floats, rows: float) -> float:
    """-(n - M - 2) ln(1 - R²) for n effective rows: about χ² with M degrees of freedom."""
    unexplained = _variance(target - columns @ _fit(columns, target)) / _variance(target)
    return float(-max(rows - columns.shape[1] - 2, 0) * np.log(unexplained))


def innovation_statistic(columns: Floats, target: Floats) -> float:
    """The likelihood ratio of target = columns b + autoregressive noise, against such noise alone.

    It is N ln(v0 / v1), with v the variance of the noise's innovations, and about χ² with M degrees
    of freedom. The filter and b are fitted in turn (Cochrane and Orcutt).
    """
    memory = min(MEMORY, len(target) // 10)

    def whitener(series: Floats) -> tuple[Floats, float]:
        windows = sliding_window_view(series, memory + 1)
        windows = windows - windows.mean(axis=0)
        taps = np.append(-_fit(windows[:, :-1], windows[:, -1]), 1)
        return taps, _variance(windows @ taps)

    table = sliding_window_view(np.column_stack([columns, target]), memory + 1, axis=0)
    alone, least, b = whitener(target)[1], np.inf, _fit(columns, target)
    for _ in range(ROUNDS):
        taps, variance = whitener(target - columns @ b)
        white, least = _centred(table @ taps), min(least, variance)
        b = _fit(white[:, :-1], white[:, -1])
    return float((len(table) - memory - columns.shape[1]) * np.log(alone / least))


def _centred(x: Floats) -> Floats:
    return np.asarray(x - x.mean(axis=0))


def _detrended(x: Floats) -> Floats:
    ramp = unit_columns(np.arange(len(x), dtype=float))
    return np.asarray(_centred(x) - np.multiply.outer(ramp, ramp @ x))


def _fit(x: Floats, y: Floats) -> Floats:
    return np.asarray(np.linalg.lstsq(x.T @ x, x.T @ y)[0])


def _variance(x: Floats) -> float:
    return float(x @ x / len(x) + 1e-30)


def chance(columns: Floats, target: Floats, tags: int, delays: int) -> float:
    """The probability that a search among unrelated tags explains as much of target (N,).

    columns (N, M) were the best of so many `tags`, each tried at so many `delays`. Two tests are
    made: that on innovations finds a weak cause beneath a strong drift, and that on levels a slow
    cause whose fine detail the columns miss. Levels are compared without their straight trends,
    since any two trends agree. Each p-value is multiplied by the number of tries (Bonferroni). In
    levels, delays closer than the series' memory count as one try.

    The result is too small if both series move only in rare steps: one coincidence then passes.
    """
    x, y, freedom = _detrended(columns), _detrended(target), columns.shape[1]
    rows = effective_rows(x, y)
    level = chdtrc(freedom, np.maximum(level_statistic(x, y, rows), 0))
    statistic = innovation_statistic(_centred(columns), _centred(target))
    innovation = chdtrc(freedom, np.maximum(statistic, 0))
    least = min(level * (1 + delays * rows / len(target)), innovation * delays)
    return float(min(2 * tags * least, 1))
