"""Python values as C constants."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...learn.mlp import Network
from ...learn.scaling import Scaler
from .arithmetic import FACTOR_BITS, Arithmetic, Layer, split


@dataclass(frozen=True)
class Factor:
    value: float


@dataclass(frozen=True)
class Array:
    """A pointer to these `items` of a C `kind`. It is null if there are none."""

    kind: str
    items: Sequence[Any]


def safe(name: str) -> str:
    """The name in characters that mean nothing within a C comment or a Markdown table."""
    return re.sub(r"[^A-Za-z0-9 _.,:()+=%-]", "_", name)[:60]


def wrapped(items: Sequence[str], end: str = "") -> str:
    """Indented lines of the items, each line but the last closed by `end`."""
    lines = textwrap.wrap(", ".join(items), 92, break_on_hyphens=False)
    return f"{end}\n".join(f"    {line}" for line in lines)


class Constants:
    """The `text` that defines a model, and its `size` in bytes on a 32-bit processor.

    A dict is a struct, a float is a `real`, and equal arrays are written once. The size is an upper
    bound, since each struct and array is counted with the most padding that it can have.
    """

    def __init__(self, arithmetic: Arithmetic, model: dict[str, Any]) -> None:
        self._arithmetic, self._arrays, self.size = arithmetic, dict[tuple[str, str], str](), 0
        fields = [(key, *self._value(value, key)) for key, value in model.items()]
        self.size += sum(self._padded(size) for _, _, size in fields)
        self.text = "".join(
            f"static ROM {kind} {name}[] = {{\n{body}\n}};\n\n"
            for (kind, body), name in self._arrays.items()
        )
        body = "".join(f"    .{key} = {text},\n" for key, text, _ in fields)
        self.text += f"static ROM Model model = {{\n{body}}};\n"

    def _padded(self, size: int) -> int:
        return size + -size % self._arithmetic.real_bytes

    def _value(self, value: Any, name: str) -> tuple[str, int]:
        """Its initialiser and its size. The arrays that it points to are named after `name`."""
        match value:
            case dict():
                parts = {key: self._value(item, f"{name}_{key}") for key, item in value.items()}
                text = ", ".join(f".{key} = {text}" for key, (text, _) in parts.items())
                return f"{{{text}}}", self._padded(sum(size for _, size in parts.values()))
            case Array():
                return self._array(value, name) if value.items else "0", 4
            case float():
                return literal(self._arithmetic, value), self._arithmetic.real_bytes
            case int():
                return str(int(value)), 4
        return self._value(self._lowered(value), name)

    def _lowered(self, value: Factor | Scaler | Layer | Network) -> Any:
        """The value as the fields of its type in c/arithmetic.h or c/layers.h."""
        fixed = self._arithmetic.fixed
        match value:
            case Factor() if fixed:
                whole, shifts = split(np.array([[value.value]]), FACTOR_BITS)
                return {"mantissa": int(whole[0, 0]), "shift": int(shifts[0])}
            case Factor():
                return float(value.value)
            case Scaler():
                pairs = zip(value.centre.ravel(), value.scale.ravel(), strict=True)
                return Array("Scaling", [{"centre": c, "by": Factor(1 / s)} for c, s in pairs])
            case Network():
                return {"hidden": value.hidden, "output": value.output}
        weights, bits = value, []
        if fixed:
            whole, shifts = self._arithmetic.weights(value)
            weights, bits = whole.astype(int), shifts.tolist()
        return {
            "rows": len(weights),
            "columns": weights.shape[1] - 1,
            "weights": Array("weight", weights.ravel().tolist()),
            "shifts": Array("uint8_t", bits),
        }

    def _array(self, array: Array, name: str) -> str:
        several = len(array.items) > 1
        parts = [self._value(item, name + f"_{k}" * several) for k, item in enumerate(array.items)]
        texts = [text for text, _ in parts]
        real, weight = self._arithmetic.real_bytes, self._arithmetic.weight_bytes
        each = {"real": real, "weight": weight, "uint8_t": 1, "uint16_t": 2}.get(array.kind)
        key = array.kind, wrapped(texts) if each else ",\n".join(f"    {text}" for text in texts)
        if key not in self._arrays:
            self._arrays[key] = f"model_{name}"
            self.size += self._padded(sum(each or size for _, size in parts))
        return self._arrays[key]


def literal(arithmetic: Arithmetic, value: float) -> str:
    """A `real`, in the fewest digits that give it exactly."""
    rounded = float(arithmetic.real(value))
    if arithmetic.fixed:
        return str(round(rounded * arithmetic.one))
    return repr(rounded) if arithmetic.sensor else f"{np.float32(rounded)!s}f"
