"""The flags that a historian puts on its readings: their columns, and which condemn a reading."""

import re
import sys
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from ....learn.arrays import Floats, Ints
from ...runtime.errors import InputError, warn
from ..reader import Texts
from ..tags import match_tags
from .words import SWITCHES, Words

OPC_GOOD = {str(code) for code in range(192, 220)}  # These mean good wherever they are used.

_LONG = re.compile(r"quality|status|flag|good|valid|integrity|questionable|substituted", re.I)
_WIDE = re.compile(r"(.+?)[\s_.:(\[-]*(quality|status|flag)[\s_]?(?:code)?[)\]]?", re.I)
_GOOD = re.compile(r"$|good|(ok|valid|normal)$")
_BAD = re.compile(
    r"bad|uncertain|question|doubt|suspect|invalid|err|fail|fault|stale|timeout|offline"
    r"|not? ?(good|ok|data|connected)"
)
_YES, _NO = ("true", "yes", "1"), ("false", "no", "0")


def long_flags(header: Sequence[str], columns: Collection[int]) -> list[int]:
    """Those of a long form's columns that are headed as flags."""
    return [k for k in columns if _LONG.search(header[k])]


def wide_flags(header: Sequence[str], sample: Mapping[int, list[str]]) -> dict[int, int]:
    """Each column such as `reflux quality` among those sampled, and the column that it judges.

    A pump status of On or Off is a tag in its own right, and so is a steam quality of 0.97.
    """
    names = {
        k: match[1]
        for k, cells in sample.items()
        if (match := _WIDE.fullmatch(header[k])) and not any(map(_is_measured, cells))
    }
    bare = [re.sub(r"(?i)[\s_.:-]*value$", "", heading) for heading in header]
    owners = match_tags(list(names.values()), bare)
    return {k: owner for k, owner in zip(names, owners, strict=True) if owner is not None}


def _is_measured(cell: str) -> bool:
    switch = cell.casefold() in SWITCHES and cell.casefold() not in (*_YES, *_NO)
    return switch or bool(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", cell))


class Quality:
    """One historian's way of flagging: a column of a long form, or all those of a wide one.

    `judged` gives for each such column the position of its reading among a row's values.
    """

    def __init__(self, heading: str, judged: dict[int, int], good: Sequence[str]) -> None:
        self._heading, self._judged = heading, judged
        self._good = {code.casefold() for code in good}
        self._opc = self._understood = False  # whether OPC's good code, or any, has been seen

    def marks(self, cells: Texts) -> Texts:
        """The flags (N, F) among the cells, with one string for each flag and not for each row."""
        flags = cells[:, list(self._judged)]
        shared = [sys.intern(cell.strip()) for cell in flags.ravel().tolist()]
        return np.array(shared, object).reshape(flags.shape)

    def apply(self, marks: Texts, values: Floats, tags: Ints, words: Words, live: bool) -> None:
        """Make the flagged values (N, K) missing. The marks are a whole file's, unless `live`."""
        places = list(self._judged.values())
        bad = self._condemned(set(marks[~np.isnan(values[:, places])]), live)
        for column, place in zip(marks.T, places, strict=True):
            flagged = np.array([mark in bad for mark in column]) & ~np.isnan(values[:, place])
            reasons = [f"quality {mark}" for mark in column[flagged]]
            owners = np.broadcast_to(tags, values.shape)[:, place]
            words.discard(values[:, place], owners, flagged, reasons)

    def _condemned(self, marks: set[str], live: bool) -> set[str]:
        """Historians disagree on codes: 0 is good in some and bad in others, so none is guessed."""
        verdicts = {mark: self._is_good(mark.casefold()) for mark in marks}
        self._opc |= not OPC_GOOD.isdisjoint(marks)
        self._understood |= any(verdicts[mark] for mark in marks if mark)
        unknown = sorted(mark for mark in marks if verdicts[mark] is None)
        unknown = [mark for mark in unknown if not (self._opc and mark.isdecimal())]
        # A garbled flag must not end a stream whose good flag is known.
        if unknown and not self._good and not (live and self._understood):
            if len(marks) == 1 and not live:
                warn(f"{self._heading} is {unknown[0]} throughout, which is taken as good.")
                return set()
            raise InputError(
                f"{self._heading} holds flags that may be good or bad: {', '.join(unknown[:5])}."
                " Name the good ones, as in --good 0, or rename a column that holds no flags."
            )
        return {mark for mark in marks if not verdicts[mark]}

    def _is_good(self, mark: str) -> bool | None:
        """None where the mark alone does not tell."""
        if mark in (*_YES, *_NO):
            if re.search(r"(?i)questionable|substituted|invalid", self._heading):
                return mark in _NO
            if re.fullmatch(r"(?i)(is)?[\s_]?(good|valid)", self._heading):
                return mark in _YES
        if mark in self._good or (mark in OPC_GOOD and OPC_GOOD.isdisjoint(self._good)):
            return True
        return False if _BAD.search(mark) else True if _GOOD.match(mark) else None
