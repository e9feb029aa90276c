"""Cells of a plant file that hold no plain reading: what they mean, and a tally of them."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from ....learn.arrays import Bools, Floats, Ints
from ..numbers import is_number, parse_number
from ..reader import OVERFLOW, Texts
from ..tags import stem
from .labels import MOST_GRADES, code
from .plant import Reading

SENTINELS = (-9999.0, -99999.0)  # Historians customarily write these for no reading.
MOST_WORDS = 20  # Only this many are named for one tag, so that free text cannot fill the memory.
RARE = 0.05  # Words in a smaller share of a column's filled cells are statuses, and no grades.

_ON, _OFF = "on true yes open running run", "off false no closed stopped stop"
SWITCHES = dict.fromkeys(_ON.split(), 1.0) | dict.fromkeys(_OFF.split(), 0.0)
DRESSED = re.compile(r"([<>≤≥]=?)?\s*([-+−]?[\d.,]*\d)\s*(%|°[CF]?|(?<=\s)[^\d\s]\S{0,9})?")
_NEGATIVE = re.compile(r"\((\d+[.,][\d.,]+)\)|(\d[\d.,]*)-")  # as in accounts


class Words:
    """Tags are known by their position in `tags`. With `grades`, any tag may prove to be one.

    analogue the tags that have had a plain reading other than 0 and 1
    missing  for each tag, how often each word or value stood for no reading
    limits   for each tag, how many cells such as <0.1 were taken at their limit
    names    for each tag that may be a grade, the words that its values are the codes of
    """

    def __init__(self, tags: list[str], reading: Reading, grades: bool) -> None:
        self._tags, self._grades, switches = tags, grades, reading.switches
        self._switches = None if switches is None else set(map(stem, switches))
        labels = [reading.batch, *(each.column for each in reading.grades)]
        self._labels = set(map(stem, filter(None, labels)))
        self.names: defaultdict[int, dict[float, str]] = defaultdict(dict)
        self.missing: defaultdict[int, Counter[str]] = defaultdict(Counter)
        self.limits: Counter[int] = Counter()
        self._sentinels = [*SENTINELS, *reading.missing]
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
            if text:
                values.flat[group] = self._value(tag, text, len(group), mark)

    def _value(self, tag: int, text: str, count: int, mark: str | None) -> float:
        """For so many cells with this text. A word is a code while its tag may be a grade."""
        is_label = bool(self._labels) and stem(self._tags[tag]) in self._labels
        value = code(text) if is_label else self._meaning(tag, text, mark)
        if math.isnan(value) or value in self._sentinels:
            self._count(tag, text, count)
            value = math.nan
        elif is_label or text.casefold() not in SWITCHES:
            self.limits[tag] += count * (text[0] in "<>≤≥")
            return value
        is_word = self._grades and not (is_label or is_number(text) or DRESSED.fullmatch(text))
        return self._named(tag, text) if is_word else value

    def take_as_grades(self, tag: int) -> None:
        """Its words are no longer tallied as missing, but for those that are no names."""
        missing = self.missing[tag]
        for word in [word for word in missing if not math.isnan(code(word))]:
            del missing[word]

    def _named(self, tag: int, text: str) -> float:
        """The word's code. One name more than MOST_GRADES is kept, to show that there are more."""
        key, names = code(text), self.names[tag]
        if not math.isnan(key) and len(names) <= MOST_GRADES:
            names.setdefault(key, text)
        return key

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


def grade_names(values: Floats, words: Mapping[float, str]) -> dict[float, str]:
    """The name of each value of a column (N,) that holds a few grades, or else none.

    Some may be a switch's words, or numbers that recur, but other `words` must not be rare.
    """
    values = values[~np.isnan(values)]
    if np.isnan(without_codes(values, switch=True)).sum() <= RARE * len(values):
        return {}
    numbers, counts = np.unique(values[values < OVERFLOW], return_counts=True)
    if not 1 < len(numbers) + len(words) <= MOST_GRADES or (counts == 1).any():
        return {}
    return {number: repr(number).removesuffix(".0") for number in numbers.tolist()} | dict(words)


def without_codes(values: Floats, switch: bool) -> Floats:
    """In a `switch`, words such as On and Off become 1 and 0. Other words become nothing."""
    plain = np.where(values < OVERFLOW, values, np.nan)
    for word, state in SWITCHES.items() if switch else ():
        plain[values == code(word)] = state
    return plain
