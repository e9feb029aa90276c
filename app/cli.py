"""Runs a command, prints its summary, and turns failures into exit codes."""

import os
import sys
from argparse import Namespace
from concurrent.futures import BrokenExecutor
from importlib import import_module
from pathlib import Path

from .arguments import build_parser
from .errors import InputError
from .files.output import check_outputs
from .summary import as_json, render
from .workers import Workers

OUTPUTS = ("output", "vtk", "report")


def run(argv: list[str]) -> int:
    try:
        args = build_parser().parse_args(argv)
        _guard_files(args)
        name = f"sensor_{args.action}" if args.command == "sensor" else args.command or "smoke"
        command = import_module(f".commands.{name}", __package__)
        if getattr(args, "report", None):
            import_module(".report.html", __package__).announce_plots()
        with Workers(args.jobs, scheduler=args.scheduler) as workers:
            summary = command.run(args, workers)
        # Where the results themselves take standard output, the summary steps aside.
        stream = sys.stdout if args.output or args.summary_only else sys.stderr
        if args.json:
            print(as_json(summary), file=stream)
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
