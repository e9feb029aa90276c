"""From a plant's log to a model: choose and learn on the first rows, test, and refit on all."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...learn.sensor.bias import fit_band
from ...learn.sensor.terms import first_terms
from ..files.plant.plant import Plant
from ..runtime.workers import Workers
from .choosing import choose
from .eligible import open_tags
from .history import History, build_part, whole_history
from .learning import learn
from .model import SensorModel
from .options import Choice, FitOptions, Learned, without_idle_tags
from .verdict import Test, run_test, verdict


@dataclass(frozen=True)
class SensorFit:
    model: SensorModel
    summary: dict[str, Any]
    test: Test


def fit(plant: Plant, request: FitOptions, workers: Workers) -> SensorFit:
    """The default recipe."""
    whole = whole_history(plant)
    build = build_part(whole)
    tags, forced, aside = open_tags(build, request.include, request.exclude)
    choice = choose(build, tags, forced, request)
    first = learn(build, choice, request, workers, None)
    test = run_test(whole, build, first.sensor, choice.tags, tags)
    choice, members = without_idle_tags(choice, first.members or [])
    final = learn(whole, choice, request, workers, members)
    return finished(whole, request, choice, final, test, tags, aside)


def finished(
    whole: History,
    request: FitOptions,
    choice: Choice,
    final: Learned,
    test: Test,
    tags: list[int],
    aside: list[dict[str, str]],
) -> SensorFit:
    """The refitted sensor with an interval from the test's errors, and the summary of the fit."""
    plant = whole.plant
    plain, corrected = (test.errors(name) / whole.target.scale for name in ("sensor", "corrected"))
    persistence = final.sensor.bias.persistence if final.sensor.bias else 0.0
    others = plain if final.errors is None else final.errors
    sensor = replace(final.sensor, band=fit_band(plain, corrected, test.rows, persistence, others))
    names = [plant.tags[tag] for tag in choice.tags]
    model = SensorModel(plant.report["target"], names, request.recipe, plant.reading, sensor)
    summary = verdict(test, bool(names) and choice.informed, bool(tags)) | {
        "inputs": _inputs(choice, names),
        "learner": final.shares,
        **choice.summary,
        "rows": len(plant.target),
        "fitted_rows": len(whole.rows),
        "test_rows": len(test.rows),
        **_doubts(whole),
    }
    return SensorFit(model, summary | plant.report | ({"set_aside": aside} if aside else {}), test)


def _doubts(history: History) -> dict[str, Any]:
    """Summary entries that name the results which were neither learnt from nor scored."""
    plant = history.plant
    rows = np.flatnonzero(np.isnan(history.scores) & ~np.isnan(plant.target)).tolist()
    first = [
        {"at": plant.times[row] if plant.times else f"row {row + 1}", "value": plant.target[row]}
        for row in rows[:10]
    ]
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
        for term in (choice.terms[k] for k in first_terms(choice.terms))
    ]
