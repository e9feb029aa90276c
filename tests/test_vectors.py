"""The program gives the conformance vectors, and the porter's page lists them."""

import json
import re

import pytest

from vectors import stages


def differences(now, then, tolerance, place=""):
    """The places where a value fails the stored one, by the rule in docs/porting.md."""
    if isinstance(then, dict) and now.keys() == then.keys():
        pairs = [(key, now[key], then[key]) for key in then]
    elif isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        pairs = zip(range(len(then)), now, then, strict=True)
    elif isinstance(then, float) and isinstance(now, float):
        room = tolerance["absolute"] + tolerance["relative"] * abs(then)
        return [place] * (abs(now - then) > room)
    else:
        return [place] * (now != then)
    return [p for key, a, b in pairs for p in differences(a, b, tolerance, f"{place}/{key}")]


@pytest.mark.parametrize("path", stages.files(), ids=lambda path: path.stem)
def test_program_gives_the_vector(path):
    then = json.loads(path.read_bytes())
    now = stages.computed(then)
    assert now["tolerance"] == then["tolerance"]
    assert not differences(now, then, then["tolerance"]), "if that is meant, run `make vectors`"


def test_a_wrong_value_length_or_gap_is_seen():
    then = {"a": [1.0, 1.0], "b": [1, 2], "c": None, "d": 3}
    now = {"a": [1.0005, 1.002], "b": [1], "c": 0.0, "d": 4}
    found = differences(now, then, {"relative": 1e-3, "absolute": 0})
    assert found == ["/a/1", "/b", "/c", "/d"]


def test_every_stage_has_one_file_and_its_place_on_the_page():
    files = stages.files()
    assert [json.loads(path.read_bytes())["stage"] for path in files] == list(stages.STAGES)
    page = (stages.FOLDER.parent / "docs" / "porting.md").read_text(encoding="utf-8")
    assert re.findall(r"^\| `(\d\d-[\w-]+)`", page, re.MULTILINE) == [path.stem for path in files]
