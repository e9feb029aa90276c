"""The default recipe's choice of tags, delays and filters."""

from dataclasses import replace
from functools import partial

import numpy as np

from ...learn.arrays import Floats, Ints
from ...learn.scaling import fit_scaler
from ...learn.sensor.committee import network_error
from ...learn.sensor.ridge import fit_curved, folds
from ...learn.sensor.terms import Term, all_forms, first_terms, forms
from ...select.information import equal_frequency_histogram
from ...select.ranking import RIVALS
from ...select.sensor.forward import GAIN, MOST_TAGS, runner_up, select_forward
from ...select.sensor.proposals import Candidates
from .history import History, most_delay, thinned
from .options import Choice, FitOptions

MOST_ROWS, MOST_CANDIDATES = 5000, 15_000  # The table of candidates then takes at most 300 MB.
LEAST_TAGS = 12  # The screen of many tags keeps a few more than the search can choose.
ROWS_PER_LAG = 15  # A log must be this many times longer than a lag, to tell the lag from a drift.
CLEAR_GAIN = 0.95  # A redundant second tag must cut the validation error to this share.


def choose(history: History, tags: list[int], forced: list[int], request: FitOptions) -> Choice:
    rows = thinned(history.rows, MOST_ROWS)
    y = history.tame[rows]
    most_lag = history.end // ROWS_PER_LAG if request.max_delay is None else request.max_delay
    pairs, bank, slow = forms(most_delay(history, request.max_delay), most_lag)
    filtered = {}

    def candidates(some: list[int]) -> Candidates:
        series = np.empty((len(some), len(pairs), len(rows)), np.float32)
        for table, tag in zip(series, some, strict=True):
            channel, scores = history.channel(tag)
            table[:] = all_forms(scores, pairs, history.age, rows)
            filtered[tag] = channel.window > 1
        return Candidates(series, bank, slow, np.array([delay + 3 * lag for delay, lag in pairs]))

    searched, room = len(tags), max(MOST_CANDIDATES // len(pairs), LEAST_TAGS)
    if searched > room:  # Screening one batch at a time keeps the memory bounded.
        batches = (tags[k : k + room] for k in range(0, searched, room))
        relevance = np.concatenate([candidates(batch).relevance(y) for batch in batches])
        tags = sorted({*forced, *(tags[k] for k in np.argsort(-relevance)[:room])})
    if not tags:
        return Choice([], [], [])

    learner = partial(fit_curved, y=y, held_out=folds(len(y)))
    selector = RIVALS.get(request.selector)
    rival = (lambda x: selector(x, y, equal_frequency_histogram)) if selector else None
    offered = candidates(tags)
    numbers = select_forward(offered, learner, searched, list(map(tags.index, forced)), rival)
    if not rival and not forced:
        numbers = _with_second_opinion(offered, numbers, y, searched, request.seed)
    picks = [(tags[k // len(pairs)], *pairs[k % len(pairs)]) for k in numbers]
    chosen = list(dict.fromkeys(tag for tag, _, _ in picks))
    terms = [Term(chosen.index(tag), delay, float(lag)) for tag, delay, lag in picks]
    choice = Choice(chosen, [filtered[tag] for tag in chosen], terms, forced=len(forced))
    return _confirm_filters(history, choice, rows)


def _with_second_opinion(
    candidates: Candidates, numbers: list[int], y: Floats, searched: int, seed: int
) -> list[int]:
    """Put the second most informative tag second, if a network clearly gains by it.

    It is mostly redundant, but two readings of one thing can each be the finer in its own range.
    The ridge regression of the search is not flexible enough to see that.
    """
    second = runner_up(candidates, y, numbers[0], searched) if numbers else None
    tags = candidates.tags
    if second is None or tags[second] in tags[numbers] or len(set(tags[numbers])) >= MOST_TAGS:
        return numbers
    alone, both = (
        network_error(candidates.columns(some), y, seed)
        for some in (numbers[:1], [numbers[0], second])
    )
    return [numbers[0], second, *numbers[1:]] if both < CLEAR_GAIN * alone else numbers


def _confirm_filters(history: History, choice: Choice, rows: Ints) -> Choice:
    """Take off a filter where the target shows that the tag's spikes are real."""
    if not any(choice.filtered):
        return choice

    def values(filters: list[bool]) -> Floats:
        _, x = history.inputs(replace(choice, filtered=filters), rows)
        return fit_scaler(x).apply(x)

    def error(x: Floats) -> float:
        return fit_curved(x, first_terms(choice.terms), history.tame[rows], folds(len(rows)))[0]

    x, raw = values(choice.filtered), values([False] * len(choice.tags))
    owners, goal = np.array([term.channel for term in choice.terms]), (1 - GAIN) * error(x)
    kept = [
        on and error(np.where(owners == k, raw, x)) > goal for k, on in enumerate(choice.filtered)
    ]
    return replace(choice, filtered=kept)
