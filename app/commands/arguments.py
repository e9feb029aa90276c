"""The command line's grammar. It imports nothing heavy, so that --help answers at once."""

import argparse
import codecs
import csv
import math
import os
import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from ... import __version__
from ..runtime.errors import InputError, suggestion
from ..runtime.limits import MAX_CASES, MAX_WINDOW, SENSOR_CHOICES, SENSOR_LIMITS

REPORT = "also write one self-contained page with the results"
SCHEDULER = "compute on the Dask cluster there, instead of with --jobs"
LAB_DELAY = "rows until a value of the target is known; default: 1"
CORES = os.process_cpu_count() or 1

Add = Callable[..., Any]


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings, suggest_on_error=False)  # `error` makes the suggestion.

    def error(self, message: str) -> NoReturn:
        """Raise argparse's complaint. In place of a list of choices, suggest the nearest."""
        pattern = r"argument -*(\S+): invalid choice: (.*) \(choose from (.*)\)"
        if match := re.fullmatch(pattern, message):
            name, value, choices = (part.replace("'", "") for part in match.groups())
            remedy = suggestion(value, choices.split(", "))
            raise InputError(f"{value} is not a known {name.lower()}. {remedy}")
        raise InputError(f"{message.rstrip('.')}. See {self.prog} --help.")


