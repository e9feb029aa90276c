"""The default selector: each proposed input must pass the chance test and help a learner."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ..arrays import Bools, Floats
from .chance import chance
from .proposals import Candidates

MOST_TAGS = 10  # The paper's tables end here too.
FIRST_RISK, LATER_RISK = 0.015, 0.004  # The chance test is made often, so its levels are strict.
GAIN = 0.02  # A smaller relative fall in the validation error is taken for noise.
SEARCH_GAIN = 0.1  # The best of many delays is partly lucky, so it must gain this much instead.
TOLERANCE = 0.1  # Tags that pass the chance test stay unless they raise the error by this share.
PATIENCE = 3  # The error is noisy, so the search ends only after this many steps with no gain.
EXTRA_TERMS = 8  # At most this many further delays are added, which bounds the model's size.

# A learner takes standard inputs (N, I) and a list of those that may act nonlinearly. It returns
# its validation error and its residuals (N,).
Learner = Callable[[Floats, list[int]], tuple[float, Floats]]


@dataclass(frozen=True)
class ScoredInputs:
    """Candidates, with the learner's validation error and residuals on them."""

    chosen: list[int]
    error: float
    residual: Floats


def bends(x: Floats) -> Floats:
    """Nonlinear basis functions (N, 4 I): the first four powers of tanh(x / 2), for x (N, I)."""
    u = np.tanh(x / 2)
    return np.hstack([u, u * u, u * u * u, (u * u) ** 2])


class Search:
    """Forward selection. `searched` counts all tags tried, with those that were screened out."""

    def __init__(self, candidates: Candidates, learner: Learner, searched: int) -> None:
        self.candidates, self.learner, self.searched = candidates, learner, searched
        self.now = self.judge([])

    def firsts(self, numbers: list[int]) -> list[int]:
        """The place of each tag's first term, which is the one that may act nonlinearly."""
        return sorted(np.unique(self.candidates.tags[numbers], return_index=True)[1].tolist())

    def judge(self, numbers: list[int]) -> ScoredInputs:
        numbers = list(dict.fromkeys(numbers))
        error, residual = self.learner(self.candidates.columns(numbers), self.firsts(numbers))
        return ScoredInputs(numbers, error, residual)

    def span(self, numbers: list[int]) -> Floats:
        x = self.candidates.columns(numbers)
        return np.hstack([x, bends(x[:, self.firsts(numbers)])])

    def accept(self, trial: ScoredInputs) -> None:
        self.candidates.choose(self.span([k for k in trial.chosen if k not in self.now.chosen]))
        self.now = trial

    @property
    def known(self) -> Bools:
        """Which candidates come from a chosen tag."""
        return np.isin(self.candidates.tags, self.candidates.tags[self.now.chosen])

    def is_real(self, x: Floats, tags: int, delays: int) -> bool:
        """Whether x (N, M), the best of so many tags and delays, beats chance on the residual."""
        rest = self.candidates.unexplained((x - x.mean(axis=0)).T).T
        risk = LATER_RISK if self.now.chosen else FIRST_RISK
        return chance(rest, self.now.residual, tags, delays) < risk

    def with_and_without_bank(self, numbers: Iterable[list[int]]) -> Iterator[list[int]]:
        candidates = self.candidates
        for single in numbers:
            if self.is_real(candidates.columns(single), self.searched, candidates.forms):
                yield single
                yield single + candidates.banks[candidates.tags[single[0]]].tolist()

    def linear_options(self) -> Iterator[list[int]]:
        candidates, residual, new = self.candidates, self.now.residual, ~self.known
        yield from self.with_and_without_bank(candidates.linear(residual, new))
        for bank in candidates.by_bank(residual, new):
            if self.is_real(candidates.columns(bank), self.searched, 1):
                yield bank

    def hidden_options(self) -> Iterator[list[int]]:
        """Tags that no correlation shows: they act through a curve, or only in a pair."""
        candidates, now, new = self.candidates, self.now, ~self.known
        delays = len(candidates.few) // len(candidates.banks) + 1
        for single in candidates.curved(now.residual, new):
            if self.is_real(bends(candidates.columns(single)), self.searched, delays):
                yield single
        mains = [now.chosen[k] for k in self.firsts(now.chosen)]
        for pair in candidates.pairs(now.residual, new, mains):
            x = candidates.columns(pair)
            if 0 < new[pair].sum() <= MOST_TAGS - len(mains) and any(
                self.is_real(test, self.searched**2, delays**2)
                for test in (x, np.tanh(x).prod(axis=1, keepdims=True))
            ):
                yield pair

    def grow(self, *rounds: Callable[[], Iterable[list[int]]]) -> None:
        """Add the best tag of each step. A later round is tried if the earlier ones gain nothing.

        The validation error is noisy, so a few tags that gain nothing do not end the search, and
        it falls back to the longest list whose error is near the least.
        """
        path, waited = [self.now], 0
        while len(self.firsts(self.now.chosen)) < MOST_TAGS and waited < PATIENCE:
            trials, goal = list[ScoredInputs](), min(step.error for step in path) * (1 - GAIN)
            for options in rounds[: 1 if waited else None]:
                trials += [self.judge(self.now.chosen + option) for option in options()]
                if any(trial.error < goal for trial in trials):
                    break
            if not trials:
                break
            self.accept(min(trials, key=lambda trial: trial.error))
            path.append(self.now)
            waited = 0 if self.now.error < goal else waited + 1
        least = min(step.error for step in path)
        self.now = [step for step in path if step.error <= least * (1 + TOLERANCE)][-1]

    def settle_delays(self) -> None:
        """Give each tag its filter bank, best term first, unless other terms are clearly better."""
        candidates, tags = self.candidates, self.candidates.tags
        for tag in dict.fromkeys(tags[self.now.chosen]):
            chosen, bank = self.now.chosen, candidates.banks[tag].tolist()
            own, others = ([k for k in chosen if (tags[k] == tag) == s] for s in (True, False))
            given, place = (self.span(others), self.judge(others).residual), chosen.index(own[0])
            best, main = (candidates.best_of(some, *given) for some in (tags == tag, own + bank))
            options = [  # Each pair is a list of terms for the tag, and the gain it must show.
                ([main, *own, *bank], 0),
                ([*own, *bank], GAIN),
                ([best, *own, *bank], SEARCH_GAIN),
                ([best], SEARCH_GAIN),
                (own[:1], GAIN),
            ]
            trials = [
                (self.judge(others[:place] + terms + others[place:]), gain)
                for terms, gain in options
            ]
            self.now, _ = min(trials, key=lambda pair: pair[0].error * (1 + pair[1]))

    def add_terms(self) -> None:
        """Add further delays of the chosen tags, while each lowers the validation error."""
        self.candidates.forget()
        self.candidates.choose(self.span(self.now.chosen))
        for _ in range(EXTRA_TERMS):
            options = self.candidates.linear(self.now.residual, self.known)
            trials = [self.judge(self.now.chosen + option) for option in options]
            best = min(trials, key=lambda trial: trial.error, default=self.now)
            if best.error >= self.now.error * (1 - GAIN):
                return
            self.accept(best)


