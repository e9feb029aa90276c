"""bedlevel train: a model file, and its errors on unseen cases."""

from argparse import Namespace
from typing import Any

from ..files.source import Source
from ..papers.probe_recipes import RECIPES
from ..probe.description import Probe
from ..probe.files.frames import read_labelled
from ..probe.files.model_file import write_model
from ..probe.files.probe_file import read_probe
from ..probe.model import Trained
from ..report.html import write_page
from ..report.probe_pages import training_page
from ..report.settings import settings
from ..runtime.errors import located
from ..runtime.workers import Workers


def run(args: Namespace, workers: Workers) -> dict[str, Any]:
    return trained(read_probe(args.probe, args.encoding, args.outputs), args, workers)[1]


def trained(probe: Probe, args: Namespace, workers: Workers) -> Trained:
    recipe = RECIPES[args.recipe]
    if args.data:
        data = read_labelled(Source(args.data, args.encoding, args.decimal, args.sheet), probe)
        with located(args.data):
            model, summary = recipe.train_on_data(probe, data, args.seed, workers)
    else:
        model, summary = recipe.train(probe, args.seed, workers)
    if args.output:
        write_model(args.output, model)
    if args.report:
        write_page(args.report, training_page(model, summary, settings(args)))
    return model, summary
