"""The rows and tags of a plant that a soft sensor may learn from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...learn.arrays import Floats, Ints
from ...learn.conditioning import Channel, fit_channel
from ...learn.lags import ages
from ...learn.outliers import tamed
from ...learn.terms import TermStream
from ...select.copies import copy_of_target
from ..errors import InputError
from ..files.tags import find_tag
from .plant import Plant
from .request import Choice

LEAST_RESULTS = 20
TEST_SHARE = 0.2
DEFAULT_DELAY = 60  # rows, but no more than a twelfth of the log
BLOCK = 20_000  # rows whose terms are held at once


@dataclass(frozen=True)
class History:
    """A plant's first `end` rows."""

    plant: Plant
    end: int

    @cached_property
    def age(self) -> Ints:
        return ages(self.plant.restarts[: self.end])

    @cached_property
    def target(self) -> Channel:
        values = self.plant.target[: self.end]
        values = values[~np.isnan(values)]
        return fit_channel(values, np.arange(len(values)), filtered=False)[0]

    @cached_property
    def scores(self) -> Floats:
        """The target's standard scores (end,), with NaN where it is unknown or unusable."""
        return self.target.scores(self.plant.target[: self.end])

    @cached_property
    def rows(self) -> Ints:
        """Those with a usable result. Rows without any reading go too, unless most are such."""
        rows = np.flatnonzero(~np.isnan(self.scores))
        read = ~np.isnan(
            np.fmax.reduce(self.plant.values[: self.end], axis=1, initial=np.nan)[rows]
        )
        return rows[read] if read.mean() > 0.5 else rows

    @cached_property
    def tame(self) -> Floats:
        """`scores`, with the lone extremes among `rows` drawn in."""
        scores = self.scores.copy()
        scores[self.rows] = tamed(scores[self.rows])
        return scores

    def channel(self, tag: int, filtered: bool | None = None) -> tuple[Channel, Floats]:
        return fit_channel(self.plant.values[: self.end, tag].copy(), self.age, filtered)

    def inputs(self, choice: Choice, rows: Ints) -> tuple[list[Channel], Floats]:
        """The channels, and the terms (len(rows), T) at rising rows, which may lie past the end."""
        tags = choice.tags
        channels = [self.channel(*pair)[0] for pair in zip(tags, choice.filtered, strict=True)]
        stream, parts = TermStream(channels, choice.terms), []
        for start in range(0, rows[-1] + 1, BLOCK):
            block = slice(start, start + BLOCK)
            values, _ = stream.feed(self.plant.values[block, tags], self.plant.restarts[block])
            parts.append(values[rows[(rows >= start) & (rows < block.stop)] - start])
        return channels, np.vstack(parts)


def thinned(rows: Ints, most: int) -> Ints:
    return rows[:: -(-len(rows) // most)]


def whole_history(plant: Plant) -> History:
    history, name = History(plant, len(plant.target)), plant.report["target"]
    known = int(np.count_nonzero(~np.isnan(plant.target)))
    if known < LEAST_RESULTS or (known := len(history.rows)) < LEAST_RESULTS:
        raise InputError(f"{name} has {known} usable values. Give at least {LEAST_RESULTS}.")
    if not np.ptp(history.scores[history.rows]):
        raise InputError(f"{name} never changes. Give a log in which it does.")
    return history


def build_part(whole: History) -> History:
    """All but the rows that hold the last fifth of the results. Every choice is made on it."""
    return replace(whole, end=int(whole.rows[round((1 - TEST_SHARE) * len(whole.rows))]))


def most_delay(history: History, wanted: int | None) -> int:
    return (
        min(DEFAULT_DELAY, history.end // 12) if wanted is None else min(wanted, history.end // 2)
    )


def named(lists: list[str], plant: Plant) -> list[int]:
    """The tags in options such as a,b. A tag's own name may hold a comma."""
    names = [n for text in lists for n in ([text] if text in plant.tags else text.split(","))]
    aside = {entry["tag"]: entry["reason"] for entry in plant.report.get("set_aside", [])}
    known = [*plant.tags, *aside, plant.report["target"]]
    return list(dict.fromkeys(find_tag(name.strip(), known) for name in names if name.strip()))


def open_tags(
    history: History, include: list[str], exclude: list[str]
) -> tuple[list[int], list[int], list[dict[str, str]]]:
    """The tags that may be inputs, those that must be, and all that were set aside, with why."""
    plant, forced, barred = (
        history.plant,
        named(include, history.plant),
        named(exclude, history.plant),
    )
    aside = list(plant.report.get("set_aside", []))
    target = {"tag": plant.report["target"], "reason": "it is the target"}
    reasons = dict(enumerate([*aside, target], len(plant.tags)))
    for tag, name in enumerate(plant.tags):
        values = plant.values[: history.end, tag]
        if tag in barred:
            reason: str | None = "--exclude names it"
        elif not np.fmax.reduce(values) > np.fmin.reduce(values):
            reason = "it does not vary before the test rows"
        else:
            reason = copy_of_target(values, history.scores, history.rows, most_delay(history, None))
        if reason:
            reasons[tag] = {"tag": name, "reason": reason}
            aside += [reasons[tag]] * (tag not in barred)
    for tag in set(forced) & set(reasons):
        raise InputError(
            "{tag} cannot be an input: {reason}. Drop it from --include.".format(**reasons[tag])
        )
    return [tag for tag in range(len(plant.tags)) if tag not in reasons], forced, aside
