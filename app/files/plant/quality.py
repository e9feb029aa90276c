"""The flags that a historian puts on its readings: their columns, and which condemn a reading."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import permutations

import numpy as np

from ....learn.arrays import Floats, Ints
from ...runtime.errors import InputError, warn
from ..numbers import is_number
from ..reader import Texts
from ..tags import stem
from .words import SWITCHES, Words

OPC_GOOD = {str(code) for code in range(192, 220)}  # These mean good wherever they are used.
_NOT_OPC = {str(code) for code in range(128, 256)}  # Of these, OPC uses only the good ones.

FLAGS = re.compile(
    r"(?i)(is|data|opc|row|q)?"
    r"(qualit(y|ät|é)|qualifier|status|flags?|good|bad|(in)?valid(ity)?|integrity|questionable|substituted)"
    r"(code|detail)?|^(qc|qual)$"
)
_GOOD = re.compile(r"$|good|(ok|valid|normal|no ?errors?)$")
_BAD = re.compile(
    r"bad|uncertain|question|doubt|suspect|invalid|^err|fail|(?<!de)fault|stale|timeout|offline"
    r"|(?<!no)(?<!no )error|not? ?(good|ok|data|connected)"
)
_YES, _NO = ("true", "yes", "1"), ("false", "no", "0")


def wide_flags(
    header: Sequence[str], sample: Mapping[int, list[str]], first: int
) -> dict[int, int | None]:
    """Each column of flags among those sampled, and the column that it judges, or None for all.

    Its heading is a tag's name and a word such as quality, or any word if its cells say Good.
    A pump status of On or Off is a tag in its own right, and so is a steam quality of 0.97.
    A bare word that recurs judges the tag before it, unless it starts in the `first` column.
    """
    bare = [_letters(re.sub(r"(value|pv)$", "", stem(name))) for name in header]
    tags = {name: k for k, name in reversed(list(enumerate(bare)))}
    tags |= {_letters(name): k for k, name in enumerate(header)}
    keys = [_letters(re.sub(r"\.\d+$", "", name)) for name in header]  # pandas numbers repeats
    flags: dict[int, int | None] = {}
    for k, cells in sample.items():
        if any(map(_is_measured, cells)):
            continue
        key, worded = _letters(header[k]), any(cell.casefold() == "good" for cell in cells)
        coded = {"0", "1", "192"}.intersection(map(_mark, cells)) or not any(map(is_number, cells))
        names = [_letters(re.sub(r"[^\W_]+\W*$", "", header[k]))] if worded else []
        cuts = (pair for n in range(1, len(key)) for pair in permutations([key[:n], key[n:]]))
        names += [name for name, word in cuts if FLAGS.fullmatch(word) or (word == "q" and coded)]
        if FLAGS.fullmatch(keys[k]) or (worded and keys[k] in ("q", "state")):
            beside = k + 1 if keys[first] == keys[k] else k - 1
            flags[k] = beside if keys.count(keys[k]) > 1 else None
        elif names := [name for name in names if name and tags.get(name, k) != k]:
            flags[k] = tags[max(names, key=len)]
        elif worded and any(cell.casefold().startswith("bad") for cell in cells):
            raise InputError(
                f"{header[k]} says Good and Bad, but not of which tag. Head it with the tag's name"
                f" and quality, or with Quality for the whole row, or give --good '{header[k]}=*'."
            )
    return flags


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


@lru_cache(maxsize=1024)
def _mark(cell: str) -> str:
    """A code is the same with a fraction of zeros, as in 192.0."""
    return re.sub(r"(?<=\d)[.,]0+$", "", cell.strip())


def _is_measured(cell: str) -> bool:
    switch = cell.casefold() in SWITCHES and cell.casefold() not in (*_YES, *_NO)
    return switch or bool(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", cell))


class Quality:
    """One way of flagging. `judged` gives for each of its columns a part of a row's values."""

    def __init__(self, heading: str, judged: dict[int, slice], good: Sequence[str]) -> None:
        self._heading, self._judged = heading, judged
        self._good = {code.casefold() for code in good}
        self._opc = self._understood = False  # whether OPC's good code, or any, has been seen
        self._first: set[str] = set()  # the flags of the first rows
        self._trusted = False  # whether those were one unknown code, taken as good

    def apply(self, cells: Texts, values: Floats, tags: Ints, words: Words, live: bool) -> None:
        """Make the flagged values (N, K) missing. `tags` is as in Rows."""
        tags = np.broadcast_to(tags, values.shape)
        marks = {k: np.array(list(map(_mark, cells[:, k])), object) for k in self._judged}
        read = {k: ~np.isnan(values[:, part]) for k, part in self._judged.items()}
        bad = self._condemned({m for k in marks for m in marks[k][read[k].any(axis=1)]}, live)
        for k, part in self._judged.items():
            flagged = np.array([[mark in bad] for mark in marks[k]]) & read[k]
            reasons = [f"quality {mark}" for mark in marks[k][np.nonzero(flagged)[0]]]
            words.discard(values[:, part], tags[:, part], flagged, reasons)

    def finish(self) -> None:
        if self._trusted:
            warn(f"{self._heading} is {min(self._first)} throughout, which is taken as good.")

    def _condemned(self, marks: set[str], live: bool) -> set[str]:
        """Historians disagree on codes: 0 is good in some and bad in others, so none is guessed."""
        verdicts = {mark: self._is_good(mark.casefold()) for mark in marks}
        self._opc |= not OPC_GOOD.isdisjoint(marks)
        self._understood |= any(verdicts[mark] for mark in marks if mark)
        self._first = self._first or marks
        opc = {mark for mark in marks - _NOT_OPC if self._opc and mark.isdecimal()}
        unknown = {mark for mark in marks - opc if verdicts[mark] is None}
        # A garbled flag must not end a stream whose good flag is known.
        if (unknown or self._trusted) and not self._good and not (live and self._understood):
            self._trusted = len(marks | self._first) == 1 and not live
            if self._trusted:
                return set()
            raise InputError(
                f"{self._heading} holds flags that may be good or bad:"
                f" {', '.join(sorted(marks | self._first)[:5])}."
                " Name the good ones with --good CODES."
                f" If the column holds no flags, give --good '{self._heading}=*'."
            )
        return {mark for mark in marks if not verdicts[mark]}

    def _is_good(self, mark: str) -> bool | None:
        """None where the mark alone does not tell."""
        if mark in (*_YES, *_NO):
            if re.search(r"(?i)questionable|substituted|invalid|bad\W*$", self._heading):
                return mark in _NO
            if re.search(r"(?i)(good|valid)\W*$", self._heading):
                return mark in _YES
        if mark in self._good or (mark in OPC_GOOD and OPC_GOOD.isdisjoint(self._good)):
            return True
        return False if _BAD.search(mark) else True if _GOOD.match(mark) else None
