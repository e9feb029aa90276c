"""The paper's Table 6 on the simulated column, and the default recipe beside it."""

from dataclasses import replace

import numpy as np

from bedlevel.app.papers.sensor_experiment import (
    MODES,
    REQUESTS,
    Comparison,
    fit_and_replay,
    run_trial,
    table_6,
)
from bedlevel.app.runtime.summary import render
from bedlevel.learn.hampel import hampel

from .report import figure, heading

SEEDS = 10


def offline_error(trial: Comparison) -> float:
    """One step ahead, on a log that a centred Hampel filter has cleaned, as the paper's was."""
    values = np.column_stack([hampel(tag)[0] for tag in trial.plant.values.T])
    cleaned = replace(trial.plant, values=values, target=hampel(trial.plant.target)[0])
    return trial.mean_square(fit_and_replay(cleaned, REQUESTS["hybrid"]).corrected[:, 0])


def main() -> None:
    trials = [run_trial(4000, seed) for seed in range(SEEDS)]
    heading(render({f"mean square error over {SEEDS} seeds": table_6(trials)}))
    heading("seeds on which a selector keeps a single tag; there, selectors can hardly differ")
    for name in REQUESTS:
        figure(name, sum(len(trial.runs[name].fit.model.tags) == 1 for trial in trials))

    # The paper's model is trained one step ahead, so that is the fair comparison.
    heading("the default's mean square error over the paper's recipe's")
    ours, theirs = (
        np.array([t.errors()[name] for t in trials]).T for name in ("default", "hybrid")
    )
    for label, default, paper in (
        (f"{MODES[1]}, the paper's filter offline", ours[1], list(map(offline_error, trials))),
        (MODES[1], ours[1], theirs[1]),
        (MODES[0], ours[0], theirs[0]),
    ):
        figure(label, np.median(default) / np.median(paper), most=0.5)
        figure("  on the worst seed", (default / paper).max())
    heading("share of unseen measurements within the default's 90 % interval")
    for label, kind in ("alone", "alone"), ("with lab results", "corrected"):
        shares = []
        for trial in trials:
            _, low, high = getattr(trial.runs["default"], kind).T
            measured = trial.plant.target[-len(low) :]
            shares.append(100 * np.mean((low < measured) & (measured < high)))
        figure(f"{label}, least", min(shares), "%", least=80)
        figure(f"{label}, greatest", max(shares), "%", most=97)
