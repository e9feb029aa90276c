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
    """The tags in options such as a,b. A name may hold a comma, or stand for a column's grades."""
    names = [n for text in lists for n in ([text] if text in plant.tags else text.split(","))]
    aside = {entry["tag"]: entry["reason"] for entry in plant.report.get("set_aside", [])}
    known = [*plant.tags, *aside, plant.report["target"]]
    grades = plant.reading.grades
    places = [[k] for k in range(len(known))] + [list(map(known.index, g.tags)) for g in grades]
    known += [each.column for each in grades]
    found = (places[find_tag(name.strip(), known)] for name in names if name.strip())
    return list(dict.fromkeys(tag for some in found for tag in some))


def _has_died(readings: Floats) -> bool:
    """Whether its last silence is long, and far longer than any other: a tag may log on change."""
    lengths, _ = silences(~np.isnan(readings))
    return bool(lengths[-1] > max(len(readings) / 10, 3 * lengths[:-1].max(initial=0)))


def open_tags(
    history: History, include: list[str], exclude: list[str]
) -> tuple[list[int], list[int], list[dict[str, str]]]:
    """The tags that may be inputs, those that must be, and all that were set aside, with why."""
    plant, longest = history.plant, most_delay(history, None)
    forced, barred = named(include, plant), named(exclude, plant)
    aside = list(plant.report.get("set_aside", []))
    target = {"tag": plant.report["target"], "reason": "it is the target"}
    reasons = dict(enumerate([*aside, target], len(plant.tags)))
    copies = set[int]()
    for tag, name in enumerate(plant.tags):
        values = plant.values[: history.end, tag]
        if tag in barred:
            reason = "--exclude names it"
        elif not np.fmax.reduce(values) > np.fmin.reduce(values):
            reason = "it does not vary in the rows to learn from"
        elif tag not in forced and _has_died(plant.values[:, tag]):
            reason = "it has no readings at the end of the log"
        elif copy := copy_of_target(values, history.scores, history.rows, longest):
            kind, late = copy
            copies.add(tag)
            reason = COPIES[kind] + (f", {late} row{'s' * (late > 1)} late" if late else "")
        else:
            continue
        reasons[tag] = {"tag": name, "reason": reason}
        aside += [reasons[tag]] * (tag not in barred)
    for grades in plant.reading.grades:  # If one grade is a verdict on the target, all are.
        own = list(map(plant.tags.index, grades.tags))
        for copy_reason in [r["reason"] for t, r in reasons.items() if t in own and t in copies][
            :1
        ]:
            rest = {
                t: {"tag": plant.tags[t], "reason": copy_reason} for t in own if t not in reasons
            }
            reasons, aside = reasons | rest, [*aside, *rest.values()]
    for tag in set(forced) & set(reasons):
        raise InputError(
            "{tag} cannot be an input: {reason}. Drop it from --include.".format(**reasons[tag])
        )
    return [tag for tag in range(len(plant.tags)) if tag not in reasons], forced, aside
