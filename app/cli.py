"""Runs a command, prints its summary, and turns failures into exit codes."""

import json
import math
import os
import sys
from argparse import Namespace
from concurrent.futures import BrokenExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

from .arguments import build_parser
from .errors import InputError
from .files.output import check_outputs
from .workers import Workers

OUTPUTS = ("output", "vtk")


def run(argv: list[str]) -> int:
    try:
        args = build_parser().parse_args(argv)
        _guard_files(args)
        name = f"sensor_{args.action}" if args.command == "sensor" else args.command or "smoke"
        command = import_module(f".commands.{name}", __package__)
        with Workers(args.jobs, scheduler=args.scheduler) as workers:
            summary = command.run(args, workers)
        # Where the results themselves take standard output, the summary steps aside.
        stream = sys.stdout if args.output or args.summary_only else sys.stderr
        if args.json:
            print(json.dumps(_finite(summary)), file=stream)
        elif summary:
            print(render(summary), file=stream)
        sys.stdout.flush()
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exit flushes again
        return 141
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"error: {place}{error.strerror}. Check the path and the disk.", file=sys.stderr)
        return 2
    except (MemoryError, BrokenExecutor):
        print("error: out of memory, or a worker was killed. Try fewer --jobs.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
    return 0


def _guard_files(args: Namespace) -> None:
    paths = {key: value for key, value in vars(args).items() if isinstance(value, Path)}
    args.outputs = [paths.pop(key) for key in OUTPUTS if key in paths]
    check_outputs(args.outputs, [*paths.values(), *getattr(args, "plant", [])])


def _finite(value: Any) -> Any:
    """The same data with null for NaN, which JSON lacks."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def render(summary: dict[str, Any]) -> str:
    """A line for each entry, and a table for each list of records."""
    lines = []
    width = max((len(key) for key, value in summary.items() if not _is_table(value)), default=0)
    for key, value in summary.items():
        if _is_table(value):
            rows = [list(value[0]), *([_text(cell) for cell in row.values()] for row in value)]
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            lines += [key, *("  " + "  ".join(map(str.rjust, row, widths)) for row in rows)]
        else:
            lines.append(f"{key:{width}}  {_text(value)}")
    return "\n".join(lines)


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _text(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(map(_text, value))
    if isinstance(value, dict):
        return ", ".join(f"{key} {_text(item)}" for key, item in value.items())
    if _finite(value) is None:
        return "-"
    return f"{value:.3g}" if isinstance(value, float) else str(value)
