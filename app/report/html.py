"""A page as one HTML file, and as a folder with the data of each part."""

from base64 import b64encode
from html import escape
from pathlib import Path

from ..files.output import writing
from ..files.rows import record_rows
from ..runtime.errors import warn
from ..runtime.extras import lacking
from ..runtime.summary import as_text
from .parts import Page, Part, Records, listing

MOST_ROWS = 30  # A plot that cannot be drawn is shown as a table, if that fits on a screen.
STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 58rem;
       margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h2 { font-size: 1.15rem; margin-top: 2.2rem }
.verdict { font-size: 1.15rem; background: #eef5fa; border-left: 4px solid #0072b2;
           padding: .8rem 1rem }
.scroll { overflow-x: auto }
table { border-collapse: collapse; font-size: .9rem; overflow-wrap: normal }
th, td { text-align: left; vertical-align: top; padding: .25rem 1.2rem .25rem 0;
         border-bottom: 1px solid #ddd; font-variant-numeric: tabular-nums }
img { max-width: 100% }
section { break-inside: avoid }
"""


def announce_plots() -> None:
    """Before the long work: say if the page will have no plots."""
    if remedy := lacking("matplotlib"):
        warn(f"the page will have tables but no plots, which need matplotlib. {remedy}")


def write_page(path: Path, page: Page, linked: bool = False) -> None:
    """`linked` says that the parts' CSV files lie beside it."""
    parts = [*page.parts, Part("Settings", records=listing(page.settings, "setting"))]
    lines = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(page.title)}</title>\n<style>{STYLE}</style>",
        f'<h1>{escape(page.title)}</h1>\n<p class="verdict">{escape(page.verdict)}</p>',
        *(_section(part, linked) for part in parts),
        "</html>\n",
    ]
    with writing(path) as stream:
        stream.write("\n".join(lines))


def write_folder(folder: Path, page: Page) -> None:
    for part in (part for part in page.parts if part.name):
        with writing(folder / f"{part.name}.csv") as stream:
            stream.write(record_rows(list(part.records[0]), part.records))
    write_page(folder / "index.html", page, linked=True)


def _section(part: Part, linked: bool) -> str:
    body = f"<p>{escape(part.text)}</p>" * bool(part.text)
    if part.panels and not lacking("matplotlib"):
        from .plots import picture

        image, key = picture(part.records, part.panels)
        data = b64encode(image).decode()
        body += f'<img alt="{escape(part.heading)}" src="data:image/png;base64,{data}">'
        body += "".join(f"<p>{mark} {escape(word)}</p>" for word, mark in key.items())
    elif part.panels and len(part.records) > MOST_ROWS:
        body += "<p>This plot needs matplotlib.</p>"
    elif part.records:
        body += _table(part.records)
    if linked and part.name:
        body += f'<p><a href="{part.name}.csv">{part.name}.csv</a></p>'
    return f"<section>\n<h2>{escape(part.heading)}</h2>\n{body}\n</section>"


def _table(rows: Records) -> str:
    head = "".join(f"<th>{escape(name)}</th>" for name in rows[0])
    cells = ("".join(f"<td>{escape(as_text(cell))}</td>" for cell in row.values()) for row in rows)
    body = "".join(f"<tr>{row}</tr>\n" for row in cells)
    return f'<div class="scroll"><table>\n<tr>{head}</tr>\n{body}</table></div>'
