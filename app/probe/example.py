"""The example probe files."""

import tomllib
from importlib.resources import files

from .description import Probe, describe


def example_text(shape: str) -> str:
    folder = files(__package__) / "examples"
    return "\n".join((folder / name).read_text("utf-8") for name in (f"{shape}.toml", "more.toml"))


def example_probe(shape: str) -> Probe:
    return describe(tomllib.loads(example_text(shape)))
