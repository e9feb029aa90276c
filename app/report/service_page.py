"""The report of `sensor predict`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..sensor.model import SensorModel
from ..sensor.scorecard import Scorecard
from .parts import Page, Panel, Part, listing, records, summary_parts

SCORES = {
    "results": "lab results",
    "rmse": "RMS error",
    "bias": "mean of the estimate less the result",
    "interval_coverage": "share within the 90 % interval",
}


def service_page(
    model: SensorModel, card: Scorecard, summary: Mapping[str, Any], settings: Mapping[str, Any]
) -> Page:
    scores = {label: summary[key] for key, label in SCORES.items()}
    if model.scores:
        scores["RMS error at the fit, with lab results"] = model.scores.rmse_corrected
    rows = np.arange(card.rows - len(card.answers), card.rows)
    results = {int(row): lab for row, lab in card.results}
    estimate, low, high = np.reshape(card.answers, (-1, 3)).T
    lab = np.array([results.get(row, np.nan) for row in rows.tolist()])
    series = {"row": rows + 1, "estimate": estimate, "low": low, "high": high, "lab result": lab}
    errors = {"row": rows + 1, "error": estimate - lab}
    errors |= {"low": estimate - high, "high": estimate - low}
    trend = Panel("row", ["low", "high", "estimate"], model.target, points=["lab result"])
    scatter = Panel("row", ["low", "high"], "estimate less result", points=["error"])
    parts = [
        Part(
            "Against the lab",
            "Each result is set against the estimate that was given before it was known.",
            listing(scores),
        ),
        Part(
            "The newest rows",
            f"The last is at {card.last_time}." * bool(card.last_time),
            records(series),
            [trend],
        ),
        Part(
            "Their errors",
            "A result between the lines was within its interval.",
            records(errors),
            [scatter],
        ),
        *summary_parts(summary, ["verdict", *SCORES]),
    ]
    return Page(f"{model.target} in service", summary["verdict"], parts, settings)
