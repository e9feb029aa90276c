"""The report of `sensor fit`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..files.plant.plant import Plant
from ..sensor.finishing import SensorFit
from .parts import Page, Panel, Part, listing, records, relabelled, summary_parts

MOST_POINTS = 1000  # A plot of more points could not be read.
INPUTS = {
    "tag": "tag",
    "delay": "delay (rows)",
    "smoothing": "smoothing (rows)",
    "terms": "terms in the model",
    "despiked": "spikes removed",
}
EFFECTS = {
    "tag": "tag",
    "direction": "a rise of the tag",
    "gain": "gain",
    "share": "share of the explained variation",
    "delay": "delay (rows)",
    "delay_time": "delay",
    "low": "least in training",
    "high": "greatest in training",
}
SHOWN = ("verdict", "rmse", "rmse_corrected", "baselines", "inputs", "effects")


def sensor_page(plant: Plant, fit: SensorFit, settings: Mapping[str, Any]) -> Page:
    summary, test, target = fit.summary, fit.test, fit.model.target
    errors = {
        "the sensor alone": summary["rmse"],
        "the sensor with lab results": summary["rmse_corrected"],
        "the mean of the earlier rows": summary["baselines"]["mean"],
        "a linear model of all tags' present values": summary["baselines"]["linear"],
        "the last lab value": summary["baselines"]["last_value"],
    }
    last, hours = slice(-MOST_POINTS, None), plant.reading.step and plant.reading.step / 3600
    rows = test.rows[last]
    since = f"running time (h) from {plant.times[rows[0]]}" if hours and plant.times else "row"
    series = {
        since: (rows - rows[0]) * hours if since != "row" else rows + 1,
        "measured": test.truth[last],
        "sensor alone": test.guesses["sensor"][last],
        "with lab results": test.guesses["corrected"][last],
    }
    unit = f"{target}, in its own unit"
    trend = Panel(since, ["sensor alone", "with lab results"], unit, points=["measured"])
    parity = Panel("measured", ["sensor alone"], f"sensor alone: {unit}", style="against")
    sensor, alone = fit.model.sensor, test.guesses["sensor"][last]
    half = (
        sensor.band.usual(np.full(len(rows), np.inf), sensor.target.scores(alone))
        * sensor.target.scale
    )
    residuals = {
        since: series[since],
        "residual": test.errors("sensor")[last],
        "90 % interval, low": -half,
        "90 % interval, high": half,
    }
    scatter = Panel(
        since, list(residuals)[2:], f"measured less estimated {target}", points=["residual"]
    )
    gains = (
        f"A gain is the lasting change of {target} for one more unit of the tag, averaged over the"
        " log. It describes the model: tags that move together can share or swap their effects."
    )
    parts = [
        Part(
            "Errors on the test rows",
            f"The last {len(test.rows):,} results, which neither the search nor the fit has seen."
            " A default sensor gives way to the mean or a linear model if that does better here.",
            listing(errors, "estimate", f"RMS error of {target}"),
        ),
        Part("The newest test rows", "", records(series), [trend]),
        Part("Estimated against measured", "", records(series), [parity]),
        Part(
            "Residuals",
            "Those of the sensor alone. Its interval was set from these and other held-out errors.",
            records(residuals),
            [scatter],
        ),
        Part("What each tag does", gains, relabelled(summary["effects"], EFFECTS)),
        Part("Inputs", "" if fit.model.tags else "None.", relabelled(summary["inputs"], INPUTS)),
        *summary_parts(summary, SHOWN),
    ]
    return Page(f"Soft sensor for {target}", summary["verdict"], parts, settings)
