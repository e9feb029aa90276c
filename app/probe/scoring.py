"""How well estimates match the truth."""

from itertools import groupby
from typing import Any

import numpy as np

from ...fem.arrays import Bools, Floats
from .description import Probe
from .estimation import CASE_ORDER, DEPTH, HIGH, LOW, Estimates, Z

UNSCORED = 0.01  # the share of frames that may lack a depth at no cost
BINS = 10
WITHIN_REACH = 0.1  # the largest error there, as a share of the range of depth


def _rms(errors: Floats) -> float:
    errors = errors[np.isfinite(errors)]
    return float(np.sqrt(np.mean(errors**2))) if len(errors) else np.nan


def scored(probe: Probe, truth: Floats) -> Bools:
    low, high = probe.scored_depths
    return (low <= truth) & (truth <= high)


def depth_rmse(probe: Probe, depths: Floats, truth: Floats) -> float:
    """Over the scored depths, m. Beyond the first 1 %, a missing depth counts as the middle."""
    depths, truth = depths[scored(probe, truth)], truth[scored(probe, truth)]
    depths[np.flatnonzero(np.isnan(depths))[int(UNSCORED * len(depths)) :]] = np.mean(
        probe.scored_depths
    )
    return _rms(depths - truth)


def score(probe: Probe, estimates: Estimates, cases: Floats) -> dict[str, Any]:
    """The summary of estimates for cases (N, 4 + L), in which unknown labels are NaN."""
    values, truth = estimates.values, cases[:, 2]
    rows = scored(probe, truth)
    given = rows & np.isfinite(values[:, DEPTH])
    covered = (values[given, LOW] <= truth[given]) & (truth[given] <= values[given, HIGH])
    errors = values[:, CASE_ORDER] - cases[:, :4]
    summary: dict[str, Any] = {"depth_rmse": depth_rmse(probe, values[:, DEPTH], truth)}
    if np.isfinite(limit := _rms(estimates.spread[rows])):
        summary["depth_limit"] = limit  # the posterior's own spread, which no estimator can beat
    summary["interval_coverage"] = float(covered.mean()) if given.any() else np.nan
    summary["share_ok"] = float(np.mean(np.array(estimates.status) == "ok"))
    for column, name in (3, "width"), (0, "sigma0"), (1, "sigma1"):
        summary[f"{name}_rmse"] = _rms(errors[rows, column])
    pairs = np.log([values[:, Z:].ravel(), cases[:, 4:].ravel()])
    pairs = pairs[:, np.isfinite(pairs).all(axis=0)]
    if pairs.size and (np.ptp(pairs, axis=1) > 1e-9).all():
        summary["log_z_correlation"] = float(np.corrcoef(pairs)[0, 1])
    return summary | _against_depth(probe, values[:, DEPTH], truth)


def _against_depth(probe: Probe, depths: Floats, truth: Floats) -> dict[str, Any]:
    """The error in bins of true depth, and the reach: the longest run of bins that are good."""
    low, high = probe.ranges[2]
    edges = np.linspace(low, high, int(np.clip(len(truth) // 10, 1, BINS)) + 1).tolist()
    bins = np.searchsorted(edges[1:-1], truth)
    table = [
        {
            "from": edges[k],
            "to": edges[k + 1],
            "rmse": _rms((depths - truth)[bins == k]),
            "no_depth": float(np.isnan(depths[bins == k]).mean()),
        }
        for k in np.unique(bins)
    ]
    good = groupby(
        table, lambda r: r["rmse"] <= WITHIN_REACH * (high - low) and r["no_depth"] < 0.2
    )
    run = max((list(rows) for passed, rows in good if passed), key=len, default=[])
    return {"reach": [run[0]["from"], run[-1]["to"]] if run else None, "error_by_depth": table}
