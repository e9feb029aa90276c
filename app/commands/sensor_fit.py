"""bedlevel sensor fit: a soft sensor's file, and its errors on the last rows."""

from argparse import Namespace
from dataclasses import fields
from typing import Any

from ..papers.sensor_recipes import RECIPES, fit_sensor
from ..report.html import write_page
from ..report.sensor_page import sensor_page
from ..report.settings import settings
from ..runtime.errors import located, warn
from ..runtime.workers import Workers
from ..sensor.model import SensorModel
from ..sensor.model_file import SENSOR_MODEL
from ..sensor.options import FitOptions
from .plant_options import file_names, plant_to_learn_from


def run(args: Namespace, workers: Workers) -> dict[str, Any]:
    return fitted(args, workers)[1]


def fitted(args: Namespace, workers: Workers) -> tuple[SensorModel, dict[str, Any]]:
    given = {"--max-delay": args.max_delay, "--cp-rule": args.cp_rule != "falling"}
    recipe = RECIPES[args.recipe]
    ignored = recipe.ignored_option
    fuzzy = args.learner == "anfis" if args.learner else recipe.fuzzy
    for option, idle in (ignored, given[ignored]), ("--rules", args.rules and not fuzzy):
        if idle:
            warn(f"{option} has no effect with this recipe and learner.")
    plant = plant_to_learn_from(args)
    options = {option.name: getattr(args, option.name) for option in fields(FitOptions)}
    request = FitOptions(**options)
    with located(file_names(args)):
        fit = fit_sensor(plant, request)
    if args.output:
        SENSOR_MODEL.write(args.output, fit.model)
    if args.report:
        write_page(args.report, sensor_page(plant, fit, settings(args)))
    return fit.model, fit.summary
