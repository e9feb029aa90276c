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
from ..probe.simulation import draw_cases, solve_cases
from ..probe.study import default_study
from ..probe.training import train
from ..runtime.workers import Workers
from ..sensor.options import FitOptions

CASES = 2000
SHOWN = 8
TRIALS = 100
COLUMN_ROWS = 1500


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
    probe = example_probe("rod")
    model, summary = train(probe, 0, workers, CASES, plan=Plan((8, 12), 2, 60))

    rng = np.random.default_rng(1)
    cases = draw_cases(probe, SHOWN, rng)
    cases = cases[np.argsort(cases[:, DEPTH])]
    estimates = Estimator(model)(
        probe.instrument.measure(solve_cases(probe, cases, workers)[0], rng)
    )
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
    study = default_study(probe, StudyOptions(), workers, count=TRIALS)
    curve = select_electrodes(probe, study, SearchOptions("sbs", size=4), workers, None).values()
    shown = ("size", "electrodes", "depth_rmse", "even_depth_rmse")
    return {
        "bed levels of unseen cases, m": rows,
        f"depth RMSE over {summary['unseen_cases']} unseen cases, m": summary["depth_rmse"],
        "the same for the networks alone, m": summary["network_depth_rmse"],
        "fewer electrodes, chosen or evenly spaced": [{k: row[k] for k in shown} for row in curve],
    }
