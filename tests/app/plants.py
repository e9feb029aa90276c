"""Small synthetic plant logs, and the sensor commands run on them."""

from copy import deepcopy
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from tests.app.program import columns, save, succeed, summary

LINEAR = "--learner", "linear"  # It is quick, and rows, tags and delays are chosen before learning.
FITS = {}


def drifting(rng, rows, persistence=0.9):
    """A series of unit variance, each value a share of the last plus noise."""
    x = rng.normal(size=rows)
    for t in range(1, rows):
        x[t] = persistence * x[t - 1] + np.sqrt(1 - persistence**2) * x[t]
    return x


def late(x, rows):
    return np.concatenate([np.full(rows, x[0]), x[:-rows]])


def stamps(rows, minutes=10, offset=0):
    start = datetime(2024, 3, 13)
    return np.array([str(start + timedelta(minutes=offset + minutes * k)) for k in range(rows)])


def log(seed=0, rows=600, tags="abcdef"):
    """y follows a now, through a tanh, and b three rows earlier. Its noise is 0.08."""
    rng = np.random.default_rng(seed)
    x = {tag: drifting(rng, rows) for tag in tags}
    y = 90 + np.tanh(1.5 * x["a"]) + 0.6 * late(x["b"], 3) + rng.normal(0, 0.08, rows)
    return {"time": stamps(rows), **{tag: 100 + 5 * x[tag] for tag in tags}, "y": y}


def part(table, rows):
    return {name: values[rows] for name, values in table.items()}


def without(table, name):
    return {key: values for key, values in table.items() if key != name}


def fit(folder, table, *options, target="y"):
    """The model's path, and the summary. The same request is fitted once in each process."""
    model, plant = folder / "sensor.json", save(folder / "build.csv", table)
    request = tuple(x.read_bytes() if isinstance(x, Path) else x for x in (plant, target, *options))
    if request not in FITS:
        found = summary("sensor", "fit", plant, "--target", target, "-o", model, *options)
        FITS[request] = model.read_bytes(), found
    stored, found = FITS[request]
    model.write_bytes(stored)
    return model, deepcopy(found)


def predict(model, table, *options):
    plant = save(model.with_name("plant.csv"), table)
    return columns(succeed("sensor", "predict", model, plant, *options))


def delays(found):
    return {entry["tag"]: entry["delay"] for entry in found["inputs"]}


def rms(errors):
    return np.sqrt(np.nanmean(errors**2))


def covered(answers, truth, rows=slice(None)):
    within = (answers["low"] <= truth) & (truth <= answers["high"])
    return np.mean(within[rows][~np.isnan(truth[rows])])
