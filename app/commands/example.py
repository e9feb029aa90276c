"""bedlevel example: a commented probe file."""

from argparse import Namespace
from typing import Any

from ..files.output import writing
from ..probe.example import example_text
from ..runtime.workers import Workers


def run(args: Namespace, workers: Workers) -> dict[str, Any]:
    with writing(args.output) as stream:
        stream.write(example_text(args.shape))
    return {}
