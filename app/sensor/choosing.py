"""The default recipe's choice of tags, delays and filters.

Every tag enters one linear model with a bank of filters, and the weakest leave. Then the residual
is searched for what such a model misses. A candidate is a pair (tag, form), numbered tag by tag.
"""

from dataclasses import replace
from itertools import islice
from math import comb

import numpy as np
from scipy.special import eval_legendre

from ...learn.arrays import Floats, Ints
from ...learn.sensor.process import spread
from ...learn.sensor.relevance import Relevance, prune
from ...learn.sensor.ridge import fit_linear, linear
from ...learn.sensor.terms import Form, Term, all_forms, forms
from ...select.correlation import correlation
from ...select.information import equal_frequency_histogram, ranks
from ...select.ranking import RIVALS
from ...select.sensor.chance import chance
from ...select.sensor.leftovers import best_addition, best_product
from .history import History, most_delay, thinned
from .options import Choice, FitOptions

MOST_TAGS = 10  # The paper's tables end here too.
MOST_TERMS = 60  # The model's C export then fits in 64 KB.
MOST_ROWS = 5000  # More rows would cost time and hardly change the choice.
MOST_CANDIDATES = 17_000  # A whole BATCH then has room, at the default delays.
MOST_VALUES = 42_000_000  # The table of candidates takes at most 170 MB, if need be by fewer rows.
BATCH = 100  # The linear model's time grows with the cube of its tags, so they enter in batches.
PAIRED = 800  # Products are sought among so many candidates, those of the shortest delays.
ROWS_PER_LAG = 15  # A log must be this many times longer than a lag, to tell the lag from a drift.
ADDITIONS = 6  # At most so many delays and products are added, which bounds the time.
GAIN = 0.05  # An addition must explain this share of the residual's variance.
REFINING_GAIN = 0.01  # Another delay of a chosen tag costs less, and so needs less.
RISK, ADDING_RISK = 0.02, 0.002  # The chance test is made many times, so its levels are strict.
SETTLED = 0.2  # A term whose weight the data set this far cannot gain by being added again.
DEGREE = 3  # A cubic can bend twice, as a response that saturates does.
SURE = 3.0  # A spike's effect on the target must be so many standard errors, to count as real.
IDLE = 0.01  # A term is dropped if the data set less than this share of its weight.


