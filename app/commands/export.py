"""bedlevel export: a model as C99 source, with conformance vectors."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from ..export.folder import BANNER, FILES, export
from ..files.documents import Format, read_any
from ..files.output import check_outputs, writing
from ..probe.files.model_file import PROBE_MODEL
from ..runtime.errors import InputError, located, warn
from ..runtime.workers import Workers
from ..sensor.model_file import SENSOR_MODEL

FORMATS: list[Format[Any]] = [PROBE_MODEL, SENSOR_MODEL]


def run(args: Namespace, workers: Workers) -> dict[str, Any]:
    model, folder = read_any(args.model, *FORMATS), args.output
    if not _is_export(folder):
        for path in (folder / name for name in FILES if (folder / name).exists()):
            raise InputError(f"{path} is not from an export. Name a new folder, or an empty one.")
    with located(args.model):
        files, summary = export(model, args.arithmetic, args.seed, args.name)
    folder.mkdir(exist_ok=True)
    check_outputs([folder / name for name in files], [args.model])
    for name, text in files.items():
        with writing(folder / name) as stream:
            stream.write(text)
    if summary["error_against_python"] > summary["tolerance"]:
        warn(
            f"with {args.arithmetic} arithmetic this model is up to"
            f" {summary['error_against_python']:.2g} from Python, which is more than the usual"
            f" tolerance of {summary['tolerance']:.2g}."
        )
    return summary


def _is_export(folder: Path) -> bool:
    config = folder / "config.h"
    return config.is_file() and config.read_bytes().startswith(BANNER.encode())
