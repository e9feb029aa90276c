"""The conformance vectors' files, from their stages. `make vectors` rewrites them."""

import json
from inspect import getdoc
from pathlib import Path

import numpy as np

from . import estimator, forward, networks, selection, sensor

FOLDER = Path(__file__).parent
DIGITS = 12
STAGES = {
    name: (function, function.tolerance)
    for module in (forward, networks, estimator, selection, sensor)
    for name, function in vars(module).items()
    if hasattr(function, "tolerance")
}


def files():
    return sorted(FOLDER.glob("*.json"))


def computed(document):
    """What a file should hold, from its `stage` and `inputs`."""
    function, tolerance = STAGES[document["stage"]]
    steps, results = function(**{name: _array(v) for name, v in document["inputs"].items()})
    return {
        "stage": document["stage"],
        "about": " ".join(getdoc(function).split()),
        "tolerance": tolerance,
        "inputs": document["inputs"],
        "intermediate": {name: _stored(value) for name, value in steps.items()},
        "outputs": {name: _stored(value) for name, value in results.items()},
    }


def _array(value):
    if not isinstance(value, list):
        return value
    array = np.array(value)
    return array.astype(float) if array.dtype == object else array  # null becomes NaN


def _stored(value):
    """As JSON holds it. Rounding keeps a machine's own round-off out of the files."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_stored(item) for item in value]
    if isinstance(value, float):
        return round(float(f"{value:.{DIGITS}g}"), 13) + 0.0 if np.isfinite(value) else None
    return value


def _text(value, indent=""):
    """JSON with a line for each entry, and for each row of a wide matrix."""
    line, inner = json.dumps(value, ensure_ascii=False), indent + "  "
    if isinstance(value, dict):
        parts, ends = [f'"{name}": {_text(item, inner)}' for name, item in value.items()], "{}"
    elif len(line) > 80 and line.startswith("[["):
        parts, ends = [_text(item, inner) for item in value], "[]"
    else:
        return line
    return f"{ends[0]}\n{inner}" + f",\n{inner}".join(parts) + f"\n{indent}{ends[1]}"


if __name__ == "__main__":
    for path in files():
        path.write_text(_text(computed(json.loads(path.read_bytes()))) + "\n", encoding="utf-8")
