"""bedlevel reproduce: a paper's experiment as a page, with the data of each figure."""

from argparse import Namespace
from dataclasses import replace
from typing import Any

from ..files.output import check_outputs, check_replaceable
from ..report.html import announce_plots, write_folder
from ..report.probe_paper import probe_page
from ..report.sensor_paper import column_page
from ..report.settings import settings
from ..runtime.workers import Workers

PAGES = {"probe": probe_page, "column": column_page}


def run(args: Namespace, workers: Workers) -> dict[str, Any]:
    args.output.mkdir(exist_ok=True)
    check_outputs([args.output / "index.html"], [])
    for table in args.output.glob("*.csv"):
        check_replaceable(table)
    announce_plots()
    page = PAGES[args.paper](args.seed, args.quick, workers)
    write_folder(args.output, replace(page, settings=settings(args)))
    return {"verdict": page.verdict, "page": str(args.output / "index.html")}
