"""The text of each file in an export, and its summary."""

import json
import re
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from ...learn.arrays import Floats
from ..files.reader import OVERFLOW
from ..probe.model import Model
from ..sensor.model import SensorModel
from .arithmetic import FRACTION_BITS, TANH_STEPS, Arithmetic
from .layout import CModel, Column, Rehearsal
from .probe import ProbeLayout
from .probe_trial import try_probe
from .readme import readme
from .sensor import SensorLayout
from .sensor_trial import try_sensor
from .source import Constants, literal, safe, wrapped

SOURCE = Path(__file__).with_name("c")
COPIED = ("bedlevel.h", "arithmetic.h", "functions.h", "layers.h", "units.h", "main.c")
# These are all the files of an export, so that a folder can be checked before the slow trial.
FILES = (
    *COPIED,
    *("bedlevel.c", "config.h", "constants.h", "columns.h", "README.md"),
    *("inputs.txt", "outputs.txt", "vectors.json"),
)
BANNER = "/* Written by bedlevel export. Export again rather than edit. */\n"

# Bytes of code with the library routines that it calls, and of stack beside the arrays: bounds for
# arm-none-eabi-gcc -Os on a Cortex-M0 and an M4, to which the tests hold them.
CODE = {
    "probe": {"float": 9000, "table": 7000, "fixed": 3600},
    "sensor": {"float": 18000, "table": 16000, "fixed": 7000},
}
STACK = {"probe": 640, "sensor": 1000}


def export(
    model: Model | SensorModel, name: str, seed: int, prefix: str
) -> tuple[dict[str, str], dict[str, Any]]:
    """The files by name, and the summary, for the arithmetic of this `name`.

    Each public name in the C code starts with `prefix`.
    """
    arithmetic, rng = Arithmetic(name, isinstance(model, SensorModel)), np.random.default_rng(seed)
    if isinstance(model, SensorModel):
        sensor = SensorLayout(model, arithmetic)
        kind, c_model, trial = "sensor", sensor.c_model(), try_sensor(sensor, rng)
        timing = {"step_seconds": model.reading.step, "gap_seconds": model.reading.gap}
        timing["lab_delay"] = model.sensor.lab_delay
    else:
        probe = ProbeLayout(model, arithmetic)
        kind, c_model, trial, timing = "probe", probe.c_model(), try_probe(probe, rng), {}
    constants = Constants(arithmetic, c_model.model)
    size = constants.size + len(arithmetic.tanh_table) * arithmetic.real_bytes
    summary = {
        "kind": kind,
        "arithmetic": name,
        **timing,
        "flash_bytes": size + CODE[kind][name],
        "constant_bytes": size,
        "ram_bytes": c_model.ram + STACK[kind],
        "multiplications": c_model.multiplications,
        "error_against_python": float(trial.errors[0]),
        "tolerance": float(trial.tolerances[0]),
        **trial.truth,
        "lacks": "; ".join(c_model.lacks),
    }
    inputs = [column.name for column in c_model.inputs]
    outputs = [*(column.name for column in c_model.outputs), "status"]
    columns = _columns(arithmetic, c_model)
    source = {file: (SOURCE / file).read_text(encoding="utf-8") for file in COPIED} | {
        "bedlevel.c": (SOURCE / f"{kind}.c").read_text(encoding="utf-8"),
        "config.h": BANNER + _config(arithmetic, c_model, size, constants.text + columns),
        "constants.h": BANNER + constants.text,
        "columns.h": BANNER + columns,
        "README.md": readme(summary),
    }
    data = {
        "inputs.txt": _lines(inputs),
        "outputs.txt": _lines(outputs),
        "vectors.json": _vectors(inputs, outputs, trial),
    }
    return data | {file: _renamed(text, prefix) for file, text in source.items()}, summary


