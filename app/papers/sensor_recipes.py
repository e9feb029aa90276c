"""The soft sensor's recipes, by the name that `--recipe` gives."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ..files.plant.plant import Plant
from ..sensor import fitting, ranking
from ..sensor.finishing import SensorFit
from ..sensor.history import History
from ..sensor.options import FitOptions
from . import sensor as paper


class SensorRecipe(NamedTuple):
    fit: Callable[[Plant, FitOptions], SensorFit]
    rank: Callable[[History, list[int], int | None], list[dict[str, Any]]]
    ignored_option: str
    fuzzy: bool  # It is true if the recipe fits fuzzy rules when no learner is named.


RECIPES = {
    "default": SensorRecipe(fitting.fit, ranking.rank, "--cp-rule", fuzzy=False),
    "paper": SensorRecipe(paper.fit, paper.rank, "--max-delay", fuzzy=True),
}


def fit_sensor(plant: Plant, options: FitOptions) -> SensorFit:
    return RECIPES[options.recipe].fit(plant, options)
