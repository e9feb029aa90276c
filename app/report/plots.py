"""Draws panels as one picture. The only import of matplotlib."""

import io
import re
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from .parts import Panel, Records

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")  # colour-blind safe
FONT = "DejaVu Sans"  # It comes with matplotlib, so a page looks the same from any machine.
STYLE: Any = {
    "text.parse_math": False,  # a tag's name is text, whatever signs it holds
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.titlesize": 10,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "font.family": FONT,
    "font.size": 9,
}
ACROSS = 4  # More panels in a row would be too narrow to read.


def picture(rows: Records, panels: Sequence[Panel]) -> tuple[bytes, dict[str, str]]:
    """A PNG and its key. Series in time stand one above another, and other panels side by side."""
    across = 1 if panels[0].style == "line" else min(len(panels), ACROSS)
    down, stream = -(-len(panels) // across), io.BytesIO()
    with matplotlib.rc_context(STYLE):
        figure = Figure((9, 2.7 * down if down > 1 else 3.8), layout="constrained")
        for place, panel in enumerate(panels, 1):
            axes = figure.add_subplot(down, across, place)
            _draw(axes, rows, panel)
            several = len(axes.get_legend_handles_labels()[1]) > 1
            if several and panel.style == "line":
                axes.legend(ncols=4, loc="lower left", bbox_to_anchor=(0, 1))
            elif several and (place == 1 or panel.style == "curve"):
                axes.legend()
        key = _mark_undrawable(figure)
        figure.savefig(stream, format="png", dpi=130, metadata={"Software": None})
    return stream.getvalue(), key


def _mark_undrawable(figure: Figure) -> dict[str, str]:
    """Put a mark such as [1] for each word that the font lacks. Returns the mark of each.

    The page gives them as text below the picture, since a browser has fonts for every script.
    """
    glyphs, marks = get_font(findfont(FONT)).get_charmap(), dict[str, str]()

    def drawable(word: re.Match[str]) -> str:
        if all(ord(letter) in glyphs for letter in word[0]):
            return word[0]
        return marks.setdefault(word[0], f"[{len(marks) + 1}]")

    for text in figure.findobj(Text):
        text.set_text(re.sub(r"[^ ,\n]+", drawable, text.get_text()))
    return marks


def _draw(axes: Any, rows: Records, panel: Panel) -> None:
    def column(name: str) -> Any:
        return np.array([row[name] for row in rows], float)

    x, labels = column(panel.x), [panel.x, panel.label]
    if panel.band:
        axes.fill_betweenx(x, *map(column, panel.band), color=COLOURS[1], alpha=0.2, lw=0)
    for name in panel.points:
        axes.plot(x, column(name), ".", color="#444", ms=3, label=name)
    for k, name in enumerate(panel.ys):
        y, colour = column(name), COLOURS[k % len(COLOURS)]
        if panel.style == "against":
            axes.plot(x, y, ".", ms=1.5, alpha=0.4, color=colour)
        elif panel.style == "layout":
            axes.plot(x, y, "s", color=colour)
        elif panel.style == "profile":
            axes.plot(y, x, ("-", "--", ":")[k % 3], color=colour, label=name.split(":")[0])
        else:
            line = "o-" if panel.style == "curve" else "-"
            axes.plot(x, y, line, ms=3, lw=1.2, color=colour, label=name)
    if panel.style == "against":
        axes.plot(*[[np.nanmin(x), np.nanmax(x)]] * 2, color="#444", lw=0.8)
    if panel.style == "curve" and (x == x.round()).all():
        axes.xaxis.set_major_locator(MaxNLocator(20, integer=True))
    if panel.style == "layout":
        axes.set_aspect("equal", "datalim")
        for row in rows:
            at = row[panel.x], row[panel.ys[0]]
            axes.annotate(row[panel.names], at, (5, 4), textcoords="offset points")
    if panel.style in ("layout", "profile"):
        axes.invert_yaxis()
    low, high = axes.dataLim.intervaly
    if panel.log and high > 5 * low > 0:
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(lambda y, _: f"{y:g}" if f"{y:e}"[0] in "25" else "")
    across, up = labels[::-1] if panel.style == "profile" else labels
    axes.set(xlabel=across, ylabel=up, title=panel.title)
