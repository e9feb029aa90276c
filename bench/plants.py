"""Public plant data, and scikit-learn's best soft sensor for each under one protocol.

Rows stay in time order: the first 70 % build, and the rest test. Inputs may be lagged, and the
target's past is never one. Every peer is tried with every lag window, and settings and the winner
are picked on the last quarter of the build rows. Each peer is then refitted on all build rows.
"""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from warnings import catch_warnings

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.cross_decomposition import PLSRegression
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso, Ridge
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_limits

from bedlevel.learn.arrays import Floats

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
TARGETS = {
    "distillation_cote": "Ethanol concentration",
    "debutanizer": "y",
    "tennessee_eastman": "xmeas_31",
    "gas_furnace": "CO2",
    "air_quality": "CO(GT)",
    "gas_turbine": "NOX",
}
WINDOWS = {"0": range(1), "0-3": range(4), "0-7": range(8), "0-20by2": range(0, 21, 2)}
BUILD_SHARE, FIT_SHARE = 0.7, 0.75  # of all rows, and of the build rows


@dataclass(frozen=True)
class Search:
    """Peers are named as in "ridge:0-3", and errors are on the test rows, in the target's unit.

    The picked peer is the fair comparison. The best has the least test error, in hindsight.
    """

    mean_rmse: float
    picked_peer: str
    picked_rmse: float
    best_peer: str
    best_rmse: float
    seconds: float


def load(path: Path, target: str) -> tuple[Floats, Floats]:
    """The inputs (N, K) and target (N,) of a table such as DATA/set/data.csv. Empty is NaN."""
    with path.open(encoding="utf-8", newline="") as stream:
        header, *rows = csv.reader(stream)
    table = np.array([[float(cell or "nan") for cell in row] for row in rows])
    return np.delete(table, header.index(target), axis=1), table[:, header.index(target)]


def build_rows(rows: int) -> int:
    return int(BUILD_SHARE * rows)


def rmse(estimate: Floats, truth: Floats) -> float:
    """Over the rows whose truth is known. A missing estimate on one of them gives NaN."""
    return float(np.sqrt(np.mean((estimate - truth)[~np.isnan(truth)] ** 2)))


def lagged(x: Floats, lags: range) -> Floats:
    """(N, K) to (N, K len(lags)). Gaps are carried forward, and the first reading back."""
    rows, seen = np.arange(len(x)), ~np.isnan(x)
    latest = np.maximum.accumulate(np.where(seen, rows[:, None], seen.argmax(axis=0)))
    held = np.take_along_axis(x, latest, axis=0)
    return np.hstack([held[np.maximum(rows - lag, 0)] for lag in lags])


def peers(inputs: int) -> Iterator[tuple[str, list[BaseEstimator]]]:
    """Each peer's settings, for standardised data."""
    yield "mean", [DummyRegressor()]
    yield "ridge", [Ridge(alpha) for alpha in (0.01, 1, 10, 100, 1000)]
    yield "lasso", [Lasso(alpha, precompute=True) for alpha in (0.001, 0.01, 0.03, 0.1)]
    yield "pls", [PLSRegression(k) for k in (1, 2, 4, 8, 16) if k <= inputs]
    yield "hgb", [HistGradientBoostingRegressor(random_state=0)]
    yield "mlp", [MLPRegressor(hidden_layer_sizes=32, early_stopping=True, random_state=0)]


def holdout_error(model: BaseEstimator, x: Floats, y: Floats, split: int) -> float:
    """Fit to the rows before the split, standardised by those rows, and score on the others."""
    known = np.flatnonzero(~np.isnan(y[:split]))
    spread = np.where(np.ptp(x[known], axis=0) > 0, x[known].std(axis=0), np.inf)
    x = (x - x[known].mean(axis=0)) / spread
    centre, scale = y[known].mean(), y[known].std()
    model.fit(x[known], (y[known] - centre) / scale)
    return rmse(centre + scale * model.predict(x[split:]), y[split:])


def peer_search(x: Floats, y: Floats) -> Search:
    """The whole protocol on one thread, for inputs (N, K) and a target (N,) with NaN for gaps."""
    started = perf_counter()
    build = build_rows(len(y))
    fit = int(FIT_SHARE * build)
    inner, test = {}, {}
    with threadpool_limits(1), catch_warnings(action="ignore", category=ConvergenceWarning):
        for window, lags in WINDOWS.items():
            inputs = lagged(x, lags)
            for peer, models in peers(inputs.shape[1]):
                name = f"{peer}:{window}"
                errors = [holdout_error(model, inputs[:build], y[:build], fit) for model in models]
                inner[name] = min(errors)
                test[name] = holdout_error(models[np.argmin(errors)], inputs, y, build)
    picked, best = min(inner, key=inner.__getitem__), min(test, key=test.__getitem__)
    return Search(test["mean:0"], picked, test[picked], best, test[best], perf_counter() - started)
