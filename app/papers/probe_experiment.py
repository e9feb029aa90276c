"""The probe paper's experiments, run on the example tee with its recipe and with our default."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ...fem.profile import named
from ...learn.arrays import Named
from ...select.scores import Scores, Subset
from ...select.search import sbfs, sbs
from ..probe import training
from ..probe.description import Probe
from ..probe.estimation import Estimator
from ..probe.example import example_probe
from ..probe.networks import Plan
from ..probe.selection import Study, StudyOptions, judged
from ..probe.study import TRIAL_CASES, default_study
from ..probe.tabulation import table_solver
from ..runtime.workers import Workers
from . import probe as paper

SIX = 6  # §5.4 settles on this many electrodes.
TESTS = 3000  # §5.2 tests on this many cases.
QUICK_TESTS, QUICK_CASES = 400, 2500  # With these, a quick run ends within two minutes.
# Random prunings show what the ratio of fresh to guiding error is without a search. If a search
# adds nothing, its own ratio exceeds all of theirs one time in ten, or in five on a quick run.
BLIND_RUNS, QUICK_BLIND_RUNS = 9, 4


@dataclass(frozen=True)
class Curve:
    """For each size, the best subset and the criterion on the search's cases and on fresh ones."""

    subsets: dict[int, Subset]
    search: dict[int, float]
    fresh: dict[int, float]

    @property
    def optimism(self) -> float:
        """The error on fresh cases over that on the search's cases, as a mean over the sizes."""
        return float(np.mean([self.fresh[size] / self.search[size] for size in self.fresh]))


@dataclass(frozen=True)
class Runs:
    """The `truth` of unseen cases, and `estimates` by "paper", "default", and "six" (SBS's).

    curves      of "SBS", "SBFS" and the "default"
    blind       the paper's criterion along random prunings, which no search has chosen
    six_errors  the depth error, m, with the six electrodes of each curve, and then with all
    """

    probe: Probe
    truth: Named
    estimates: dict[str, Named]
    curves: dict[str, Curve]
    blind: list[Curve]
    six_errors: dict[str, tuple[float, float]]


def run_experiments(seed: int, quick: bool, workers: Workers) -> Runs:
    probe, rng = example_probe("tee"), np.random.default_rng([seed, 2])
    count, tests = (QUICK_CASES, QUICK_TESTS) if quick else (paper.CASES, TESTS)
    solver, electrodes = table_solver(probe, workers), len(probe.numbers)
    cases, resistances = paper.simulate(probe, solver, tests, rng)
    frames = probe.instrument.measure(resistances, rng)
    models = {
        "paper": paper.train(probe, seed, workers, count, solver)[0],
        # The default estimator is the posterior, so one small network is enough beside it.
        "default": training.train(probe, seed, workers, count, solver, Plan((8,), 1, 60))[0],
    }
    estimates = {k: Estimator(m)(frames, workers).values for k, m in models.items()}

    wrapper = paper.study(probe, StudyOptions(seed), workers, solver)
    ours = default_study(probe, StudyOptions(seed), workers, solver, min(tests, TRIAL_CASES))
    studies = {"SBS": wrapper, "SBFS": wrapper, "default": ours}
    published, own = _scores(wrapper, workers), _scores(ours, workers)
    curves = {
        search.__name__.upper(): _curve(search(electrodes, published[0]), *published)
        for search in paper.SEARCHES
    }
    curves["default"] = _curve((sbs if quick else sbfs)(electrodes, own[0]), *own)
    blind = []
    for _ in range(QUICK_BLIND_RUNS if quick else BLIND_RUNS):
        order = rng.permutation(electrodes).tolist()
        blind.append(_curve({k: tuple(sorted(order[:k])) for k in curves["SBS"].fresh}, *published))
    workers.doing("trying six electrodes")
    whole = [study.trial(study.design(tuple(range(electrodes)))) for study in (wrapper, ours)]
    errors = {
        name: (study.trial(study.design(curves[name].subsets[SIX])), whole[study is ours])
        for name, study in studies.items()
    }

    design = wrapper.design(curves["SBS"].subsets[SIX])
    six, lessons = design.probe(probe), paper.simulate(probe, solver, count, rng)
    seen = paper.divide(paper.measure(six, *design.restrict_cases(*lessons), rng))
    head = paper.train_profile(seen[0], seen[1], seed, workers)
    estimates["six"] = named(
        head.predict(six.instrument.measure(design.restrict(resistances), rng))
    )
    truth = dict(zip(probe.case_names, cases.T, strict=True))
    return Runs(probe, truth, estimates, curves, blind, errors)


def _scores(study: Study, workers: Workers) -> list[Scores]:
    """The guiding criterion and the fresh one."""
    spread = workers.doing("searching").doing(None).map
    judges = study.guide, study.fresh
    return [Scores(partial(judged, study.design, judge, False), spread) for judge in judges]


def _curve(subsets: dict[int, Subset], guide: Scores, fresh: Scores) -> Curve:
    subsets = dict(sorted(subsets.items()))
    for scores in guide, fresh:
        scores.best(subsets.values())  # This scores them all at once, on the workers.
    return Curve(subsets, *({k: E(s) for k, s in subsets.items()} for E in (guide, fresh)))
