"""bedlevel, with no command: the whole job at a small size."""

from argparse import Namespace
from typing import Any

import numpy as np

from ...fem.profile import DEPTH
from ..papers.sensor_experiment import column_plant
from ..papers.sensor_recipes import RECIPES, fit_sensor
from ..probe.answers import DEPTHS
from ..probe.estimation import Estimator
from ..probe.example import example_probe
from ..probe.networks import Plan
from ..probe.selection import SearchOptions, StudyOptions, select_electrodes
from ..probe.simulation import draw_cases
from ..probe.study import default_study, surveying
from ..probe.tabulation import table_solver
from ..probe.training import train
from ..runtime.workers import Workers
from ..sensor.options import FitOptions

# These sizes keep the run under 20 s on one core.
CASES, SHOWN = 800, 8  # The model learns from so many cases, and so many more are printed.
KEPT, TRIALS = 4, 80  # So many of the rings are selected, and tried on so many frames.
COLUMN_ROWS = 1000


def run(args: Namespace, workers: Workers) -> dict[str, Any]:
    args.summary_only = True
    return _probe(workers) | _soft_sensor()


def _soft_sensor() -> dict[str, Any]:
    print(f"A soft sensor for {COLUMN_ROWS} rows of the simulated column.", flush=True)
    plant, _ = column_plant(COLUMN_ROWS, seed=0, outliers=0)
    summaries = {name: fit_sensor(plant, FitOptions(name)).summary for name in RECIPES}
    return {
        "ethanol from the column's tags: RMSE on the last rows, whose own noise is included": [
            {
                "recipe": name,
                "sensor": summary["rmse"],
                "with lab results": summary["rmse_corrected"],
                "the mean": summary["baselines"]["mean"],
                "tags": [entry["tag"] for entry in summary["inputs"]],
            }
            for name, summary in summaries.items()
        ]
    }


def _probe(workers: Workers) -> dict[str, Any]:
    print(f"Smoke run at a small size: the example rod, trained on {CASES} cases.", flush=True)
    probe = surveying(example_probe("rod"))  # One solver and one table then serve every step.
    solver = table_solver(probe, workers)
    model, summary = train(probe, 0, workers, CASES, solver, Plan((8, 12), 2, 60))

    rng = np.random.default_rng(1)
    cases = draw_cases(probe, SHOWN, rng)
    cases = cases[np.argsort(cases[:, DEPTH])]
    estimates = Estimator(model)(probe.instrument.measure(solver.resistances(cases), rng))
    rows = [
        {
            "true": f"{truth:.3f}",
            "estimated": f"{depth:.3f}",
            "error": f"{depth - truth:+.3f}",
            "90 % interval": f"{low:.3f} to {high:.3f}",
            "status": status,
        }
        for truth, (depth, low, high), status in zip(
            cases[:, DEPTH], estimates.table(DEPTHS), estimates.status, strict=True
        )
    ]
    study = default_study(probe, StudyOptions(), workers, solver, TRIALS, model.table)
    curve = select_electrodes(probe, study, SearchOptions("exhaustive", KEPT), workers, None)
    shown = ("size", "electrodes", "depth_rmse", "even_depth_rmse")
    return {
        "bed levels of unseen cases, m": rows,
        f"depth RMSE over {summary['unseen_cases']} unseen cases, m": summary["depth_rmse"],
        "the same for the networks alone, m": summary["network_depth_rmse"],
        "fewer electrodes, chosen or evenly spaced": [
            {k: row[k] for k in shown} for row in curve.values()
        ],
    }
