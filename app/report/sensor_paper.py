"""The soft-sensor paper's Tables 2 to 6 and Figures 3 to 5, on our simulated column."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..files.plant.plant import Plant
from ..papers.column import HOUR, STEP
from ..papers.sensor import fit, rank
from ..papers.sensor_experiment import REPEAT, REQUESTS, Comparison, run_trial, table_6
from ..runtime.workers import Workers
from ..sensor.history import build_part, whole_history
from .claims import Claim, judged
from .parts import Page, Panel, Part, Records, records, relabelled

ROWS, ROWS_AN_HOUR = 4000, round(HOUR / STEP)  # 400 hours hold about 70 moves of the column.
SEEDS, QUICK_SEEDS = 10, 3  # Errors vary widely between logs, so the median of several is judged.
TEMPERATURES = {f"u{k}" for k in range(30, 44)}  # The column has one for each of its 14 stages.
PUBLISHED = {  # These are the mean square errors of the paper's Table 6.
    "hybrid": 2.07e-4,
    "correlation": 4.989e-3,
    "lasso": 2.485e-3,
    "mrmr": 3.58e-4,
    "mifs": 3.17e-4,
}
STEPS = {
    "size": "size",
    "added": "tag added",
    "training_mse": "training MSE",
    "validation_mse": "validation MSE",
    "cp": "Cp",
}
CAVEAT = (
    "The paper gives neither its column nor its 60-tag log, so this is our own simulation of the"
    " same kind. Compare orders and trends, not the last digits. MSE is of the mole fraction."
)


def column_page(seed: int, quick: bool, workers: Workers) -> Page:
    seeds = range(seed, seed + (QUICK_SEEDS if quick else SEEDS))
    trials = list(workers.doing("simulating and fitting").map(partial(run_trial, ROWS), seeds))
    first, history = trials[0], build_part(whole_history(trials[0].plant))
    ranking = rank(history, list(range(len(first.plant.tags))), 0)
    by_information = relabelled(ranking[:10], {"tag": "tag", "mutual_information": "bits"})
    ranking.sort(key=lambda row: -abs(row["correlation"]))
    by_correlation = relabelled(ranking[:10], {"tag": "tag", "correlation": "Pearson's ρ"})
    hybrid, linear = (_climb(first.plant, selector) for selector in ("hybrid", "correlation"))
    errors = table_6(trials)
    findings = _claims(trials, errors, by_information, by_correlation, hybrid)
    verdict, claims = judged(findings, CAVEAT)
    climbed = "Ten nested subsets on the first log; the errors are one step ahead."
    sizes = Panel("size", ["training MSE", "validation MSE"], "MSE", "curve", log=True)
    parts = [
        claims,
        Part("Table 2. Tags by mutual information", "", by_information, name="table-2"),
        Part("Table 3. Tags by correlation", "", by_correlation, name="table-3"),
        Part("Table 4. Hill climbing by information", climbed, hybrid, name="table-4"),
        Part("Table 5. Hill climbing by correlation", climbed, linear, name="table-5"),
        Part(
            "Table 6. Selectors",
            f"Median MSE against the noiseless ethanol, and its range over {len(trials)} logs. Each"
            " is fitted on its first 70 % and scored on the rest. Free-running, the last value is"
            " not known, and the mean stands in for it.",
            [row | {"published": PUBLISHED.get(row["method"], np.nan)} for row in errors],
            name="table-6",
        ),
        Part("Figure 3. Error against the size of the subset", "", hybrid, [sizes], "figure-3"),
        _trend(first, "Figure 4. Unseen rows, one step ahead", "corrected", 120, "figure-4"),
        _trend(first, "Figure 5. Fifty hours with no lab results", "alone", 50, "figure-5"),
    ]
    return Page("The soft-sensor paper, reproduced", verdict, parts)


def _climb(plant: Plant, selector: str) -> Records:
    request = replace(REQUESTS[selector], cp_rule="nearest")
    return relabelled(fit(plant, request).summary["steps"], STEPS)


def _trend(trial: Comparison, heading: str, kind: str, hours: int, name: str) -> Part:
    rows = slice(-hours * ROWS_AN_HOUR, None)
    truth = trial.truth[rows]
    columns = {"time (h)": np.arange(len(truth)) / ROWS_AN_HOUR, "true": truth}
    for label, recipe in ("the paper's recipe", "hybrid"), ("our default", "default"):
        columns[label] = getattr(trial.runs[recipe], kind)[rows, 0]
        columns[f"error of {label}"] = columns[label] - truth
    lines, residuals = list(columns)[2::2], list(columns)[3::2]
    panels = [
        Panel("time (h)", lines, "ethanol (mole fraction)", points=["true"]),
        Panel("time (h)", residuals, "error (mole fraction)"),
    ]
    return Part(heading, "", records(columns), panels, name)


def _cost_claim(trials: list[Comparison]) -> Claim:
    """It holds if, on most logs, the hybrid needs less of both kinds of work than both rivals."""
    costs = np.array([[t.cost(name) for name in ("hybrid", "mrmr", "mifs")] for t in trials])
    wins = int((costs[:, :1] < costs[:, 1:]).all(axis=(1, 2)).sum())
    means = "{:.0f}, {:.0f} and {:.0f} mutual informations, and {:.1f}, {:.1f} and {:.1f} trainings"
    found = (
        f"On average the three need {means.format(*costs.mean(axis=0).T.flat)}."
        f" The hybrid is the cheapest on {wins} of {len(trials)} logs."
    )
    claim = "The hybrid costs less to compute than mRMR and MIFS."
    return Claim("the cost", claim, [found, ""], wins > len(trials) / 2)


def _claims(
    trials: list[Comparison],
    table: list[dict[str, Any]],
    informative: Records,
    correlated: Records,
    steps: Records,
) -> list[Claim]:
    error = {row["method"]: row["one step ahead"] for row in table}
    each = [trial.errors() for trial in trials]
    wins = sum(all(e["hybrid"][1] < e[name][1] for name in ("correlation", "lasso")) for e in each)
    sizes = [len(trial.runs["hybrid"].fit.model.tags) for trial in trials]
    ours = [len(trial.runs["default"].fit.model.tags) for trial in trials]
    hot = sum(row["tag"] in TEMPERATURES for row in informative)
    linear = sum(row["tag"] in TEMPERATURES for row in correlated)
    best = min(steps, key=lambda step: step["validation MSE"])["size"]
    leader = trials[0].runs["default"].fit.model.tags[0]
    share = {name: error["hybrid"] / value for name, value in error.items()}
    return [
        Claim(
            "the most informative tag",
            "The top temperature, u30, tells most about the ethanol.",
            [f"{informative[0]['tag']} ranks first.", f"{leader} is chosen first."],
            informative[0]["tag"] == "u30",
        ),
        Claim(
            "what each ranking finds",
            "Correlation ranks only temperatures in its top ten; information finds flows too.",
            [f"Temperatures: {linear} of ten by correlation, {hot} by information.", ""],
            linear == 10 > hot,
        ),
        Claim(
            "the number of tags",
            "The error falls up to seven or eight tags.",
            [
                f"It is least at {best} on the first log. Cp keeps {min(sizes)} to {max(sizes)}.",
                f"{min(ours)} to {max(ours)} tags.",
            ],
            best in (7, 8),
        ),
        Claim(
            "the lead over the linear selectors",
            "The hybrid has a tenth of the MSE of correlation or LASSO, or less.",
            [
                f"{share['correlation']:.2f} and {share['lasso']:.2f} of theirs."
                f" It beats both on {wins} of {len(trials)} logs.",
                f"{1 / share['default']:.2f} of the hybrid's.",
            ],
            max(share["correlation"], share["lasso"]) < 0.1,
        ),
        Claim(
            "the tie with mRMR and MIFS",
            "mRMR and MIFS do about as well as the hybrid.",
            [f"The hybrid has {share['mrmr']:.2f} and {share['mifs']:.2f} of their MSE.", ""],
            all(0.5 < share[name] < 2 for name in ("mrmr", "mifs")),
        ),
        _cost_claim(trials),
        Claim(
            "the accuracy",
            f"The sensor reaches an MSE of {PUBLISHED['hybrid']:.2g}.",
            [
                f"{error['hybrid']:.2g}; repeating the last value gives {error[REPEAT]:.2g}.",
                f"{error['default']:.2g}.",
            ],
            error["hybrid"] <= PUBLISHED["hybrid"],
        ),
    ]
