"""The probe paper's experiments, run on the example tee with its recipe and with our default."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...fem.arrays import Floats
from ...select.scores import Scores, Subset
from ...select.search import sbfs, sbs
from ..probe.description import Probe
from ..probe.estimation import CASE_ORDER, Estimator, Z
from ..probe.example import example_probe
from ..probe.networks import DEFAULT, PAPER, train_networks
from ..probe.selection import judged
from ..probe.simulation import draw_cases
from ..probe.study import Study, default_study, paper_study
from ..probe.table import table_solver
from ..probe.training import CASES, measured_parts, train
from ..runtime.workers import Workers

SIX = 6
TESTS, QUICK_TESTS, QUICK_CASES = 3000, 400, 2500


@dataclass(frozen=True)
class Curve:
    """For each size, the best subset and the criterion on the search's cases and on fresh ones."""

    subsets: dict[int, Subset]
    search: dict[int, float]
    fresh: dict[int, float]


@dataclass(frozen=True)
class Runs:
    """Unseen `cases` (N, 4 + L) with their `estimates`: "paper", "default", and "six" (SBS's).

    `six_errors` are the depth errors, m, with the six of "SBS", "SBFS" and the "default".
    """

    probe: Probe
    cases: Floats
    estimates: dict[str, Floats]
    curves: dict[str, Curve]
    six_errors: dict[str, float]


def run_experiments(seed: int, quick: bool, workers: Workers) -> Runs:
    probe, rng = example_probe("tee"), np.random.default_rng([seed, 2])
    count, tests = (QUICK_CASES, QUICK_TESTS) if quick else (CASES, TESTS)
    solver = table_solver(probe, workers)
    cases = draw_cases(probe, tests, rng)
    resistances = solver.resistances(cases)
    frames, estimates = probe.measure(resistances, rng), {}
    # The default estimator is the posterior, so one small network is enough beside it.
    for name, recipe in ("paper", PAPER), ("default", replace(DEFAULT, sizes=(8,), keep=1)):
        model, _ = train(probe, recipe, seed, workers, count, solver)
        values = Estimator(model).spread_over(frames, workers).values
        estimates[name] = np.hstack([values[:, CASE_ORDER], values[:, Z:]])

    wrapper = paper_study(probe, 1, seed, workers, solver)
    ours = default_study(probe, False, seed, workers, min(tests, 600), solver)
    curves = _search(probe, wrapper, ["SBS", "SBFS"], workers)
    curves["default"] = _search(probe, ours, ["SBS" if quick else "SBFS"], workers).popitem()[1]
    workers.doing("trying six electrodes")
    errors = {
        name: study.trial(study.design(curves[name].subsets[SIX]))
        for name, study in (("SBS", wrapper), ("SBFS", wrapper), ("default", ours))
    }

    design = wrapper.design(curves["SBS"].subsets[SIX])
    six, lessons = design.probe(probe), draw_cases(probe, count, rng)
    solved = design.restrict(solver.resistances(lessons))
    training, validation, _ = measured_parts(six, PAPER, lessons[:, :4], solved, rng)
    networks = train_networks(six, PAPER, training, validation, seed, workers)
    estimates["six"] = networks.predict(six.measure(design.restrict(resistances), rng), 0)
    return Runs(probe, cases, estimates, curves, errors)


def _search(probe: Probe, study: Study, names: list[str], workers: Workers) -> dict[str, Curve]:
    workers.doing("searching")
    guide, fresh = (
        Scores(partial(judged, study.design, judge, False), workers.doing(None), workers.jobs)
        for judge in (study.guide, study.fresh)
    )
    curves = {}
    for name in names:
        best = dict(sorted({"SBS": sbs, "SBFS": sbfs}[name](len(probe.numbers), guide).items()))
        fresh.best(best.values())
        curves[name] = Curve(best, *({k: E(s) for k, s in best.items()} for E in (guide, fresh)))
    return curves
