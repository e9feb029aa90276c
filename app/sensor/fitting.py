"""From a plant's log to a model: choose and learn on the first rows, test, and refit on all."""

from dataclasses import replace

import numpy as np

from ...learn.sensor.average import trust
from ...learn.sensor.terms import Term
from ..files.plant.plant import Plant
from ..runtime.errors import InputError
from .choosing import choose
from .eligible import grade_tags, named, open_tags
from .finishing import SensorFit, finished
from .history import LEAST_RESULTS, History, build_part, enough, while_read, whole_history
from .learning import Training
from .options import Choice, FitOptions
from .verdict import CLEARLY, Test, Trial

UNREAD = "its outages would leave too few results"


def fit(plant: Plant, request: FitOptions) -> SensorFit:
    """The default recipe."""
    required = [tag for tag in named(request.include, plant) if tag < len(plant.tags)]
    for _ in range(2):
        whole = whole_history(while_read(plant, required))
        build = build_part(whole)
        tags, forced, aside = open_tags(build, request.include, request.exclude)
        choice = choose(build, tags, forced, request)
        # If a tag was lost only since its outage covers the test, the test moves to earlier rows.
        missed = dict.fromkeys(choice.unread[:1], 0)
        if not missed or not enough(whole.read(choice.reaches | missed)[whole.rows], LEAST_RESULTS):
            break
        required += missed
    aside += [{"tag": plant.tags[tag], "reason": UNREAD} for tag in choice.unread]
    read = whole.read(choice.reaches)
    if forced and not build.affords(read):
        raise InputError("the tags of --include are read with too few results. Name fewer.")
    first, trial = Training(build, choice, request), Trial(whole, build, choice.tags, tags, read)
    test, trusts = _safeguarded(first, trial, [] if request.learner else ["linear", "mean"])
    if trusts.get("mean") == 0 and not forced:
        choice, trusts = Choice([], [], [], informed=choice.informed), {}
    choice = _with_new_grades(choice, whole, build)
    final = Training(whole, choice, request).learned(trusts)
    result = finished(
        whole, request, choice, final, test, tags, aside, whole.rows[read[whole.rows]]
    )
    known = np.count_nonzero(~np.isnan(plant.target))
    if unread := int(known - np.count_nonzero(read & ~np.isnan(whole.plant.target))):
        result.summary.update(rows=len(plant.target), results_during_outages=unread)
    return result


def _with_new_grades(choice: Choice, whole: History, build: History) -> Choice:
    """If a column's grades matter, so may one that was first made after the search's rows."""
    plant = whole.plant
    for own in grade_tags(plant):
        for tag in own if set(own) & set(choice.tags) else ():
            if not (plant.values[: build.end, tag] == 1).any():
                terms = [*choice.terms, Term(len(choice.tags), 0, 0.0)]
                tags, filtered = [*choice.tags, tag], [*choice.filtered, False]
                choice = replace(choice, tags=tags, filtered=filtered, terms=terms)
    return choice


def _safeguarded(first: Training, trial: Trial, names: list[str]) -> tuple[Test, dict[str, float]]:
    """The test of the average, once it has given way as far as needed to each baseline in turn.

    A sensor that has only drifted stays, since lab results then make it clearly the better. So does
    one that nearly ties in a test that is mostly beyond its training: the refit learns those rows.
    """
    test, trusts = trial.run(first.learned({}).sensor), dict[str, float]()
    for name in names if first.terms else []:
        baseline = trial.run(first.learned({name: 0}).sensor)
        share = trust(test.errors("sensor"), baseline.errors("sensor"))
        drifted = test.rmse("corrected") <= CLEARLY * baseline.rmse("corrected")
        tied = test.outside > 0.5 and CLEARLY * test.rmse("sensor") < baseline.rmse("sensor")
        if share < 1 and not drifted and not tied:
            trusts[name] = share
            test = trial.run(first.learned(trusts).sensor)
    return test, trusts
