"""The searches, on random and on hand-made criteria."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bedlevel.select.scores import Scores
from bedlevel.select.search import exhaustive, sbfs, sbs

groups, seeds = st.integers(3, 8), st.integers(0, 10**6)


def random_criterion(n, seed, levels=10**6):
    """An arbitrary score for each subset. With few levels there are many ties."""
    rng = np.random.default_rng(seed)
    subsets = [subset for k in range(n + 1) for subset in combinations(range(n), k)]
    return dict(zip(subsets, rng.integers(levels, size=len(subsets)), strict=True)).__getitem__


def table(scores):
    """A criterion from strings of digits. Any other subset scores 9."""
    return Scores(lambda subset: scores.get("".join(map(str, subset)), 9))


@given(groups, seeds, st.sets(st.integers(0, 2)))
def test_all_searches_agree_on_an_additive_criterion(n, seed, keep):
    worth = np.random.default_rng(seed).permutation(n) - 2
    E = Scores(lambda subset: -worth[list(subset)].sum())
    ranked = sorted(range(n), key=lambda j: (j not in keep, -worth[j]))
    expected = {k: tuple(sorted(ranked[:k])) for k in range(max(2, len(keep)), n + 1)}
    assert exhaustive(n, E, expected, keep) == expected
    assert sbs(n, E, keep=keep) == expected
    assert sbfs(n, E, keep=keep) == sbfs(n, E, keep=keep, somol=False) == expected


@given(groups, seeds, st.sampled_from([3, 10**6]), st.booleans())
def test_sbfs_ends_with_the_best_that_it_has_seen_and_scores_each_once(n, seed, levels, somol):
    criterion, calls = random_criterion(n, seed, levels), Counter()
    E = Scores(lambda subset: calls.update([subset]) or criterion(subset))
    best = sbfs(n, E, somol=somol)
    assert sorted(best) == list(range(2, n + 1))
    assert set(calls.values()) == {1}
    assert all(criterion(best[len(subset)]) <= criterion(subset) for subset in calls)


def test_sbfs_takes_back_what_sbs_has_lost():
    E = table({"1234": 1, "234": 2, "34": 3, "034": 1, "04": 1})
    assert (sbs(5, E)[3], sbs(5, E)[2]) == ((2, 3, 4), (3, 4))
    assert sbfs(5, E)[3] == (0, 3, 4)


def test_somols_jump_leads_to_a_subset_that_the_original_misses():
    """Both reach 123 and float up to 0123, whose pruning 012 is no better than 123.

    The fix goes back to 123, and finds 13 in it. The original goes on from 012.
    """
    E = table({"12345": 0, "123": 4, "0123": 1, "012": 4, "13": 0})
    assert sbfs(6, E)[2] == (1, 3)
    assert sbfs(6, E, somol=False)[2] == (0, 1)


def test_ties_go_to_the_first_subset_and_nan_is_worst():
    assert sbs(4, Scores(lambda subset: 1.0)) == {4: (0, 1, 2, 3), 3: (0, 1, 2), 2: (0, 1)}
    assert sbs(3, Scores(lambda subset: np.nan if 0 in subset else 5))[2] == (1, 2)


@pytest.mark.parametrize("search", [sbs, sbfs])
def test_workers_and_a_checkpoint_change_nothing(search):
    criterion, journal = random_criterion(8, 1), []
    with ThreadPoolExecutor(2) as executor:
        spread = search(
            8, Scores(criterion, executor.map, record=lambda *entry: journal.append(entry))
        )
    known = dict(journal[:18])
    saved, calls = set(known), []
    resumed = search(
        8, Scores(lambda subset: calls.append(subset) or criterion(subset), known=known)
    )
    assert spread == resumed == search(8, Scores(criterion))
    assert calls
    assert not saved & set(calls)
