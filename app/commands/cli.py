"""Runs a command, prints its summary, and turns failures into exit codes."""

import errno
import glob
import io
import os
import sys
from argparse import Namespace
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from ..files.output import check_folder, check_outputs, together
from ..runtime.allocator import keep_freed_memory
from ..runtime.errors import InputError, blamed_on, explained
from ..runtime.summary import as_json, render
from ..runtime.workers import Workers
from .arguments import build_parser

OUTPUTS = ("output", "vtk", "report", "state")
FOLDER_COMMANDS = ("select", "export", "reproduce")


def run_process() -> int:
    """`run`, on standard streams that may be closed, full or set to another encoding."""
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    code = run(sys.argv[1:])
    for stream in sys.stdout, sys.stderr:
        try:
            stream.flush()
        except OSError:  # Discard the rest, or Python would try again at exit, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return code


def run(argv: list[str]) -> int:
    try:
        with suppress(SystemExit):  # after --help or --version
            _execute(build_parser().parse_args(argv))
        with blamed_on("standard output"):
            sys.stdout.flush()
    except InputError as error:
        return _fail(2, explained(error))
    except OSError as error:
        if _is_closed_pipe(error):
            return 141  # A shell reports death by SIGPIPE as 128 + 13.
        return _fail(2, explained(error))
    except MemoryError, BrokenExecutor:
        return _fail(1, "out of memory, or a worker was killed. Try fewer --jobs.")
    return 0


def _is_closed_pipe(error: OSError) -> bool:
    """Windows calls a write to one an invalid argument."""
    invalid = error.errno == errno.EINVAL and error.filename in (None, "standard output")
    return isinstance(error, BrokenPipeError) or (sys.platform == "win32" and invalid)


def _fail(code: int, message: str) -> int:
    with suppress(OSError):
        print(f"error: {message}", file=sys.stderr)
    return code


def perform[T](work: Callable[[Namespace, Workers], T], args: Namespace) -> T:
    """Do a command's work, once its paths are checked. Its files take their places together."""
    if args.command == "sensor":
        args.plant = [path for pattern in args.plant for path in _expanded(pattern)]
    _guard_files(args)
    if getattr(args, "report", None):
        import_module("..report.html", __package__).announce_plots()
    keep_freed_memory()
    with together(), Workers(args.jobs, scheduler=args.scheduler) as workers:
        return work(args, workers)


def _execute(args: Namespace) -> None:
    name = f"sensor_{args.action}" if args.command == "sensor" else args.command or "smoke"
    summary = perform(lambda *given: import_module(f".{name}", __package__).run(*given), args)
    # If the results go to standard output, the summary goes to standard error.
    aside = str(args.output or "-") == "-" and not args.summary_only
    if args.json or summary:
        print((as_json if args.json else render)(summary), file=sys.stderr if aside else sys.stdout)


def _expanded(pattern: Path) -> list[Path]:
    """The files that a name with * or ? stands for. The shells of Windows leave that to us."""
    if not {"*", "?"} & set(str(pattern)) or pattern.exists():
        return [pattern]
    if not (found := sorted(glob.glob(str(pattern).replace("[", "[[]")))):
        raise InputError(f"no file matches {pattern}. Check the folder and the pattern.")
    return list(map(Path, found))


def _guard_files(args: Namespace) -> None:
    """Refuse bad paths before the slow imports. `args.outputs` becomes the files to be written."""
    paths = {key: value for key, value in vars(args).items() if isinstance(value, Path)}
    outputs = [paths.pop(key) for key in OUTPUTS if key in paths]
    inputs = [*paths.values(), *(p for p in getattr(args, "plant", []) if isinstance(p, Path))]
    if args.command in FOLDER_COMMANDS and args.output:
        check_folder(folder := outputs.pop(0))
        if folder in outputs:
            raise InputError(f"{folder} is the folder of results. Name a file for --report.")
        # A report in a folder that is still to be made is checked by the command.
        outputs = [path for path in outputs if path.parent != folder or folder.exists()]
    check_outputs(outputs, inputs)
    args.outputs = outputs
    for path in inputs:
        if str(path) != "-":
            path.stat()
