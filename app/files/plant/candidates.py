"""Which tags a plant's columns offer to a fit."""

from dataclasses import replace

import numpy as np

from ....learn.arrays import Floats
from ..tags import find_tag
from .joining import JoinedLogs
from .labels import age_tag, is_age, known_grades
from .plant import Reading
from .report import set_aside


def candidates(
    history: JoinedLogs, inputs: list[int], values: Floats, target: Floats, reading: Reading
) -> tuple[list[str], Reading, dict[str, str]]:
    """The tags, how those of grades and batches are made, and the columns that are set aside.

    `values` (N, K) are those of the history's `inputs`.
    """
    names, aside = [history.tags[tag] for tag in inputs], set_aside(history, inputs, values)
    batch = reading.batch and names[find_tag(reading.batch, names)]
    tags, graded = [], []
    for tag, name, column in zip(inputs, names, values.T, strict=True):
        if name == batch:
            aside.pop(name, None)
            tags.append(age_tag(name))
        elif is_age(name, batch):
            aside[name] = "--batch gives a tag of this name"
        elif tag in history.grades:
            grades = known_grades(name, column, history.grades[tag], ~np.isnan(target))
            if grades.values:
                graded.append(grades)
                tags += grades.tags
            else:
                aside[name] = "text"
        elif name not in aside:
            tags.append(name)
    return tags, replace(reading, grades=graded, batch=batch), aside
