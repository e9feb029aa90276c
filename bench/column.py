"""The paper's Table 6 on the simulated column, and the default recipe beside it."""

import numpy as np

from bedlevel.app.papers.sensor_experiment import run_trial, table_6
from bedlevel.app.runtime.summary import render

from .report import figure, heading

SEEDS = 10


def main() -> None:
    trials = [run_trial(4000, seed) for seed in range(SEEDS)]
    heading(render({f"mean square error over {SEEDS} seeds": table_6(trials)}))
    heading("the default over the paper's recipe, with no past target values")
    errors = np.array([[t.errors()[name][0] for name in ("default", "hybrid")] for t in trials])
    figure("mean over five seeds", np.divide(*errors[:5].mean(axis=0)), most=0.5)
    figure("the worst of all seeds", np.divide(*errors.T).max())
    heading("share of unseen measurements within the default's 90 % interval")
    for label, kind in ("alone", "alone"), ("with lab results", "corrected"):
        shares = []
        for trial in trials:
            _, low, high = getattr(trial.runs["default"], kind).T
            measured = trial.plant.target[-len(low) :]
            shares.append(100 * np.mean((low < measured) & (measured < high)))
        figure(f"{label}, least", min(shares), "%", least=80)
        figure(f"{label}, greatest", max(shares), "%", most=97)
