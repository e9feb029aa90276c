"""Ranking by information against scikit-learn, and mRMR against feature-engine.

The peers estimate information from nearest neighbours, and we from histograms, so the two need not
pick the same tags. A choice is judged by how well one neutral learner does with it on later rows.
Most of the gap in time is that between the estimators, so scikit-learn's histograms are timed too.
"""

import numpy as np
import pandas as pd
from feature_engine.selection import MRMR
from scipy.stats import spearmanr
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.feature_selection import mutual_info_regression
from sklearn.metrics import mutual_info_score

from bedlevel.app.papers.sensor_experiment import BUILD_SHARE, column_plant
from bedlevel.learn.arrays import Floats, Ints
from bedlevel.select.information import bin_count, mutual_information
from bedlevel.select.information import equal_frequency_histogram as histogram
from bedlevel.select.ranking import mrmr

from .report import figure, heading
from .timing import cpu_seconds

SIZES = (4000, 40_000)
TOP, CHOSEN = 10, 5


def error(x: Floats, y: Floats, truth: Floats) -> float:
    """The RMSE of boosted trees on the last rows, against the noiseless target."""
    cut = int(BUILD_SHARE * len(y))
    trees = HistGradientBoostingRegressor(loss="absolute_error", random_state=0)
    return float(
        np.sqrt(np.mean((trees.fit(x[:cut], y[:cut]).predict(x[cut:]) - truth[cut:]) ** 2))
    )


def binned_information(x: Floats, y: Floats) -> Floats:
    """scikit-learn's estimate (K,) nats, from as many bins of equal count as ours."""
    shares = np.linspace(0, 1, bin_count(len(y)) + 1)[1:-1]
    *tags, target = (np.digitize(v, np.quantile(v, shares)) for v in (*x.T, y))
    return np.array([mutual_info_score(tag, target) for tag in tags])


def compare_ranking(x: Floats, y: Floats, truth: Floats) -> None:
    seconds, bits = cpu_seconds(lambda: mutual_information(histogram(x), histogram(y)), 5)
    peer_seconds, nats = cpu_seconds(lambda: mutual_info_regression(x, y, random_state=0))
    figure("ranking: bedlevel", 1000 * seconds, "ms")
    figure("ranking: scikit-learn", 1000 * peer_seconds, "ms")
    figure("speed-up", peer_seconds / seconds, least=20)
    figure("rank correlation of the two estimates", spearmanr(bits, nats).statistic)
    binned_seconds, binned = cpu_seconds(lambda: binned_information(x, y), 5)
    figure("ranking: scikit-learn on histograms", 1000 * binned_seconds, "ms")
    figure("  speed-up", binned_seconds / seconds)
    figure("  rank correlation with ours", spearmanr(bits, binned).statistic)
    compare_choices(np.argsort(-bits)[:TOP], np.argsort(-nats)[:TOP], x, y, truth)


def compare_mrmr(x: Floats, y: Floats, truth: Floats) -> None:
    """MID is the peer's name for relevance less mean redundancy."""
    peer = MRMR(method="MID", max_features=CHOSEN, regression=True, random_state=0)
    table = pd.DataFrame(x).rename(columns=str)
    seconds, ours = cpu_seconds(lambda: np.fromiter(mrmr(x, y, histogram), int, CHOSEN), 5)
    peer_seconds, _ = cpu_seconds(lambda: peer.fit(table, pd.Series(y)))
    figure("mRMR: bedlevel", 1000 * seconds, "ms")
    figure("mRMR: feature-engine", 1000 * peer_seconds, "ms")
    figure("speed-up", peer_seconds / seconds, least=10)
    compare_choices(ours, np.flatnonzero(peer.get_support()), x, y, truth)


def compare_choices(ours: Ints, theirs: Ints, x: Floats, y: Floats, truth: Floats) -> None:
    figure(f"tags in common, of {len(ours)}", len(np.intersect1d(ours, theirs)))
    for name, tags in ("our", ours), ("the peer's", theirs):
        figure(f"RMSE of trees on {name} tags", error(x[:, np.sort(tags)], y, truth))


def main() -> None:
    for rows in SIZES:
        plant, truth = column_plant(rows, seed=0)
        heading(f"The simulated column, {rows:,} rows of {len(plant.tags)} tags")
        compare_ranking(plant.values, plant.target, truth)
        compare_mrmr(plant.values, plant.target, truth)
