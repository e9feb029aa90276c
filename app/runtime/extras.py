"""Optional packages."""

from importlib.util import find_spec

from .errors import InputError

EXTRAS = {"meshio": "mesh", "openpyxl": "xlsx", "matplotlib": "plots", "distributed": "cluster"}


def lacking(package: str) -> str | None:
    """The remedy, if the package is not installed. It is not imported, so this is quick."""
    if find_spec(package):
        return None
    return f'Install it with pip install ".[{EXTRAS[package]}]" in the bedlevel folder.'


def require(package: str, purpose: str) -> None:
    if remedy := lacking(package):
        raise InputError(f"{purpose} needs {package}. {remedy}")
