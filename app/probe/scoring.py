"""How well estimates match the truth."""

from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from ...fem.arrays import Bools, Floats
from ...fem.profile import DEPTH, named
from ..runtime.errors import warn
from ..runtime.workers import Workers
from .description import Probe
from .estimation import Estimates, Estimator
from .model import Model
from .networks import Labelled

UNSCORED = 0.01  # This share of the frames may lack a depth at no cost.
LIMIT_CASES = 200  # A posterior's spread varies less than its error, so fewer cases measure it.
FEWEST_COVERED = 20  # A coverage from fewer cases would mislead, and is not given.
BINS = 10  # The error is listed in this many bins of depth, if each gets ten cases.
WITHIN_REACH = 0.1  # A bin is within reach if its error is under this share of the range of depth.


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


def estimator_rmse(estimator: Estimator, data: Labelled, workers: Workers) -> float:
    depths = estimator(data.frames, workers).values["depth"]
    return depth_rmse(estimator.probe, depths, data.profiles[:, DEPTH])


def summarise(model: Model, test: Labelled, workers: Workers) -> dict[str, Any]:
    """The model's errors on unseen cases."""
    estimates = Estimator(model)(test.frames, workers.doing("scoring on unseen cases"))
    summary: dict[str, Any] = {
        "recipe": model.recipe,
        "estimator": "posterior" if model.table else "networks",
        "unseen_cases": len(test.frames),
    }
    if model.table:
        # No estimator can beat the spread of the posterior under the cases' own prior.
        exact = Estimator(replace(model, probe=replace(model.probe, doubt=0.0)))
        rows = np.flatnonzero(scored(model.probe, test.profiles[:, DEPTH]))
        summary["depth_limit"] = _rms(
            exact(test.frames[rows[:LIMIT_CASES]], workers).values["spread"]
        )
    if estimates.status.count("rejected") > 0.05 * len(test.frames):
        warn("the model rejects more than 5 % of the unseen frames. Do not rely on it.")
    return summary | _score(model.probe, estimates, test)


def summarise_networks(model: Model, test: Labelled, uniform: Floats | None) -> dict[str, float]:
    """What the networks alone get wrong, on unseen cases and on `uniform` frames (N, V) V."""
    networks = Estimator(model, network_only=True)
    score = _score(model.probe, networks(test.frames), test)
    summary = {f"network_{name}": score[name] for name in ("depth_rmse", "interval_coverage")}
    if uniform is not None:
        summary["network_uniform_ok"] = networks(uniform).status.count("ok") / len(uniform)
    return summary


def _score(probe: Probe, estimates: Estimates, test: Labelled) -> dict[str, Any]:
    values, truth = estimates.values, named(test.profiles)
    rows = scored(probe, truth["depth"])
    given = rows & np.isfinite(values["depth"])
    covered = (values["depth_low"] <= truth["depth"]) & (truth["depth"] <= values["depth_high"])
    summary: dict[str, Any] = {"depth_rmse": depth_rmse(probe, values["depth"], truth["depth"])}
    summary["interval_coverage"] = (
        float(covered[given].mean()) if given.sum() >= FEWEST_COVERED else np.nan
    )
    summary["share_ok"] = float(np.mean(np.array(estimates.status) == "ok"))
    for name in "width", "sigma0", "sigma1":
        summary[f"{name}_rmse"] = _rms((values[name] - truth[name])[rows])
    if "upper_height" in truth:
        summary["upper_rmse"] = _rms(
            (values["upper"] - truth["depth"] + truth["upper_height"])[rows]
        )
    pairs = np.log([estimates.table(probe.impedance_names).ravel(), test.impedances.ravel()])
    pairs = pairs[:, np.isfinite(pairs).all(axis=0)]
    if pairs.size and (np.ptp(pairs, axis=1) > 1e-9).all():
        summary["log_z_correlation"] = float(np.corrcoef(pairs)[0, 1])
    return summary | _against_depth(probe, values["depth"], truth["depth"])


def _against_depth(probe: Probe, depths: Floats, truth: Floats) -> dict[str, Any]:
    """The error in bins of true depth, and the reach: the longest run of bins that are good."""
    low, high = probe.ranges[DEPTH]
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
