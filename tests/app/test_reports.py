"""Reports stand alone, put the verdict first, and keep users' text as text."""

import json
import sys
from base64 import b64decode
from html.parser import HTMLParser

import pytest

from bedlevel.app.probe.files.model_file import read_model
from bedlevel.app.probe.files.probe_file import read_probe
from bedlevel.app.report.html import write_folder, write_page
from bedlevel.app.report.parts import Page, Panel, Part
from bedlevel.app.report.probe_pages import selection_page, training_page
from tests.app.plants import log
from tests.app.program import attempt, save

NAMES = {"a": "<script>alert(1)</script>", "b": "=1+1", "y": r"$\bad$ <b>"}


class Parsed(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.links = set(), [], []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts += [text] * bool(text.strip())


def report(folder):
    plant = save(folder / "p.csv", {NAMES.get(tag, tag): values for tag, values in log().items()})
    options = "-o", folder / "m.json", "--report", folder / "r.html", "--seed", 7, "--json"
    result = attempt("sensor", "fit", plant, "--target", NAMES["y"], *options)
    return result, Parsed(folder / "r.html")


def test_sensor_report(tmp_path):
    pytest.importorskip("matplotlib")
    result, page = report(tmp_path)
    assert page.texts[3] == json.loads(result.out)["verdict"]  # after title, style and heading
    assert {NAMES["a"], NAMES["b"]} <= set(page.texts)
    assert not page.tags & {"script", "b", "link"}
    assert page.texts[page.texts.index("seed") + 1] == "7"
    assert len(page.links) == 3  # the trend, the parity plot and the residuals
    for picture in page.links:
        assert b64decode(picture.removeprefix("data:image/png;base64,")).startswith(b"\x89PNG")
    assert str(tmp_path) not in "".join(page.texts)


def test_without_matplotlib_the_tables_remain(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    result, page = report(tmp_path)
    assert result.code == 0
    assert '".[plots]"' in result.err
    assert "table" in page.tags
    assert not page.links


def test_a_formula_stays_text_in_a_figures_data(tmp_path):
    write_folder(tmp_path, Page("", "", [Part("", "", [{"=tag": "=1+1", "x": -1.5}], name="t")]))
    assert (tmp_path / "t.csv").read_text() == "'=tag,x\n'=1+1,-1.5\n"
    assert Parsed(tmp_path / "index.html").links == ["t.csv"]


def test_probe_reports_give_their_summaries_figures(probe, model, tmp_path):
    rod, path = read_probe(probe, "utf-8"), tmp_path / "r.html"
    bins = [{"from": 0.3, "to": 0.9, "rmse": 0.02, "no_depth": 0.0}]
    trained = {"depth_rmse": 0.0214, "reach": None, "error_by_depth": bins}
    write_page(path, training_page(read_model(model), trained, {}))
    assert "Profiles" in Parsed(path).texts
    assert "0.021 m" in Parsed(path).texts[3]
    assert "do not rely" in Parsed(path).texts[3]
    curve = [{"size": k, "depth_rmse": e} for k, e in [(2, 0.3), (3, 0.11), (4, 0.1)]]
    write_page(path, selection_page(rod, {"curve": curve, "smallest_size": 3}, {"tolerance": 0.2}))
    assert Parsed(path).texts[3].startswith("3 electrodes are the fewest")
    assert "0.100 m, with 4 electrodes. 3 come within" in Parsed(path).texts[3]


@pytest.mark.filterwarnings("error")
def test_a_name_in_any_script_reaches_the_page(tmp_path):
    pytest.importorskip("matplotlib")
    rows = [{"x": k, "纯度": k, "Температура": 2 * k} for k in range(5)]
    panel = Panel("x", ["纯度", "Температура"], "शुद्धता, in its own unit", title="纯度")
    write_page(
        tmp_path / "r.html", Page("title", "verdict", [Part("p", records=rows, panels=[panel])])
    )
    key = dict(text.split() for text in Parsed(tmp_path / "r.html").texts if text[0] == "[")
    assert sorted(key) == ["[1]", "[2]"]
    assert set(key.values()) == {"纯度", "शुद्धता"}  # The plots' own font has Cyrillic.
