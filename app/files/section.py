"""Typed, checked access to one section of a TOML document."""

import math
from collections.abc import Collection
from typing import Any

from ..runtime.errors import InputError, suggestion

ROWS = {2: "pairs, as in [[1, 2], [2, 3]]", 4: "rows [A, B, M, N], as in [[1, 4, 2, 3]]"}


def lower_keys(table: dict[str, Any], known: Collection[str], prefix: str = "") -> dict[str, Any]:
    """The table with its keys in lower case. Each must be known, and stand once."""
    lowered = {key.lower().replace("-", "_"): value for key, value in table.items()}
    for key in lowered:
        if key not in known:
            raise InputError(f"{prefix}{key} is not a known key. {suggestion(key, known)}")
    if len(lowered) < len(table):
        raise InputError(f"a key of {prefix[:-1] or 'the file'} stands in two spellings. Keep one.")
    return lowered


class Section:
    def __init__(self, document: dict[str, Any], name: str, known: Collection[str]) -> None:
        if not isinstance(document.get(name), dict):
            raise InputError(f"the section [{name}] is missing. See bedlevel example tee.")
        self.name, self.values = name, lower_keys(document[name], known, f"{name}.")

    def refuse(self, key: str, cause: str) -> InputError:
        return InputError(f"{self.name}.{key} {cause}")

    def get(self, key: str, default: Any = None) -> Any:
        if key not in self.values and default is None:
            raise self.refuse(key, f"is missing. Add it under [{self.name}].")
        return self.values.get(key, default)

    def _checked(self, key: str, value: Any, sign: str) -> float:
        if type(value) not in (int, float) or not abs(value) < 1e12:
            raise self.refuse(key, f"holds {value!r}. Give a plain number, in SI units.")
        if value < {"positive": 1e-12, "zero or more": 0, "any": -math.inf}[sign]:
            raise self.refuse(key, f"holds {value}. It must be {sign}.")
        return float(value)

    def number(self, key: str, sign: str = "positive", default: float | None = None) -> float:
        return self._checked(key, self.get(key, default), sign)

    def table(self, key: str, known: Collection[str]) -> Section:
        """The section nested under this key."""
        name = f"{self.name}.{key}"
        if not isinstance(self.values[key], dict):
            raise self.refuse(key, f"is no section. Put {', '.join(known)} under [{name}].")
        section = Section({name: self.values[key]}, name, known)
        self.values[key] = section.values
        return section

    def flag(self, key: str, default: bool) -> bool:
        if type(value := self.get(key, default)) is not bool:
            raise self.refuse(key, f"holds {value!r}. Give true or false.")
        return value

    def numbers(self, key: str, sign: str = "positive") -> list[float]:
        """A list; a lone number is a list of one."""
        values = self.get(key)
        return [self._checked(key, v, sign) for v in (values if type(values) is list else [values])]

    def range(self, key: str, sign: str = "positive") -> list[float]:
        """[least, greatest]; a lone number is fixed."""
        values = self.numbers(key, sign)
        if len(values) not in (1, 2):
            raise self.refuse(key, f"has {len(values)} numbers. Give [least, greatest].")
        if values[0] > values[-1]:
            raise self.refuse(key, f"is reversed. Write {values[::-1]}.")
        return [values[0], values[-1]]

    def electrode(self, key: str, value: Any, known: Collection[int]) -> int:
        if self._checked(key, value, "any") not in known:
            raise self.refuse(key, f"names electrode {value}, but they run from 1 to {max(known)}.")
        return int(value)

    def rows(self, key: str, known: Collection[int], size: int) -> list[tuple[int, ...]]:
        """Distinct rows of one or two pairs, each of two distinct electrodes."""
        rows: dict[tuple[int, ...], None] = {}
        values = self.get(key)
        for value in values if type(values) is list else [values]:
            if type(value) is not list or len(value) != size:
                raise self.refuse(key, f"holds {value!r}. Give {ROWS[size]}.")
            row = tuple(self.electrode(key, end, known) for end in value)
            if row in rows or row[0] == row[1] or row[-2] == row[-1]:
                fault = "stands twice" if row in rows else "joins an electrode to itself"
                raise self.refuse(key, f"holds {value}, which {fault}. Remove it.")
            rows[row] = None
        return list(rows)
