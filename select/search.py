"""Searches for the best subset of each size, in the notation of the probe paper's Algorithms 1, 2.

Each takes the number of groups n and the criterion E, and returns B: the best subset found of each
size from n down to `smallest`. Every subset holds the groups in `keep`.
"""

from collections.abc import Collection, Iterable
from itertools import combinations

from .scores import Scores, Subset


def _prunings(S: Subset, keep: Collection[int]) -> list[Subset]:
    return [tuple(i for i in S if i != j) for j in S if j not in keep]


def _additions(S: Subset, n: int) -> list[Subset]:
    return [tuple(sorted((*S, j))) for j in range(n) if j not in S]


def sbs(n: int, E: Scores, smallest: int = 2, keep: Collection[int] = ()) -> dict[int, Subset]:
    """Sequential backward selection: prune the group that is missed least, again and again."""
    S, k = tuple(range(n)), n
    B = {k: S}
    while k > max(smallest, len(keep)):
        S = E.best(_prunings(S, keep))
        k -= 1
        B[k] = S
    return B


def sbfs(
    n: int, E: Scores, smallest: int = 2, keep: Collection[int] = (), somol: bool = True
) -> dict[int, Subset]:
    """Sequential backward floating selection: after each pruning, add groups back while it pays.

    With Somol's fix, a pruning that is no better than B(k) jumps to B(k). Without it, the search
    goes on from the worse subset. Either way B(k) only ever improves, so the search ends.
    """
    S, k = tuple(range(n)), n
    B = {k: S}
    while k > max(smallest, len(keep)):
        S = E.best(_prunings(S, keep))
        k -= 1
        if k not in B or E(S) < E(B[k]):
            B[k] = S
        elif somol:
            S = B[k]
            continue
        while k < n - 1:
            larger = E.best(_additions(S, n))
            if E(larger) >= E(B[k + 1]):
                break
            S, k = larger, k + 1
            B[k] = S
    return B


def exhaustive(
    n: int, E: Scores, sizes: Iterable[int], keep: Collection[int] = ()
) -> dict[int, Subset]:
    """The best of all subsets, for each of the sizes."""
    free = [j for j in range(n) if j not in keep]
    return {
        k: E.best(tuple(sorted((*keep, *rest))) for rest in combinations(free, k - len(keep)))
        for k in sizes
    }
