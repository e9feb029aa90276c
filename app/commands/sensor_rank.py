"""bedlevel sensor rank: a row for each tag, the most informative first."""

from argparse import Namespace
from typing import Any

from ..files.output import writing
from ..files.rows import record_rows
from ..papers.sensor_recipes import RECIPES
from ..runtime.errors import located
from ..runtime.workers import Workers
from ..sensor.eligible import open_tags
from ..sensor.history import while_read, whole_history
from ..sensor.ranking import COLUMNS
from .plant_options import file_names, plant_to_learn_from


def run(args: Namespace, workers: Workers) -> dict[str, Any]:
    ranking, summary = ranked(args, workers)
    args.summary_only = args.json and not args.output
    if not args.summary_only:
        with writing(args.output) as stream:
            stream.write(record_rows(COLUMNS, ranking))
    return {"tags": ranking} | summary if args.json else summary


def ranked(args: Namespace, workers: Workers) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    plant = plant_to_learn_from(args)
    with located(file_names(args)):
        history = whole_history(while_read(plant, []))
        tags, _, aside = open_tags(history, [], args.exclude)
    ranking = RECIPES[args.recipe].rank(history, tags, args.max_delay)
    return ranking, plant.report | ({"set_aside": aside} if aside else {})
