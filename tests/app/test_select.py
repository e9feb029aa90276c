"""The select command."""

import tomllib

import numpy as np
import pytest

from bedlevel.app.papers.probe import wrapper
from bedlevel.app.probe.description import describe
from bedlevel.app.probe.designs import as_listed, redesigned
from bedlevel.app.probe.example import example_text
from bedlevel.app.probe.files.checkpoint import Checkpoint
from bedlevel.app.probe.networks import Labelled
from tests.app.program import SMALL_ROD, attempt, columns, refusal, succeed, summary

OPTIONS = "--keep", "3", "--size", "4", "--spare", "1", "--tolerance", "0.2", "--jobs", "2"


@pytest.fixture(scope="module")
def selected(probe, tmp_path_factory):
    folder = tmp_path_factory.mktemp("select")
    return folder, summary("select", probe, "-o", folder, *OPTIONS)


@pytest.mark.slow
def test_curve_files_and_verdict_agree(selected):
    folder, result = selected
    curve = columns((folder / "curve.csv").read_text())
    names = "size electrodes search_error fresh_error depth_rmse even_depth_rmse spare_depth_rmse"
    assert list(curve) == names.split()
    assert curve["size"].tolist() == [4, 5, 6]
    assert (np.diff(curve["search_error"]) < 0).all()
    assert (curve["spare_depth_rmse"] > curve["depth_rmse"]).all()
    assert result["smallest_size"] == curve["size"][curve["spare_depth_rmse"] <= 0.2].min()
    for size, electrodes in zip((4, 5, 6), curve["electrodes"], strict=True):
        document = tomllib.loads((folder / f"probe-{size:02}.toml").read_text())
        assert document["probe"]["electrodes"] == [int(k) for k in electrodes.split()]
        assert 3 in document["probe"]["electrodes"]
        assert len(document["measurement"]["injections"]) <= 8


@pytest.mark.slow
def test_probe_file_trains_to_the_curves_figure(selected, tmp_path):
    folder, result = selected
    trained = summary("train", folder / "probe-04.toml", "-o", tmp_path / "m.json")
    assert trained["depth_rmse"] == pytest.approx(result["curve"][0]["depth_rmse"], rel=0.25)


@pytest.mark.slow
def test_killed_search_resumes_to_the_same_result(selected, probe, tmp_path):
    journal = (selected[0] / "checkpoint.jsonl").read_text()
    (tmp_path / "checkpoint.jsonl").write_text(journal[: journal.rindex("spare_depth_rmse") + 25])
    result = attempt("select", probe, "-o", tmp_path, *OPTIONS, "--tolerance", "0.001")
    assert "afresh" not in result.err
    assert "none of these probes meets 0.001 m" in result.out
    assert (tmp_path / "checkpoint.jsonl").read_text() == journal
    assert (tmp_path / "curve.csv").read_text() == (selected[0] / "curve.csv").read_text()


def test_checkpoint_of_other_settings_is_not_reused(tmp_path):
    Checkpoint(tmp_path / "c", {"seed": 0}).record("score", (1, 2), 0.1)
    assert Checkpoint(tmp_path / "c", {"seed": 0}).known == {"score": {(1, 2): 0.1}}
    assert not Checkpoint(tmp_path / "c", {"seed": 1}).known


@pytest.mark.slow
def test_paper_recipe_keeps_the_listed_injections(probe, tmp_path):
    succeed("select", probe, "-o", tmp_path, "--recipe", "paper", "--size", 5, "--jobs", 2)
    curve = columns((tmp_path / "curve.csv").read_text())
    document = tomllib.loads((tmp_path / "probe-05.toml").read_text())
    listed = describe(tomllib.loads(SMALL_ROD)).document["measurement"]["injections"]
    kept = [pair for pair in listed if set(pair) <= set(document["probe"]["electrodes"])]
    assert document["measurement"]["injections"] == kept
    np.testing.assert_allclose(curve["fresh_error"], curve["search_error"], rtol=0.1)
    assert (curve["fresh_error"] < 0.6).all()


def test_wrapper_scores_a_subset_with_no_injection_as_the_mean():
    probe, rng = describe(tomllib.loads(SMALL_ROD)), np.random.default_rng(0)
    data = Labelled(
        rng.normal(size=(50, len(probe.channels))), rng.normal(size=(50, 4)), np.ones((50, 6))
    )
    splits = [(np.arange(48), np.arange(36))]  # it scores the rows whose mean it took
    assert wrapper(probe, data, splits, 0, as_listed(probe, (1, 4))) == pytest.approx(1)


def test_redesign_measures_between_the_new_neighbours():
    probe = describe(tomllib.loads(SMALL_ROD + "pairs = [[1, 2], [2, 3], [3, 4]]\ndriven = false"))
    names = redesigned(probe, (0, 2, 3, 5)).probe(probe).channel_names
    assert sorted(names) == ["v_1_3_4_6", "v_4_6_1_3", "v_6_1_3_4"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--search", "exhaustive"], "limit of 1,000,000"),
        (["--keep", "40"], "electrode 40"),
        (["--size", "33"], "has 32 electrodes"),
        (["--size", "2", "--keep", "1,2,3"], "at least 3"),
    ],
)
def test_impossible_request_is_refused_at_once(tmp_path, options, words):
    text = example_text("wall").replace("count = 4", "count = 16").replace(", 0.95]", "]")
    (tmp_path / "p.toml").write_text(text)
    assert words in refusal("select", tmp_path / "p.toml", "-o", tmp_path / "out", *options)
    assert not (tmp_path / "out").exists()
