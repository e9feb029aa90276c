"""The rows of a plant that a soft sensor may learn from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...learn.arrays import Bools, Floats, Ints
from ...learn.sensor.conditioning import Channel, fit_channel
from ...learn.sensor.gate import ABSURD, usable_range, usual_distance, wrong_results
from ...learn.sensor.lags import ages, held, outages
from ...learn.sensor.memory import Past
from ...learn.sensor.outliers import tamed
from ...learn.sensor.terms import TermStream
from ..files.plant.plant import Plant
from ..runtime.errors import InputError
from .options import Choice

LEAST_RESULTS, LEAST_TESTED = 20, 4  # This leaves 16 results to learn from.
LEAST_READ = 0.25  # No tag is worth outages that leave a smaller share of the results.
TEST_SHARE = 0.2  # The newest results make the test, since a sensor must predict the future.
DEFAULT_DELAY = 60  # At one row a minute, the search for delays then reaches back an hour.
BLOCK = 2000  # The terms of only this many rows are held at once, which bounds the memory.
GATE_ROWS = 20_000  # So many results show what is usual for a tag.


@dataclass(frozen=True)
class History:
    """A plant's first `end` rows."""

    plant: Plant
    end: int

    @cached_property
    def age(self) -> Ints:
        return ages(self.plant.restarts[: self.end])

    @cached_property
    def results(self) -> Floats:
        """The target (end,), less the values that cannot be real."""
        y = self.plant.target[: self.end].copy()
        rows = np.flatnonzero(~np.isnan(y))
        y[rows[wrong_results(y[rows])]] = np.nan
        return y

    @cached_property
    def target(self) -> Channel:
        """Its gate is wide: in service, the bias update tells a wrong result from a jump."""
        y = self.results[~np.isnan(self.results)]
        centre, usual = usual_distance(y)
        return fit_channel(y, centre, ABSURD * usual, np.arange(len(y)), filtered=False)[0]

    @cached_property
    def scores(self) -> Floats:
        """The results' standard scores (end,), with NaN where there is none."""
        return self.target.scores(self.results)

    @cached_property
    def rows(self) -> Ints:
        """The rows with a result. Those with no reading are dropped, unless they are common."""
        rows = np.flatnonzero(~np.isnan(self.scores))
        greatest = np.fmax.reduce(self.plant.values[: self.end], axis=1, initial=np.nan)
        read = ~np.isnan(greatest[rows])
        return rows[read] if read.mean() > 0.85 else rows

    @cached_property
    def tame(self) -> Floats:
        """`scores`, with the isolated outliers among `rows` clipped."""
        scores = self.scores.copy()
        scores[self.rows] = tamed(scores[self.rows])
        return scores

    def read(self, reaches: dict[int, int]) -> Bools:
        """The plant's rows in which no tag of `reaches` has had an outage for so many rows."""
        read = np.ones(len(self.plant.target), bool)
        for tag, reach in reaches.items():
            out = outages(~np.isnan(self.plant.values[:, tag]))
            read &= (ages(out) > reach) | ~np.logical_or.accumulate(out)
        return read

    def affords(self, read: Bools) -> bool:
        """Whether the rows that were `read` hold enough results, before the end and after it."""
        given = np.flatnonzero(~np.isnan(self.plant.target))
        before, after = read[self.rows], read[given[given >= self.end]]
        return enough(before, LEAST_RESULTS - LEAST_TESTED) and enough(after, LEAST_TESTED)

    def channel(self, tag: int, filtered: bool | None = None) -> tuple[Channel, Floats]:
        """A tag's channel and clean scores. Its gate is fitted to the rows that have results."""
        readings, rows = self.plant.values[: self.end, tag].copy(), thinned(self.rows, GATE_ROWS)
        seen = held(readings, np.nan)[rows]
        x, y = seen[~np.isnan(seen)], self.scores[rows][~np.isnan(seen)]
        if len(np.unique(x)) < 2:
            x = readings[~np.isnan(readings)]
            y = np.zeros(len(x))
        return fit_channel(readings, *usable_range(x, y), self.age, filtered)

    def inputs(self, choice: Choice, rows: Ints) -> tuple[list[Channel], Floats]:
        """The channels, and the terms (len(rows), T) at rising rows, which may lie past the end."""
        tags = choice.tags
        channels = [self.channel(*pair)[0] for pair in zip(tags, choice.filtered, strict=True)]
        stream, past, parts = TermStream(channels, choice.terms), Past(), []
        for start in range(0, rows[-1] + 1, BLOCK):
            block = slice(start, start + BLOCK)
            values, _ = stream.feed(
                past, self.plant.values[block, tags], self.plant.restarts[block]
            )
            parts.append(values[rows[(rows >= start) & (rows < block.stop)] - start])
        return channels, np.vstack(parts)


def enough(read: Bools, least: int) -> bool:
    """Whether enough of some results (M,) were `read`."""
    return bool(read.sum() >= max(least, LEAST_READ * len(read)))


def thinned(rows: Ints, most: int) -> Ints:
    return rows[:: -(-len(rows) // most)]


def while_read(plant: Plant, required: list[int]) -> Plant:
    """The plant without the results from outages of all its tags, or of a `required` one.

    If the log ends in such an outage, it is cut short there.
    """
    known = ~np.isnan(plant.values)
    out = np.any([outages(k) for k in (known.any(axis=1), *known.T[required])], axis=0)
    if out.all():
        return plant
    rows, target = slice(np.flatnonzero(~out)[-1] + 1), np.where(out, np.nan, plant.target)
    return replace(
        plant, values=plant.values[rows], target=target[rows], restarts=plant.restarts[rows]
    )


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
    given = np.flatnonzero(~np.isnan(whole.plant.target))  # No value can then move the cut.
    end = given[round((1 - TEST_SHARE) * len(given))]
    starts = np.flatnonzero(whole.plant.restarts)[1:]
    if whole.plant.reading.batch and len(starts):  # Whole batches are held out.
        end = starts[np.abs(starts - end).argmin()]
    earliest, latest = whole.rows[LEAST_RESULTS - LEAST_TESTED], whole.rows[-LEAST_TESTED]
    return replace(whole, end=int(end.clip(earliest, latest)))


def most_delay(history: History, wanted: int | None) -> int:
    return (
        min(DEFAULT_DELAY, history.end // 12) if wanted is None else min(wanted, history.end // 2)
    )
