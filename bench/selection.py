"""Electrode selection on two cores, against mlxtend's search around scikit-learn's MLP."""

from functools import partial
from time import perf_counter
from typing import Any
from warnings import catch_warnings

import numpy as np
from mlxtend.feature_selection import SequentialFeatureSelector
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.model_selection import cross_val_score
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline

from bedlevel.app.papers import probe as paper
from bedlevel.app.probe.files.probe_file import read_probe
from bedlevel.app.probe.networks import PRINCIPAL_COMPONENTS
from bedlevel.app.probe.selection import Study, StudyOptions, judged
from bedlevel.app.probe.study import default_study
from bedlevel.app.runtime.workers import Workers
from bedlevel.learn.scaling import fit_scaler
from bedlevel.learn.wrapper import HIDDEN, STOPPING
from bedlevel.select.scores import Criterion, Scores
from bedlevel.select.search import exhaustive, sbfs, sbs

from .probes import Keys, example, wall, write_probe
from .report import figure, heading
from .timing import run_command

CORES = 2
SAMPLE_STRIDE = 14  # the peer is timed on every 14th subset that our SBS scores
# Our wrapper stops early, so the peer may too. Its fair time is the least that reaches our error.
PEER_SETTINGS = {
    "Adam": {"early_stopping": True, "validation_fraction": STOPPING},
    **{
        f"{steps} steps of L-BFGS": {"solver": "lbfgs", "max_iter": steps}
        for steps in (25, 50, 100)
    },
}


def scores(study: Study, workers: Workers) -> Scores:
    return Scores(partial(judged, study.design, study.guide, False), workers.map)


def mlxtend_sbs(count: int, criterion: Criterion) -> dict[int, tuple[int, ...]]:
    """mlxtend's backward search on our criterion. Column j of its data holds the number j."""

    class Nothing(BaseEstimator):
        def fit(self, *_: Any) -> Nothing:
            return self

    search = SequentialFeatureSelector(
        Nothing(),
        k_features=2,
        forward=False,
        cv=0,
        scoring=lambda _, x, y: -criterion(tuple(int(j) for j in x[0])),
    ).fit(np.arange(count)[None], np.zeros(1))
    return {size: tuple(found["feature_idx"]) for size, found in search.subsets_.items()}


def peer_evaluation(wrapper: Any, subset: tuple[int, ...], settings: Keys) -> tuple[float, float]:
    """Seconds and error of scoring one subset, with these settings of scikit-learn's MLP.

    This call is all the work that mlxtend does for a subset. Its own search cannot be timed, since
    a voltage belongs to up to three electrodes, which its groups cannot say.
    """
    probe, data, [(training, scored)], _ = wrapper.args
    x = data.frames[:, np.isin(probe.channels, subset).all(axis=1)]
    y = fit_scaler(data.profiles[training]).apply(data.profiles)
    if not x.shape[1]:
        return 0.0, 1.0
    pipeline = make_pipeline(
        PCA(min(PRINCIPAL_COMPONENTS, x.shape[1]), whiten=True),
        MLPRegressor(hidden_layer_sizes=HIDDEN, activation="tanh", random_state=0, **settings),
    )
    start = perf_counter()
    with catch_warnings(action="ignore"):
        (score,) = cross_val_score(
            pipeline, x, y, scoring="neg_mean_squared_error", cv=[(training, scored)]
        )
    return perf_counter() - start, -score


def main() -> None:
    path = example("tee")
    probe, count = read_probe(path), 18
    with Workers(CORES, quiet=True) as workers:
        heading("the default criterion on the tee")
        guided = scores(default_study(probe, StudyOptions(), workers), workers)
        ours, theirs = sbs(count, guided), mlxtend_sbs(count, guided)
        figure(
            "sizes at which SBS agrees with mlxtend", len(ours.items() & theirs.items()), least=17
        )
        found, best = sbfs(count, guided)[6], exhaustive(count, guided, [6])[6]
        figure("SBFS's six over the best of all 18,564", guided(found) / guided(best), most=1.05)

        heading("the paper's wrapper on the tee")
        study = paper.study(probe, StudyOptions(), workers)
        wrapped, start = scores(study, workers), perf_counter()
        sbs(count, wrapped)
        seconds, subsets = perf_counter() - start, list(wrapped.known)
        sbfs(count, wrapped)
        floating = perf_counter() - start
    sample = subsets[::SAMPLE_STRIDE]
    figure(f"our SBS, {len(subsets)} subsets", seconds, "s")
    figure(f"  mean error on {len(sample)} of them", float(np.mean(list(map(wrapped, sample)))))
    for solver, settings in PEER_SETTINGS.items():
        each, error = np.mean([peer_evaluation(study.guide, s, settings) for s in sample], axis=0)
        peer = each * len(subsets) / CORES
        figure(f"the peer with {solver}, from those, split evenly", peer, "s")
        figure("  mean error", error)
        figure("  speed-up", peer / seconds, "x", least=10)
    figure(f"our SBFS, {len(wrapped.known)} subsets", floating, "s", most=900)

    heading("select, as a whole process")
    train = run_command("train", path, "-o", path.with_suffix(".json"), jobs=CORES)
    figure("train on the tee", train.seconds, "s")
    for other, most in (
        (path, 3 * train.seconds),
        (example("rod"), np.inf),
        (write_probe("wall-32", 0.5, 1.5, wall(16, 0.06, 0.06, [0.5, 1.0])), np.inf),
    ):
        run = run_command("select", other, "-o", other.with_suffix(""), jobs=CORES)
        figure(f"every size of the {other.stem}", run.seconds, "s", most=most)
