"""The options that all sensor commands share."""

import math
from argparse import Namespace
from dataclasses import replace

from ..files.numbers import parse_number
from ..files.plant.plant import TRUST, Plant, Reading
from ..files.plant.time_columns import NO_TIME
from ..files.plant.whole import read_plant
from ..files.source import Source
from ..runtime.errors import InputError
from ..sensor.results import with_true_results


def sources(args: Namespace) -> tuple[list[Source], Source | None]:
    """The plant's files, and the lab's. For the lab's workbook, --sheet only settles a tie."""
    options = (
        *(("--time", name) for name in args.time if name != NO_TIME),
        *(("--time-format", form) for form in [args.time_format] if form),
        *(("--good", name) for name in Reading(good=args.good).trusted),
        *(("--long", name) for name in args.long),
        *(("--where", text.split("=")[0]) for text in args.where),
    )
    lab = args.lab and Source(args.lab, args.encoding, args.decimal)
    return [Source(p, args.encoding, args.decimal, args.sheet, options) for p in args.plant], lab


def file_names(args: Namespace) -> str:
    return ", ".join(str(path) for path in [*args.plant, args.lab] if path)


def reading(args: Namespace, settled: Reading) -> Reading:
    """What a model has settled, overlaid with the options. A word is missing in any case."""
    codes = [parse_number(text, "," if "," in text else ".") for text in args.missing]
    missing = sorted({*settled.missing, *(code for code in codes if math.isfinite(code))})
    typed = Reading(good=args.good)
    good = [code.strip() for text in typed.codes for code in text.split(",")] or settled.codes
    good += [name + TRUST for name in dict.fromkeys(settled.trusted + typed.trusted)]
    names = "date_order", "time", "time_format", "sheet", "long", "where", "batch"
    given = {name: getattr(args, name) for name in names if getattr(args, name)}
    if args.date_order:  # A format that the model has kept would overrule it.
        settled = replace(settled, time_format=None)
    return replace(settled, missing=missing, good=good, **given)


def plant_to_learn_from(args: Namespace) -> Plant:
    plants, lab = sources(args)
    if sum(source.live for source in [*plants, lab] if source) > 1:
        raise InputError("only one file can be standard input. Name the others.")
    plant = read_plant(plants, args.target, reading(args, Reading(args.step)), lab)
    return with_true_results(plant)
