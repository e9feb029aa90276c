"""Public plant data, and scikit-learn's best soft sensor for each under one protocol.

Rows stay in time order: the first 70 % build, and the rest test. Inputs may be lagged, and the
target's past is never one. Every peer is tried with every lag window, and settings and the winner
are picked on the last quarter of the build rows. Only the winner is refitted on all build rows.
"""

import csv
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple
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
WINDOWS = {"0": range(1), "0-3": range(4), "0-7": range(8), "0-20by2": range(0, 21, 2)}
BUILD_SHARE, FIT_SHARE = 0.7, 0.75  # of all rows, and of the build rows


class Case(NamedTuple):
    """A plant, and the test error of the peer that the search picks for it."""

    name: str
    path: Path
    target: str
    peer_rmse: float


def cases(folder: Path) -> list[Case]:
    """Those of a folder's baselines.csv. A plant is a file there, or a folder with a data.csv."""
    with (folder / "baselines.csv").open(encoding="utf-8") as stream:
        rows = [(r["set"], r["target"], float(r["picked_rmse"])) for r in csv.DictReader(stream)]
    files = (folder / (f"{n}/data.csv" if folder == DATA else f"{n}.csv") for n, *_ in rows)
    return [Case(name, path, *rest) for (name, *rest), path in zip(rows, files, strict=True)]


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


def fitted(model: BaseEstimator, x: Floats, y: Floats) -> Callable[[Floats], Floats]:
    """Fit to the rows whose target is known, standardised. Returns the function that predicts."""
    x, y = x[~np.isnan(y)], y[~np.isnan(y)]
    middle, spread = x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), np.inf)
    model.fit((x - middle) / spread, (y - y.mean()) / y.std())
    return lambda rows: y.mean() + y.std() * model.predict((rows - middle) / spread)


def peer_search(x: Floats, y: Floats) -> Callable[[Floats], Floats]:
    """The refitted winner, on one thread, for the build rows' inputs (N, K) and target (N,)."""
    split, trials = int(FIT_SHARE * len(y)), []
    with threadpool_limits(1), catch_warnings(action="ignore", category=ConvergenceWarning):
        for lags in WINDOWS.values():
            inputs = lagged(x, lags)
            for model in (model for _, models in peers(inputs.shape[1]) for model in models):
                estimate = fitted(model, inputs[:split], y[:split])(inputs[split:])
                trials.append((rmse(estimate, y[split:]), model, inputs))
        _, model, inputs = min(trials, key=lambda trial: trial[0])
        return fitted(model, inputs, y)
