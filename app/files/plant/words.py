"""Cells of a plant file that hold no plain reading: what they mean, and a tally of them."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from ....learn.arrays import Bools, Floats, Ints
from ..numbers import parse_number
from ..reader import Texts
from ..tags import stem

SENTINELS = (-9999.0, -99999.0)  # Historians customarily write these for no reading.
MOST_WORDS = 20  # Only this many are named for one tag, so that free text cannot fill the memory.

_ON, _OFF = "on true yes open running run", "off false no closed stopped stop"
SWITCHES = dict.fromkeys(_ON.split(), 1.0) | dict.fromkeys(_OFF.split(), 0.0)
DRESSED = re.compile(r"([<>≤≥]=?)?\s*([-+−]?[\d.,]*\d)\s*(%|°[CF]?|(?<=\s)[^\d\s]\S{0,9})?")
_NEGATIVE = re.compile(r"\((\d+[.,][\d.,]+)\)|(\d[\d.,]*)-")  # as in accounts


class Words:
    """Tags are known by their position in `tags`. `switches` are as in Reading.

    analogue the tags that have had a plain reading other than 0 and 1
    missing  for each tag, how often each word or value stood for no reading
    limits   for each tag, how many cells such as <0.1 were taken at their limit
    """

    def __init__(
        self, tags: list[str], missing: Sequence[float], switches: list[str] | None
    ) -> None:
        self._tags, self._switches = tags, None if switches is None else set(map(stem, switches))
        self.missing: defaultdict[int, Counter[str]] = defaultdict(Counter)
        self.limits: Counter[int] = Counter()
        self._sentinels = [*SENTINELS, *missing]
        self.analogue: set[int] = set()
        self._units: dict[int, str] = {}

    def settle(self, values: Floats, tags: Ints, cells: Texts, mark: str | None) -> None:
        """Correct values (N, K) in place. `tags` is (1, K), or (N, 1) in the long form.

        `cells` is the text of each value that is NaN.
        """
        places = np.flatnonzero(np.isnan(values))[cells != ""]
        texts, owners = cells[cells != ""], np.broadcast_to(tags, values.shape)
        if (flagged := np.logical_or.reduce([values == code for code in self._sentinels])).any():
            self.discard(values, owners, flagged, [f"{value:g}" for value in values[flagged]])
        analogue = (values < 0) | (values > 1) | ((values > 0) & (values < 1))
        if len(tags) == 1:
            analogue = np.asarray(analogue.any(axis=0, keepdims=True))
        self.analogue.update(tags[analogue].tolist())
        groups = defaultdict(list)
        for place, tag, text in zip(places, owners.flat[places].tolist(), texts, strict=True):
            groups[tag, text.strip()].append(place)
        for (tag, text), group in groups.items():
            value = self._meaning(tag, text, mark)
            if not math.isnan(value) and value not in self._sentinels:
                values.flat[group] = value
                self.limits[tag] += len(group) * (text[0] in "<>≤≥")
            elif text:
                self._count(tag, text, len(group))

    def _meaning(self, tag: int, text: str, mark: str | None) -> float:
        """Among plain readings, Off and 404 Error are statuses. So is a unit that changes."""
        plain = tag in self.analogue
        if negative := _NEGATIVE.fullmatch(text):
            return -parse_number(negative[1] or negative[2], mark or ".")
        if not (match := DRESSED.fullmatch(text)):
            switch = (
                not plain if self._switches is None else stem(self._tags[tag]) in self._switches
            )
            return SWITCHES.get(text.casefold(), math.nan) if switch else math.nan
        limit, number, unit = match.groups()
        worded = unit and unit[0] not in "%°"
        if unit and ((plain and worded) or self._units.setdefault(tag, unit) != unit):
            return math.nan
        if not (limit or unit):
            return math.nan
        return parse_number(number, mark or ("," if "," in number else "."))

    def discard(self, values: Floats, tags: Ints, bad: Bools, reasons: Sequence[str]) -> None:
        for (tag, word), count in Counter(zip(tags[bad].tolist(), reasons, strict=True)).items():
            self._count(tag, word, count)
        values[bad] = np.nan

    def _count(self, tag: int, word: str, count: int) -> None:
        words = self.missing[tag]
        words[word[:30] if word in words or len(words) < MOST_WORDS else "other words"] += count
