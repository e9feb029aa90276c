"""Conformance stages: selection."""

import numpy as np

from bedlevel.select import correlation, information, lasso, mallows, ranking, search
from bedlevel.select.information import equal_frequency_histogram, equal_width_histogram
from bedlevel.select.scores import Scores
from bedlevel.select.sensor import chance

from .marking import same, stage, with_ones


@stage(relative=0, absolute=0)
def searches(groups, errors):
    """errors[m] is E of the subset whose group j is in it if bit j of m is set. A trace lists
    the winner of each round of prunings or additions, whether or not the search then takes it.
    Each result is the best subset of each size, from all groups down to two."""

    def run(method, **options):
        trace = []

        class Traced(Scores):
            def best(self, subsets):
                winner = super().best(subsets := list(subsets))
                trace.extend([winner] * (len(subsets) > 1))
                return winner

        best = method(groups, Traced(lambda subset: errors[sum(2**j for j in subset)]), **options)
        return trace, [best[size] for size in range(groups, 1, -1)]

    runs = {
        "sbs": run(search.sbs),
        "sbfs": run(search.sbfs),
        "sbfs_without_somol": run(search.sbfs, somol=False),
    }
    results = {name: best for name, (_, best) in runs.items()}
    results["exhaustive"] = run(search.exhaustive, sizes=range(2, groups + 1))[1]
    return {f"{name}_trace": trace for name, (trace, _) in runs.items()}, results


@stage()
def mutual_information(x, y):
    """In bits, of each column of x with y. `paper_` values are for equal widths; the others for
    equal frequencies, with Miller and Madow's correction."""
    steps, results = {"bins": information.bin_count(len(y))}, {}
    for prefix, histogram in ("paper_", equal_width_histogram), ("", equal_frequency_histogram):
        columns, target = histogram(x), histogram(y)
        steps |= {
            f"{prefix}x_bins": columns.codes,
            f"{prefix}y_bins": target.codes[:, 0],
            f"{prefix}x_entropy": columns.entropy,
            f"{prefix}y_entropy": target.entropy[0],
        }
        results |= {
            f"{prefix}information": information.mutual_information(columns, target),
            f"{prefix}redundancy": information.redundancy(columns, target),
            f"{prefix}normalised_redundancy": information.normalised_redundancy(columns, target),
        }
    return steps, results


@stage()
def rankings(x, y):
    """The order in which each selector offers the columns, on the paper's histogram. One column
    repeats another, and one is constant. A LASSO knot is λ, then the coefficients."""
    columns, target = equal_width_histogram(x), equal_width_histogram(y)
    each = [columns.column(k) for k in range(x.shape[1])]
    knots = lasso.lasso_path(correlation.unit_columns(x), correlation.unit_columns(y))
    return {
        "correlation": correlation.correlation(x, y),
        "information": information.mutual_information(columns, target),
        "relevance": information.normalised_redundancy(columns, target),
        "pair_information": [information.mutual_information(columns, one) for one in each],
        "pair_redundancy": [information.normalised_redundancy(columns, one) for one in each],
        "lasso_knots": [[penalty, *b] for penalty, b in knots],
    }, {name: list(order(x, y, equal_width_histogram)) for name, order in ranking.SELECTORS.items()}


@stage()
def cp(x, y, order, errors, variance, rows):
    """Mallows' Cp. `linear_cp` is the textbook one, of the first 1, 2, ... columns in `order`, on
    Hald's cement data. The climbs take the `errors` as the mean square errors of those subsets on
    so many validation `rows`, with s² = `variance`."""
    subsets = [order[:size].tolist() for size in range(1, len(order) + 1)]
    (falling, tried), (nearest, steps) = (
        mallows.climb(subsets[-1], lambda subset: errors[len(subset) - 1], variance, rows, rule)
        for rule in (False, True)
    )
    return {"climb_cp": [step.cp for step in steps], "tried_while_falling": len(tried)}, {
        "linear_cp": [mallows.linear_cp(x, y, subset) for subset in subsets],
        "falling": falling.subset,
        "nearest": nearest.subset,
    }


@stage(relative=1e-7)
def chance_test(columns, target, tags, delays):
    """The probability that the best of so many unrelated tags and delays does as well. Levels are
    compared without their straight trends, and innovations without their means."""
    table, line = np.column_stack([columns, target]), with_ones(np.arange(len(target)))
    levels, centred = table - line @ np.linalg.lstsq(line, table)[0], table - table.mean(axis=0)
    x, y = levels[:, :-1], levels[:, -1]
    shifted = [correlation.correlation(x, np.roll(y, shift)) for shift in range(len(y))]
    rows = same(min(1 / np.mean(np.square(shifted)), len(y)), chance.effective_rows(x, y))
    return {
        "effective_rows": rows,
        "level_statistic": chance.level_statistic(x, y, rows),
        "innovation_statistic": chance.innovation_statistic(centred[:, :-1], centred[:, -1]),
    }, {"chance": chance.chance(columns, target, tags, delays)}