class Search:
    """The choice among some of the plant's `tags`, of which so many were `searched` in all."""

    def __init__(
        self, history: History, tags: list[int], searched: int, request: FitOptions
    ) -> None:
        self.history, self.tags, self.searched = history, tags, searched
        self.forms, self.bank = offered_forms(history, request)
        rows = thinned(history.rows, MOST_ROWS)
        self.rows = rows[spread(len(rows), MOST_VALUES // (len(tags) * len(self.forms)))]
        sharp = [k for k, form in enumerate(self.forms) if not (form.lag or form.total)]
        self.sharp = sharp[: max(PAIRED // len(tags), 1)]  # These may be factors of a product.
        self.filtered: list[bool] = []
        table = np.empty((len(tags), len(self.forms), len(self.rows)), np.float32)
        for own, tag in zip(table, tags, strict=True):
            channel, scores = history.channel(tag)
            own[:] = all_forms(scores, self.forms, history.age, self.rows)
            self.filtered.append(channel.window > 1)
        self.series = table.reshape(-1, len(self.rows))
        self.series -= self.series.mean(axis=1, keepdims=True)
        self.series /= np.sqrt(np.vecdot(self.series, self.series)).clip(1e-4)[:, None]
        self.y = history.tame[self.rows]  # The products that are found are taken out of it.
        self.read = np.ones(len(self.rows), bool)  # The chosen tags were read in these rows.
        self.unread: list[int] = []
        self.added: list[int] = []
        self.products: list[Floats] = []
        self.paired: dict[int, float] = {}  # A factor of a product, and the product's deviation.

    def columns(self, numbers: list[int] | Ints) -> Floats:
        return np.asarray(self.series[numbers].T * np.sqrt(len(self.rows)), np.float64)

    def owners(self, numbers: list[int]) -> list[int]:
        return list(dict.fromkeys(number // len(self.forms) for number in numbers))

    def fit(self, tags: list[int], forced: list[int]) -> None:
        """Prune a linear model of these tags, each with its bank, curves and added terms."""
        width, found = len(self.forms), [*self.added, *self.paired]
        required = list(dict.fromkeys(forced + self.owners(found)))
        banks = np.add.outer(np.union1d(tags, [*tags, *required]) * width, np.arange(self.bank))
        numbers = np.unique([*banks.ravel(), *found])
        x = np.hstack([self.columns(numbers), *curves(self.columns(banks[:, 0]))])[self.read]
        kinds = np.append(numbers % width, np.repeat(width + np.arange(DEGREE), len(banks)))
        numbers = np.append(numbers, np.tile(banks[:, 0], DEGREE))  # These gave the curves.
        model = Relevance(x, self.y[self.read], numbers // width, kinds)
        self.chosen = prune(model, max(MOST_TAGS, len(forced)), required, self.searched)
        self.residual = np.zeros(len(self.rows))
        self.residual[self.read] = self.y[self.read] - linear(model.line, x)
        self.numbers, self.determined = numbers[model.columns], model.determined
        self.sizes = np.abs(model.weights) + [self.paired.get(k, 0) for k in self.numbers]

    def main(self, tag: int) -> int:
        """The tag's term of greatest effect."""
        own = self.numbers // len(self.forms) == tag
        return int(self.numbers[own][self.sizes[own].argmax()])

    def fit_to_readings(self, tags: list[int], forced: list[int]) -> None:
        """As `fit`, in the rows where the chosen were read. A tag that would leave too few goes."""
        self.fit(tags, forced)
        tags, read = [], self.history.read({})
        for tag in self.chosen:
            form = self.forms[self.main(tag) % len(self.forms)]
            reach = form.delay + form.lag
            fewer = read & self.history.read({self.tags[tag]: reach})
            if tag in forced or self.history.affords(fewer):
                tags, read = [*tags, tag], fewer
            else:
                self.unread.append(self.tags[tag])
        read, lost = read[self.rows], set(self.chosen) - set(tags)
        self.added = [k for k in self.added if k // len(self.forms) not in lost]
        self.paired = {k: v for k, v in self.paired.items() if k // len(self.forms) not in lost}
        if not tags:
            self.chosen = []
        elif lost or (read != self.read).any():
            self.read = read
            self.fit(tags, forced)

    def luck(self, x: Floats, y: Floats, factors: int, delays: int) -> float:
        """The chance that the best of so many tags and delays fits y (N,) as x (N, M) does."""
        tries = comb(self.searched + factors - 1, factors)
        return chance(x[self.read], y[self.read], tries, delays**factors)

    def add(self, forced: list[int]) -> bool:
        """Add the term or product that explains most of the residual, if it beats chance."""
        residual = self.residual
        given = self.columns(self.numbers[self.determined > SETTLED]) * self.read[:, None]
        single, novel, rest = best_addition(self.series, given, residual)
        few = np.add.outer(np.arange(len(self.tags)) * len(self.forms), self.sharp).ravel()
        first, second, product = best_product(self.series[few], residual)
        options = [
            ([single], novel, rest, len(self.forms)),
            (few[[first, second]].tolist(), product - product.mean(), residual, len(self.sharp)),
        ]
        gains = np.array([correlation(x[self.read], y[self.read]) ** 2 for _, x, y, _ in options])
        needed = [REFINING_GAIN if self.owners([single])[0] in self.chosen else GAIN, GAIN]
        for k in (k for k in np.argsort(-gains) if gains[k] > needed[k]):
            numbers, x, y, delays = options[k]
            required = {*forced, *self.owners([*self.added, *self.paired, *numbers])}
            luck = self.luck(x[:, None], y, len(numbers), delays)
            if len(required) > MOST_TAGS or luck > ADDING_RISK:
                continue
            if len(numbers) == 2:
                both = np.column_stack([x, self.columns(numbers).prod(axis=1)])  # Squashed or not.
                both -= both.mean(axis=0)
                part = both @ np.linalg.lstsq(both[self.read], y[self.read])[0]
                self.y, self.products = self.y - part, [*self.products, x]
                self.paired |= dict.fromkeys(numbers, float(part.std()))
                return True
            if single not in self.added:
                self.added.append(single)
                return True
        return False

    def informed(self) -> bool:
        """Whether a product, one tag or the best two together beat chance on the target itself.

        A residual would not do: that of a spurious fit holds the tags' own steps.
        """
        mains, width = [self.main(tag) for tag in self.chosen], len(self.forms)
        trials = [(x[:, None], 2, len(self.sharp)) for x in self.products]
        trials += [(self.columns([k]), 1, width) for k in mains]
        trials += [(self.columns(tag * width + np.arange(self.bank)), 1, 1) for tag in self.chosen]
        trials += [(np.hstack(curves(self.columns([tag * width]))), 1, 1) for tag in self.chosen]
        trials += [(self.columns(mains[:2]), 2, width)]
        y = self.history.tame[self.rows]
        return any(self.luck(x, y, *tries) < RISK for x, *tries in trials)

    def choice(self) -> Choice:
        """Each chosen tag with its main term, its present value and the terms that matter."""
        width = len(self.forms)
        direct = [*(tag * width for tag in self.chosen), *self.paired]
        order = np.argsort(-self.determined, kind="stable")[: np.sum(self.determined > IDLE)]
        numbers = [*map(self.main, self.chosen), *direct, *self.added, *self.numbers[order]]
        numbers = list(dict.fromkeys(numbers))[: max(MOST_TERMS, 2 * len(direct))]
        terms = [
            Term(self.chosen.index(k // width), delay, float(lag), total)
            for k in numbers
            for delay, lag, total in [self.forms[k % width]]
        ]
        tags = [self.tags[k] for k in self.chosen]
        filtered = [self.filtered[k] for k in self.chosen]
        return Choice(tags, filtered, terms, list(dict.fromkeys(map(numbers.index, direct))))


def curves(x: Floats) -> list[Floats]:
    """Legendre polynomials of each column's ranks: standard series (N, K) that no extreme sways."""
    u = 2 * ranks(x) - 1
    return [np.sqrt(2 * n + 1) * eval_legendre(n, u) for n in range(1, DEGREE + 1)]


def offered_forms(history: History, request: FitOptions) -> tuple[list[Form], int]:
    most_lag = history.end // ROWS_PER_LAG if request.max_delay is None else request.max_delay
    return forms(
        most_delay(history, request.max_delay), most_lag, bool(history.plant.reading.batch)
    )


def choose(history: History, tags: list[int], forced: list[int], request: FitOptions) -> Choice:
    """Batch by batch, the best so far compete with the next tags."""
    size = min(BATCH, MOST_CANDIDATES // len(offered_forms(history, request)[0]))
    choice, informed, unread = Choice([], [], []), False, []
    for start in range(0, len(tags), size):
        pool = list(dict.fromkeys(forced + choice.tags + tags[start : start + size]))
        search = Search(history, pool, len(tags), request)
        choice, informed = _choose_among(search, forced, request)
        unread += search.unread
        del search  # Its table is large, and the next batch makes another.
    if not informed and set(choice.tags) != set(forced):
        choice = choose(history, forced, forced, request)  # Only the user's own tags stay.
    unread = [tag for tag in dict.fromkeys(unread) if tag not in choice.tags]
    return _confirm_filters(history, replace(choice, informed=informed, unread=unread))


def _choose_among(search: Search, forced: list[int], request: FitOptions) -> tuple[Choice, bool]:
    forced, tags = list(range(len(forced))), list(range(len(search.tags)))
    if rival := RIVALS.get(request.selector):  # It ranks the tags, each in its best form.
        scores = np.abs(search.series @ search.y.astype(np.float32)).reshape(len(tags), -1)
        best = np.array(tags) * len(search.forms) + scores.argmax(axis=1)
        offers = rival(search.columns(best), search.y, equal_frequency_histogram)
        tags = list(islice(offers, MOST_TAGS)) or tags
    search.fit_to_readings(tags, forced)
    for _ in range(ADDITIONS):
        if not search.chosen or not search.add(forced):
            break
        search.fit_to_readings(search.chosen, forced)
    return (search.choice(), search.informed()) if search.chosen else (Choice([], [], []), False)


def _confirm_filters(history: History, choice: Choice) -> Choice:
    """Take off a filter where a linear model does better with the tag's spikes: they are real."""
    if not any(choice.filtered):
        return choice
    rows = thinned(history.rows, MOST_ROWS)
    x = history.inputs(choice, rows)[1]
    spikes = history.inputs(replace(choice, filtered=[False] * len(choice.tags)), rows)[1] - x
    line, owners = fit_linear(x, history.tame[rows]), np.array([t.channel for t in choice.terms])
    errors = history.scores[rows] - linear(line, x)
    parts = (spikes @ (line[:-1] * (owners == k)) for k in range(len(choice.tags)))
    most = (1 - SURE**2 / len(rows)) * np.var(errors)
    real = [bool(np.var(errors - part) < most) for part in parts]
    return replace(
        choice, filtered=[on and not r for on, r in zip(choice.filtered, real, strict=True)]
    )
