"""The example probe files."""

import tomllib
from importlib.resources import files

from .description import Probe, describe


def example_text(shape: str) -> str:
    folder = files(__package__) / "examples"
    # The further keys are partly those that the thickener's list of channels replaces.
    names = [shape] if shape == "thickener" else [shape, "more"]
    return "\n".join((folder / f"{name}.toml").read_text("utf-8") for name in names)


def example_probe(shape: str) -> Probe:
    return describe(tomllib.loads(example_text(shape)))