def _renamed(text: str, prefix: str) -> str:
    if prefix != "bedlevel":  # With the prefix tank, TANK_H may well guard the user's own tank.h.
        text = re.sub(r"\bBEDLEVEL_H\b", "BEDLEVEL_EXPORT_H", text)
    prefixes = {"bedlevel": prefix, "BEDLEVEL": prefix.upper()}
    return re.sub(r"\b(bedlevel|BEDLEVEL)(?=_)", lambda match: prefixes[match[0]], text)


def _config(arithmetic: Arithmetic, c_model: CModel, size: int, constants: str) -> str:
    """A checksum of the text of the `constants` tells this export from another of its name."""
    checksum = f"0x{zlib.crc32((arithmetic.name + constants).encode()):08x}"
    macros: dict[str, object] = {
        "CHECKSUM": checksum,
        "CONSTANT_BYTES": size,
        "SENSOR": int(arithmetic.sensor),
        "FIXED": int(arithmetic.fixed),
        "TABLE": int(arithmetic.name != "float"),
        "INPUTS": len(c_model.inputs),
        "OUTPUTS": len(c_model.outputs),
        **c_model.sizes,
        "LIMIT": literal(arithmetic, arithmetic.limit),
    }
    if arithmetic.fixed:
        macros["FRACTION_BITS"] = FRACTION_BITS
    if len(arithmetic.tanh_table):
        table = [literal(arithmetic, value) for value in arithmetic.tanh_table]
        macros |= {"TANH_STEPS": TANH_STEPS, "TANH": "\\\n" + wrapped(table, " \\")}
    definitions = "".join(f"#define BEDLEVEL_{key} {value}\n" for key, value in macros.items())
    return (
        f"#ifndef BEDLEVEL_INPUTS\n{definitions}#elif BEDLEVEL_CHECKSUM != {checksum}\n"
        '#error "Two different exports have the same name. Export each with its own --name."\n'
        "#endif\n"
    )


def _columns(arithmetic: Arithmetic, c_model: CModel) -> str:
    def table(name: str, columns: list[Column]) -> str:
        rows = (
            f"    {{{float(c.centre)}, {float(c.unit)}}}, /* {safe(c.name)} */\n" for c in columns
        )
        declaration = f"static const bedlevel_column bedlevel_{name}[] BEDLEVEL_PROGMEM"
        return f"\n{declaration} = {{\n{''.join(rows)}}};\n"

    inputs = c_model.inputs
    if not arithmetic.sensor:
        inputs = [Column("every voltage", inputs[0].centre, inputs[0].unit)]
    missing = " || ".join(f"(value) == {code}" for code in c_model.missing) or "0"
    return (
        f"#define BEDLEVEL_OVERFLOW {OVERFLOW}\n#define BEDLEVEL_IS_MISSING(value) ({missing})\n"
        + table("inputs", inputs)
        + table("outputs", c_model.outputs)
    )


def _lines(names: list[str]) -> str:
    """A line break within a name becomes a space."""
    text = "".join(" ".join(name.splitlines()) + "\n" for name in names)
    return text.encode(errors="replace").decode()


def _vectors(inputs: list[str], outputs: list[str], trial: Rehearsal) -> str:
    def cells(row: Floats) -> list[float | None]:
        return [None if np.isnan(value) else value for value in row.tolist()]

    # Where the arithmetic itself misses the usual tolerance, a right build must still pass.
    tolerances = np.where(trial.errors > trial.tolerances, 2 * trial.errors, trial.tolerances)
    head = {"inputs": inputs, "outputs": outputs, "tolerances": [*tolerances.tolist(), 0]}
    rows = ",\n".join(
        json.dumps({"restart": k in trial.restarts, "inputs": cells(x), "outputs": cells(y)})
        for k, (x, y) in enumerate(zip(trial.inputs, trial.outputs, strict=True))
    )
    return f'{json.dumps(head)[:-1]}, "rows": [\n{rows}\n]}}\n'
