"""The command line's grammar. It imports nothing heavy, so that --help answers at once."""

import argparse
import codecs
import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from .errors import InputError, suggestion

MAX_CASES = 1_000_000


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message.rstrip('.')}. See {self.prog} --help.")

    def _check_value(self, action: argparse.Action, value: Any) -> None:
        if action.choices is not None and value not in action.choices:
            remedy = suggestion(str(value), list(map(str, action.choices)))
            raise InputError(f"{value} is not a known {action.dest}. {remedy}")


def _bounded(kind: type, low: float, high: float = math.inf) -> Callable[[str], float]:
    def number(text: str) -> float:
        value: float = kind(text)
        if not (low <= value <= high and math.isfinite(value)):
            limit = f"at least {low:g}" if value <= high else f"within the limit of {high:,}"
            raise argparse.ArgumentTypeError(f"{text} is not {limit}")
        return value

    number.__name__ = "whole number" if kind is int else "number"
    return number


def encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(name) from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


def electrodes(text: str) -> list[int]:
    return sorted({int(number) for number in text.replace(",", " ").split()})


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def build_parser() -> Parser:
    parser = Parser(
        prog="bedlevel",
        description="Bed levels from the voltages of a conductivity probe."
        " With no command, a smoke run shows the whole job at a small size.",
    )
    parser.set_defaults(output=None, json=False, seed=0, jobs=_cores())
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, text: str, *inputs: str, makes: str | None = None) -> Callable[..., Any]:
        """Add a command with the common options. Returns the function that adds more."""
        sub = commands.add_parser(name, help=text, description=text)
        for argument in inputs:
            sub.add_argument(argument, type=Path, metavar=argument.upper())
        add = sub.add_argument_group("common options").add_argument
        where = f"the {makes.lower()} to write" if makes else "default: standard output"
        add("-o", "--output", type=Path, required=bool(makes), metavar=makes or "FILE", help=where)
        add("--json", action="store_true", help="print the summary as one JSON object")
        add("--seed", type=_bounded(int, 0), default=0, help="default: 0")
        add("--jobs", type=_bounded(int, 1), default=_cores(), help="default: all cores")
        add("--encoding", type=encoding, default="utf-8", help="of the inputs; default: UTF-8")
        add("--decimal", choices=[".", ","], metavar="MARK", help="for tables that leave it open")
        return sub.add_argument

    add = command("example", "print a commented probe file to start from")
    add("shape", type=str.lower, choices=["tee", "rod", "wall"])

    add = command("forward", "a noiseless frame of voltages for each case", "probe", "cases")
    add("--direct", action="store_true", help="one plain P1 solve a case, with no correction")
    add("--vtk", type=Path, metavar="FILE", help="write the mesh and first field for ParaView")

    add = command("simulate", "random cases, each with its noisy frame", "probe")
    add("-n", type=_bounded(int, 1, MAX_CASES), required=True, help="the number of cases")
    add("--noise", type=_bounded(float, 0, 1), metavar="X", help="instead of measurement.noise")

    add = command("train", "build a model, and score it on unseen cases", "probe", makes="MODEL")
    add("--recipe", choices=["default", "paper"], default="default")
    add("--data", type=Path, metavar="FILE", help="learn from these frames with known depths")

    add = command("estimate", "a bed level for each frame; - is standard input", "model", "frames")
    add("--network-only", action="store_true", help="the networks alone: faster, and less exact")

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
    return parser
