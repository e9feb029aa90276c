"""bedlevel example: a commented probe file."""

from argparse import Namespace
from importlib.resources import files
from typing import Any

from .. import probe
from ..files.output import writing
from ..workers import Workers


def example_text(shape: str) -> str:
    folder = files(probe) / "examples"
    return "\n".join((folder / name).read_text("utf-8") for name in (f"{shape}.toml", "more.toml"))


def run(args: Namespace, workers: Workers) -> dict[str, Any]:
    with writing(args.output) as stream:
        stream.write(example_text(args.shape))
    return {}
