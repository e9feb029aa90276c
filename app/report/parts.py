"""What a page is made of. A figure is a table with directions for drawing it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ..runtime.summary import is_table

Records = Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Panel:
    """Draws the columns `ys` against the column `x`, whose name labels its axis.

    style    "against" is a scatter about the line of equality; "layout" one to scale, with each
             point's `names`; "profile" swaps the axes, so that x runs down
    points   columns to draw as dots behind the lines
    band     two columns, between which a profile is shaded
    log      allows a logarithmic axis, if the values span enough
    """

    x: str
    ys: Sequence[str]
    label: str
    style: Literal["line", "curve", "against", "layout", "profile"] = "line"
    title: str = ""
    log: bool = False
    points: Sequence[str] = ()
    names: str = ""
    band: Sequence[str] = ()


@dataclass(frozen=True)
class Part:
    """A heading and some text, then the `panels` of the `records`, or else their table.

    A part with a `name` has a CSV file of that name, where the page has a folder.
    """

    heading: str
    text: str = ""
    records: Records = ()
    panels: Sequence[Panel] = ()
    name: str = ""


@dataclass(frozen=True)
class Page:
    title: str
    verdict: str
    parts: Sequence[Part]
    settings: Mapping[str, Any] = field(default_factory=dict)


def records(columns: Mapping[str, Any]) -> Records:
    """Rows from columns of equal length."""
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def relabelled(rows: Records, labels: Mapping[str, str]) -> Records:
    """Those of the labelled entries that the rows have, under their labels."""
    return [{label: row[key] for key, label in labels.items() if key in row} for row in rows]


def listing(values: Mapping[str, Any], first: str = "what", second: str = "value") -> Records:
    return [{first: key, second: value} for key, value in values.items()]


def summary_parts(summary: Mapping[str, Any], shown: Sequence[str]) -> list[Part]:
    """Those entries of a summary that are not `shown` elsewhere."""
    rest = {key.replace("_", " "): value for key, value in summary.items() if key not in shown}
    return [
        Part("The data", records=listing({k: v for k, v in rest.items() if not is_table(v)})),
        *(Part(key.capitalize(), records=value) for key, value in rest.items() if is_table(value)),
    ]