def runner_up(candidates: Candidates, target: Floats, first: int, searched: int) -> int | None:
    """The most informative other tag, in the form of the `first` candidate, if it beats chance."""
    candidates.forget()
    for best in candidates.linear(target, candidates.tags != candidates.tags[first])[:1]:
        if chance(candidates.columns(best), target, searched, candidates.forms) < LATER_RISK:
            return int(candidates.banks[candidates.tags[best[0]], 0] + first % candidates.forms)
    return None


def select_forward(
    candidates: Candidates,
    learner: Learner,
    searched: int,
    forced: list[int],
    rival: Callable[[Floats], Iterator[int]] | None = None,
) -> list[int]:
    """The numbers of the chosen candidates, in order. The `forced` tags come first.

    A `rival` takes the place of the proposals: it orders the tags by their best forms (N, K).
    """
    search, none = Search(candidates, learner, searched), candidates.columns([])
    target = search.now.residual
    for tag in forced:
        given = search.span(search.now.chosen)
        best = candidates.best_of(candidates.tags == tag, given, search.now.residual)
        search.accept(search.judge([*search.now.chosen, best, *candidates.banks[tag].tolist()]))
    if rival:
        tags = range(len(candidates.banks))
        forms = [candidates.best_of(candidates.tags == tag, none, target) for tag in tags]
        offers = ([forms[tag]] for tag in rival(candidates.columns(forms)) if tag not in forced)
        options = search.with_and_without_bank(offers)
        search.grow(lambda: list(islice(options, 2)))
    else:
        search.grow(search.linear_options, search.hidden_options)
    search.settle_delays()
    search.add_terms()
    return search.now.chosen
