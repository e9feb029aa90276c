"""The report of `sensor fit`."""

from collections.abc import Mapping
from typing import Any

from ..files.plant.plant import Plant
from ..runtime.summary import is_table
from ..sensor.fitting import SensorFit
from .parts import Page, Panel, Part, listing, records, relabelled

MOST_POINTS = 1000  # A plot of more points could not be read.
INPUTS = {
    "tag": "tag",
    "delay": "delay (rows)",
    "smoothing": "smoothing (rows)",
    "terms": "terms in the model",
    "despiked": "spikes removed",
}
SHOWN = ("verdict", "useful", "rmse", "rmse_corrected", "baselines", "inputs")


def sensor_page(plant: Plant, fit: SensorFit, settings: Mapping[str, Any]) -> Page:
    summary, test, target = fit.summary, fit.test, fit.model.target
    errors = {
        "the sensor alone": summary["rmse"],
        "the sensor with lab results": summary["rmse_corrected"],
        "the mean of the earlier rows": summary["baselines"]["mean"],
        "a linear model of all tags": summary["baselines"]["linear"],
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
    rest = {key.replace("_", " "): value for key, value in summary.items() if key not in SHOWN}
    parts = [
        Part(
            "Errors on the test rows",
            f"The last {len(test.rows):,} results, which neither the search nor the fit has seen.",
            listing(errors, "estimate", f"RMS error of {target}"),
        ),
        Part("The newest test rows", "", records(series), [trend]),
        Part("Inputs", "" if fit.model.tags else "None.", relabelled(summary["inputs"], INPUTS)),
        Part("The data", records=listing({k: v for k, v in rest.items() if not is_table(v)})),
        *(Part(key.capitalize(), records=value) for key, value in rest.items() if is_table(value)),
    ]
    return Page(f"Soft sensor for {target}", summary["verdict"], parts, settings)
