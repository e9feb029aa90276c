"""How a call from Python becomes a command's work."""

import warnings
from argparse import Namespace
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from functools import cache, partial, wraps
from os import PathLike
from typing import Any

from ..commands.arguments import build_parser
from ..commands.cli import perform
from ..runtime.errors import InputError, explained, listener, suggestion
from ..runtime.isolation import isolated
from ..runtime.workers import Workers

FilePath = str | PathLike[str]

JOINED = ("keep", "long")  # These options take a list as one value, and the others are repeated.
NO_OPTIONS = {"command", "action", "summary_only", "json", "probe", "model", "frames", "plant"}

_parser = cache(build_parser)


class InputWarning(UserWarning):
    """What a command would print as a warning."""


def public[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Give a function's failures the commands' messages, and make its warnings Python's own."""

    @wraps(function)
    def called(*args: P.args, **keywords: P.kwargs) -> T:
        if listener.get():  # Within another such call, that one reports.
            return function(*args, **keywords)
        heard: list[str] = []
        token = listener.set(heard.append)
        try:
            return function(*args, **keywords)
        except (InputError, OSError) as error:
            raise InputError(explained(error)) from None
        finally:
            listener.reset(token)
            for message in dict.fromkeys(heard):
                warnings.warn(message, InputWarning, stacklevel=2)

    return called


def parsed(command: str, options: dict[str, Any], without: Iterable[str] = ()) -> Namespace:
    """The options, checked and completed by the command line's own grammar.

    In `command`, _ holds the place of each argument that the grammar demands. A keyword that is
    None keeps its default, and those in `without` have no meaning in this call.
    """
    words = command.split()
    defaults = vars(_parser().parse_args(words))
    known = sorted(defaults.keys() - NO_OPTIONS - set(without))
    for name, value in options.items():
        if name not in known:
            raise InputError(f"{name} is not an option here. {suggestion(name, known)}")
        option = "-n" if name == "n" else "--" + name.replace("_", "-")
        if isinstance(defaults[name], bool):
            words += [option] * bool(value)
        elif value is not None:
            words += [f"{option}={text}" for text in _texts(name, value, defaults[name] == [])]
    args = _parser().parse_args(words)
    args.output = options.get("output") and args.output
    return args


def _texts(name: str, value: Any, takes_several: bool) -> list[str]:
    if isinstance(value, timedelta):
        if name != "step":
            raise InputError(f"{name} takes no duration. A delay is a number of time steps.")
        return [f"{value.total_seconds():f}"]
    if isinstance(value, Mapping):
        return [f"{column}={wanted}" for column, wanted in value.items()]
    if takes_several and isinstance(value, Iterable) and not isinstance(value, str):
        items = [" ".join(str(item).split()) for item in value]  # as a table's headings are
        return [",".join(items)] if name in JOINED else items
    return [str(int(value) if isinstance(value, bool) else value)]


def computed[T](work: Callable[[Namespace, Workers], T], args: Namespace) -> T:
    """The work's result, to the last digit as the command has it."""
    return isolated(partial(perform, work, args))
