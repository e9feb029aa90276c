"""Which of a plant's tags may be inputs."""

import numpy as np

from ...learn.arrays import Floats
from ...learn.sensor.lags import silences
from ...select.sensor.copies import copy_of_target
from ..files.plant.plant import Plant
from ..files.tags import find_tag
from ..runtime.errors import InputError
from .history import History, most_delay

COPIES = {
    "linear": "it is a copy of the target",
    "monotonic": "it is the target on another scale",
    "held": "it holds the target's last value",
}


def named(lists: list[str], plant: Plant) -> list[int]:
    """The tags in options such as a,b. A name may hold a comma, or stand for a column's grades.

    Columns that are set aside, and then the target, are numbered on from the plant's tags.
    """
    names = [n for text in lists for n in ([text] if text in plant.tags else text.split(","))]
    known = [*plant.tags, *(entry["tag"] for entry in _no_tags(plant))]
    places = [[k] for k in range(len(known))] + grade_tags(plant)
    known += [grades.column for grades in plant.reading.grades]
    found = (places[find_tag(name.strip(), known)] for name in names if name.strip())
    return list(dict.fromkeys(tag for some in found for tag in some))


def _no_tags(plant: Plant) -> list[dict[str, str]]:
    target = {"tag": plant.report["target"], "reason": "it is the target"}
    return [*plant.report.get("set_aside", []), target]


def grade_tags(plant: Plant) -> list[list[int]]:
    """The tags of each column of grades."""
    return [list(map(plant.tags.index, grades.tags)) for grades in plant.reading.grades]


def _has_died(readings: Floats) -> bool:
    """Whether its last silence is long, and far longer than any other: a tag may log on change."""
    lengths, _ = silences(~np.isnan(readings))
    return bool(lengths[-1] > max(len(readings) / 10, 3 * lengths[:-1].max(initial=0)))


def _copies(history: History, tags: list[int]) -> dict[int, str]:
    """Why each of these tags gives the target away, if it does. So do all grades, if one does."""
    plant, longest, reasons = history.plant, most_delay(history, None), {}
    for tag in tags:
        values = plant.values[: history.end, tag]
        if copy := copy_of_target(values, history.scores, history.rows, longest):
            kind, late = copy
            reasons[tag] = COPIES[kind] + (f", {late} row{'s' * (late > 1)} late" if late else "")
    for own in grade_tags(plant):
        if found := [reasons[tag] for tag in own if tag in reasons]:
            reasons |= {tag: found[0] for tag in own if tag in tags and tag not in reasons}
    return reasons


def open_tags(
    history: History, include: list[str], exclude: list[str]
) -> tuple[list[int], list[int], list[dict[str, str]]]:
    """The tags that may be inputs, those that must be, and all that were set aside, with why."""
    plant, reasons = history.plant, dict[int, str]()
    forced, barred = named(include, plant), named(exclude, plant)
    for tag, readings in enumerate(plant.values.T):
        values = readings[: history.end]
        if tag in barred:
            reasons[tag] = "--exclude names it"
        elif not np.fmax.reduce(values) > np.fmin.reduce(values):
            reasons[tag] = "it does not vary in the rows to learn from"
        elif tag not in forced and _has_died(readings):
            reasons[tag] = "it has no readings at the end of the log"
    reasons |= _copies(history, [tag for tag in range(len(plant.tags)) if tag not in reasons])

    closed = {tag: {"tag": plant.tags[tag], "reason": reasons[tag]} for tag in sorted(reasons)}
    aside = [*plant.report.get("set_aside", []), *(closed[t] for t in closed if t not in barred)]
    closed |= enumerate(_no_tags(plant), len(plant.tags))
    for tag in set(forced) & set(closed):
        raise InputError(
            "{tag} cannot be an input: {reason}. Drop it from --include.".format(**closed[tag])
        )
    return [tag for tag in range(len(plant.tags)) if tag not in closed], forced, aside
