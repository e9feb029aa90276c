"""bedlevel example: a commented probe file."""

from argparse import Namespace
from typing import Any

from ..files.output import writing
from ..probe.example import example_text
from ..runtime.errors import InputError
from ..runtime.workers import Workers


def run(args: Namespace, workers: Workers) -> dict[str, Any]:
    text = example_text(args.shape)
    for path in args.outputs:
        older = path.read_text("utf-8", "replace") if str(path) != "-" and path.is_file() else ""
        if older and older != text:
            raise InputError(f"{path} differs from the example. Remove it, or name another file.")
    with writing(args.output) as stream:
        stream.write(text)
    return {}
