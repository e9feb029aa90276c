"""What every recipe adds to its sensor: the interval, the tags' watches and the summary."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...learn.arrays import Ints
from ...learn.sensor.band import Band, level
from ...learn.sensor.calibration import fit_band, natural_bounds, plain_band, widened
from ...learn.sensor.effects import Effect, effects
from ...learn.sensor.stream import Sensor
from ...learn.sensor.watch import Watch, fit_watch
from ..files.plant.durations import step_text
from ..files.plant.labels import is_age
from ..files.plant.plant import Plant
from .choosing import MOST_TAGS
from .history import History, thinned
from .model import Period, Scores, SensorModel
from .options import Choice, FitOptions, Learned
from .verdict import CLEARLY, Test, verdict

EFFECT_ROWS = 300  # So many rows give a mean gain to a few per cent.


@dataclass(frozen=True)
class SensorFit:
    model: SensorModel
    summary: dict[str, Any]
    test: Test


def finished(
    whole: History,
    request: FitOptions,
    choice: Choice,
    final: Learned,
    test: Test,
    tags: list[int],
    aside: list[dict[str, str]],
    rows: Ints,
) -> SensorFit:
    """The sensor refitted to `rows`, with an interval from the test's errors, and the summary."""
    plant = whole.plant
    some = thinned(rows, EFFECT_ROWS)
    found = effects(final.sensor, whole.inputs(choice, some)[1], whole.age[some])
    band = replace(_band(whole, final, test), midway=_midway_doubt(whole, choice))
    sensor = replace(final.sensor, band=band, watches=_watches(whole, choice, found))
    names = [plant.tags[tag] for tag in choice.tags]
    judged = verdict(test, choice.informed, bool(tags))
    if len(names) >= MOST_TAGS and judged["baselines"]["linear"] < CLEARLY * judged["rmse"]:
        judged["verdict"] += f" The search stops at {MOST_TAGS} tags, and --include can name more."
    scores = Scores(judged["rmse"], judged["rmse_corrected"], **judged["baselines"])
    period = Period(_when(plant, rows[0]), _when(plant, rows[-1]), len(rows))
    target = plant.report["target"]
    model = SensorModel(target, names, request.recipe, plant.reading, sensor, scores, period)
    summary = judged | {
        "inputs": _inputs(choice, names),
        "effects": _effects(whole, choice, sensor, found),
        "learner": final.shares,
        **choice.summary,
        "rows": len(plant.target),
        "fitted_rows": len(rows),
        "test_rows": len(test.rows),
        "period": {"first": period.first, "last": period.last},
        **_doubts(whole),
    }
    aside = [entry for entry in aside if entry["tag"] not in names]
    return SensorFit(model, summary | plant.report | ({"set_aside": aside} if aside else {}), test)


def _band(whole: History, final: Learned, test: Test) -> Band:
    """The folds' band, if the recipe has folds, but no narrower than the test's."""
    target, sensor, band = whole.target, final.sensor, None
    if sensor.bias:
        y, restarts = whole.scores[final.rows] - final.errors, whole.plant.restarts
        band = fit_band(final.errors, y, final.rows, restarts, sensor.bias, sensor.lab_delay)
    slope = band.slope if band else 0.0
    units = target.scale * level(slope, (test.guesses["sensor"] - target.centre) / target.scale)
    tested = plain_band(test.errors("sensor") / units, test.errors("corrected") / units, test.rows)
    band = widened(band, tested) if band else tested
    floor, ceiling = natural_bounds(whole.results[whole.rows], band.far * target.scale)
    return replace(band, floor=floor, ceiling=ceiling)


def _midway_doubt(whole: History, choice: Choice) -> float:
    """With a wrong age or total, an estimate may be anywhere in the target's range."""
    plant = whole.plant
    has_age = any(is_age(plant.tags[tag], plant.reading.batch) for tag in choice.tags)
    counts_up = has_age or any(term.total for term in choice.terms)
    return whole.target.high - whole.target.low if counts_up else 0.0


def _watches(whole: History, choice: Choice, found: list[Effect]) -> list[Watch]:
    return [
        fit_watch(
            whole.plant.values[:, tag], *whole.channel(tag, filtered), main, effect.variance**0.5
        )
        for tag, filtered, main, effect in zip(
            choice.tags, choice.filtered, choice.mains, found, strict=True
        )
    ]


def _when(plant: Plant, row: int) -> str:
    return plant.times[row] if plant.times else f"row {row + 1}"


def _doubts(history: History) -> dict[str, Any]:
    """Summary entries that name the results which were neither learnt from nor scored."""
    plant = history.plant
    rows = np.flatnonzero(np.isnan(history.scores) & ~np.isnan(plant.target)).tolist()
    first = [{"at": _when(plant, row), "value": plant.target[row]} for row in rows[:10]]
    return {"impossible_results": len(rows), "first_impossible_results": first} if rows else {}


def _inputs(choice: Choice, names: list[str]) -> list[dict[str, Any]]:
    counts = Counter(term.channel for term in choice.terms)
    return [
        {
            "tag": names[term.channel],
            "delay": term.delay,
            "smoothing": int(term.lag),
            "terms": counts[term.channel],
            "despiked": choice.filtered[term.channel],
        }
        for term in choice.mains
    ]


def _effects(
    whole: History, choice: Choice, sensor: Sensor, found: list[Effect]
) -> list[dict[str, Any]]:
    """What each tag does, in the plant's units of measure and of time."""
    plant, step = whole.plant, whole.plant.reading.step
    return [
        {
            "tag": plant.tags[tag],
            "direction": effect.direction,
            "gain": effect.gain,
            "share": effect.share,
            "delay": main.delay,
            "delay_time": step and (step_text(main.delay * step) if main.delay else "0 s"),
            "low": channel.centre + channel.scale * channel.low,
            "high": channel.centre + channel.scale * channel.high,
        }
        for tag, effect, main, channel in zip(
            choice.tags, found, choice.mains, sensor.channels, strict=True
        )
    ]