class _OneTarget(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        if namespace.target is not None:
            raise InputError(
                f"--target is given twice, as {namespace.target} and {values}."
                " A sensor has one target, so run the command once for each."
            )
        namespace.target = values


def _bounded(kind: type, low: float, high: float = math.inf) -> Callable[[str], float]:
    def number(text: str) -> float:
        value: float = kind(text)
        if not (low <= value <= high and math.isfinite(value)):
            limit = f"at least {low:g}" if value <= high else f"within the limit of {high:,}"
            raise argparse.ArgumentTypeError(f"{text} is not {limit}")
        return value

    number.__name__ = "whole number" if kind is int else "number"  # for argparse's message
    return number


def _limited(option: str) -> Callable[[str], float]:
    return _bounded(int, *SENSOR_LIMITS[option])


def encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(name) from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


def electrodes(text: str) -> list[int]:
    return sorted({int(number) for number in text.replace(",", " ").split()})


def identifier(text: str) -> str:
    """C reserves the names that start with an underscore."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", text):
        remedy = "Give a letter and then letters, digits or underscores, as in tank_2"
        raise argparse.ArgumentTypeError(f"{text!r} cannot start a name in C. {remedy}")
    return text


def duration(text: str) -> float:
    from ..files.plant.durations import parse_step

    try:
        return parse_step(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text} is no time step such as 10min or 600") from None


def time_format(text: str) -> str:
    from ..files.plant.stamps import formatted_time

    try:
        formatted_time(datetime(2024, 3, 10, tzinfo=UTC).strftime(text), text)
    except ValueError, re.error:
        raise argparse.ArgumentTypeError(f"{text} is no format that strptime knows") from None
    if not re.search(r"%[dembBjcxDF]", text):
        raise argparse.ArgumentTypeError(f"{text} has no date. Write it as '%d.%m.%Y %H:%M'")
    return text


def long_headings(text: str) -> list[str]:
    """A heading that holds a comma is quoted, as in CSV."""
    headings = [name.strip() for name in next(csv.reader([" ".join(text.split())]), [])]
    if not (2 <= len(set(headings)) == len(headings) <= 3 and all(headings)):
        raise argparse.ArgumentTypeError(f"{text} is not TAG,VALUE or TAG,VALUE,QUALITY")
    return headings


def condition(text: str) -> str:
    if not re.match(r"\s*[^=\s][^=]*=", text):
        raise argparse.ArgumentTypeError(f"{text} is not COLUMN=VALUE, as in unit=2")
    return text


def build_parser() -> Parser:
    parser = Parser(
        prog="bedlevel",
        description="Bed levels from the voltages of a conductivity probe, and soft sensors from a"
        " plant's log. With no command, a smoke run shows both jobs at a small size.",
    )
    parser.add_argument("--version", action="version", version=f"bedlevel {__version__}")
    parser.set_defaults(
        output=None, json=False, seed=0, jobs=CORES, summary_only=False, scheduler=None
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    _probe_commands(partial(_command, commands))
    _sensor_commands(commands)
    add = _command(commands, "reproduce", "a paper's experiment, as a page", makes="DIR")
    add("paper", type=str.lower, choices=["probe", "column"])
    add("--quick", action="store_true", help="fewer cases, to finish within two minutes")
    add = _command(commands, "export", "a model as C99 source", "model", makes="DIR")
    text = "table needs no libm, and fixed no floating point; default: float"
    add("--arithmetic", choices=["float", "table", "fixed"], default="float", help=text)
    text = "the prefix of its C names, so that a program can hold several; default: bedlevel"
    add("--name", type=identifier, default="bedlevel", help=text)
    return parser


def _command(group: Any, name: str, text: str, *inputs: str, makes: str | None = None) -> Add:
    """Add a command with the common options. Returns the function that adds more."""
    sub: Parser = group.add_parser(name, help=text, description=text)
    for argument in inputs:
        sub.add_argument(argument, type=Path, metavar=argument.upper())
    add = sub.add_argument_group("common options").add_argument
    where = f"the {makes.lower()} to write" if makes else "default: standard output"
    add("-o", "--output", type=Path, required=bool(makes), metavar=makes or "FILE", help=where)
    add("--json", action="store_true", help="print the summary as one JSON object")
    add("--seed", type=_bounded(int, 0), default=0, help="default: 0")
    add("--jobs", type=_bounded(int, 1), default=CORES, help="default: all cores")
    add("--encoding", type=encoding, default="utf-8", help="of the inputs; default: UTF-8")
    add("--decimal", choices=[".", ","], metavar="MARK", help="for tables that leave it open")
    add("--sheet", metavar="NAME", help="of a workbook; default: the one with the columns needed")
    return sub.add_argument


def _probe_commands(command: Callable[..., Add]) -> None:
    add = command("example", "print a commented probe file to start from")
    add("shape", type=str.lower, choices=["tee", "rod", "wall", "thickener"])

    add = command("forward", "a noiseless frame of voltages for each case", "probe", "cases")
    add("--direct", action="store_true", help="one plain P1 solve a case, with no correction")
    add("--vtk", type=Path, metavar="FILE", help="write the mesh and first field for ParaView")

    add = command("simulate", "random cases, each with its noisy frame", "probe")
    add("-n", type=_bounded(int, 1, MAX_CASES), required=True, help="the number of cases")
    add("--noise", type=_bounded(float, 0, 1), metavar="X", help="instead of measurement.noise")
    add("--scheduler", metavar="ADDRESS", help=SCHEDULER)

    add = command("train", "build a model, and score it on unseen cases", "probe", makes="MODEL")
    add("--recipe", choices=["default", "paper"], default="default")
    add("--data", type=Path, metavar="FILE", help="learn from these frames with known depths")
    add("--report", type=Path, metavar="FILE.html", help=REPORT)
    add("--scheduler", metavar="ADDRESS", help=SCHEDULER)

    add = command("estimate", "a bed level for each frame; - is standard input", "model", "frames")
    add("--network-only", action="store_true", help="the networks alone: faster, and less exact")
    add("--profile", action="store_true", help="add the conductivity at each electrode's depth")
    text = "use the last N frames, as far as they show the same state; default: 1"
    add("--window", type=_bounded(int, 1, MAX_WINDOW), default=1, metavar="N", help=text)

    text = "correct a model for an instrument's gains, from frames in uniform liquid"
    add = command("calibrate", text, "model", "frames", makes="MODEL2")
    add("--conductivity", type=_bounded(float, 1e-9), required=True, metavar="S", help="in S/m")

    add = command("select", "the best electrodes for each size of probe", "probe", makes="DIR")
    add("--search", choices=["sbs", "sbfs", "exhaustive"], help="default: sbfs; paper: sbs")
    add("--recipe", choices=["default", "paper"], default="default")
    add(
        "--size", type=_bounded(int, 2), metavar="K", help="the size wanted; none smaller is listed"
    )
    add("--tolerance", type=_bounded(float, 1e-9), metavar="M", help="the depth error to meet, m")
    add("--spare", type=int, choices=[0, 1], default=0, help="1: with any one electrode lost")
    add("--keep", type=electrodes, default=[], metavar="1,10", help="electrodes to force in")
    add("--network-only", action="store_true", help="judge the networks, not the posterior")
    add("--folds", type=_bounded(int, 1, 20), default=1, help="paper: cross-validate; 1 holds out")
    add("--no-somol", action="store_true", help="SBFS as first published, without Somol's fix")
    add("--report", type=Path, metavar="FILE.html", help=REPORT)
    add("--scheduler", metavar="ADDRESS", help=SCHEDULER)


def _sensor_commands(commands: Any) -> None:
    add = _command(commands, "column", "a log of the simulated ethanol–water column")
    add("-n", type=_bounded(int, 1, MAX_CASES), default=4000, metavar="ROWS", help="default: 4000")
    add("--noise", type=_bounded(float, 0, 10), default=0.1, metavar="X", help="default: 0.1")
    add("--outliers", type=_bounded(float, 0, 1), default=0.05, metavar="X", help="default: 0.05")

    text = "estimate a plant variable from other tags"
    sensor = commands.add_parser("sensor", help=text, description=text)
    actions = sensor.add_subparsers(dest="action", metavar="ACTION", required=True)

    add = _command(actions, "rank", "each tag's information on the target, and its best delay")
    _plant_options(add)
    _search_options(add)

    text = "build a soft sensor, and score it on the last rows"
    add = _command(actions, "fit", text, makes="MODEL")
    _plant_options(add)
    _search_options(add)
    add("--selector", choices=SENSOR_CHOICES["selector"], default="hybrid")
    add("--learner", choices=SENSOR_CHOICES["learner"], help="default: the best mix; paper: anfis")
    add("--include", action="append", default=[], metavar="TAGS", help="tags to force in, as a,b")
    add("--rules", type=_limited("rules"), metavar="N", help="the most fuzzy rules")
    text = "paper: when to stop"
    add("--cp-rule", choices=SENSOR_CHOICES["cp_rule"], default="falling", help=text)
    add("--lab-delay", type=_limited("lab_delay"), default=1, metavar="ROWS", help=LAB_DELAY)
    add("--report", type=Path, metavar="FILE.html", help=REPORT)

    text = "an estimate for each time step; - is standard input"
    add = _command(actions, "predict", text, "model")
    _plant_options(add)
    add("--lab-delay", type=_limited("lab_delay"), metavar="ROWS", help="default: as in fit")
    text = "go on from this file if it exists, and keep it up to date"
    add("--state", type=Path, metavar="FILE", help=text)
    add("--report", type=Path, metavar="FILE.html", help=REPORT)


def _plant_options(add: Add) -> None:
    add("plant", type=Path, nargs="+", metavar="PLANT", help="one or more files of the plant's log")
    add("--lab", type=Path, metavar="FILE", help="timed values of the target")
    add("--missing", action="append", default=[], metavar="VALUE", help="stands for no reading")
    text = "good quality codes, as 0,1; or COLUMN=* for a column of plain readings"
    add("--good", action="append", default=[], metavar="CODES", help=text)
    add("--date-order", choices=["dmy", "mdy", "ymd"], help="for dates that leave it open")
    text = "the column of times, or none; give it again for a file that has another"
    add("--time", action="append", default=[], metavar="COLUMN", help=text)
    add("--time-format", type=time_format, metavar="FORMAT", help="for strptime, as %%d.%%m.%%Y")
    text = "the headings of a long form, which has a row for each reading"
    add("--long", type=long_headings, default=[], metavar="TAG,VALUE[,QUALITY]", help=text)
    text = "read only these rows"
    add("--where", type=condition, action="append", default=[], metavar="COLUMN=VALUE", help=text)
    add("--batch", metavar="COLUMN", help="a new value in it starts a new batch")


def _search_options(add: Add) -> None:
    add(
        "--target", action=_OneTarget, required=True, metavar="TAG", help="the variable to estimate"
    )
    add("--recipe", choices=["default", "paper"], default="default")
    add("--exclude", action="append", default=[], metavar="TAGS", help="tags to leave out, as a,b")
    add("--max-delay", type=_limited("max_delay"), metavar="ROWS", help="default: up to 60")
    add("--step", type=duration, metavar="TIME", help="of the grid, as 10min; default: the log's")
