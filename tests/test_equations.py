"""The equation map names what exists, and equations with no test of their own get one here."""

import ast
import re
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from bedlevel.fem import cases
from bedlevel.learn import mlp, wrapper
from bedlevel.learn.probe import features, screen
from bedlevel.learn.sensor import outliers

ROOT = Path(__file__).resolve().parents[1]
MAP = ROOT / "docs" / "equations.md"
RANGES = np.array([[0.08, 0.15], [0.02, 0.05], [0.3, 0.9], [0.2, 0.5], [0.002, 0.1]])


@cache
def defined(path):
    """The functions, classes and methods of a file; none if it is gone."""

    def names(node):
        for part in node.body:
            if isinstance(part, ast.FunctionDef | ast.ClassDef):
                yield part.name
            if isinstance(part, ast.ClassDef):
                yield from (f"{part.name}.{name}" for name in names(part))

    return set(names(ast.parse(path.read_bytes()))) if path.is_file() else set()


def references(text):
    return re.findall(r"`([^`]+)::([^`]+)`", text)


@pytest.mark.parametrize(
    "page", [MAP, *sorted(ROOT.glob("docs/derivations/*.md"))], ids=lambda page: page.stem
)
def test_named_functions_and_tests_exist(page):
    named = references(page.read_text(encoding="utf-8"))
    assert named
    assert not [(path, name) for path, name in named if name not in defined(ROOT / path)]


def test_every_row_names_its_code_its_test_and_any_status():
    tables = re.findall(r"\| code \| test \|.*\n.*\n((?:\|.*\n)+)", MAP.read_text(encoding="utf-8"))
    assert tables
    for row in "".join(tables).splitlines():
        _, _, code, test, *status = (cell.strip() for cell in row.strip("|").split("|"))
        assert {path.startswith("tests/") for path, _ in references(code)} == {False}, row
        assert {name.startswith("test_") for _, name in references(test)} == {True}, row
        assert all(s.startswith(("as stated", "reconstructed", "changed: ")) for s in status), row


def test_mean_square_error_divides_by_samples_and_outputs():
    constant = mlp.Network(np.zeros((1, 2)), np.array([[0.0, 1], [0, 2]]))
    y = np.array([[1.0, 5], [0, 2], [3, 0]])
    assert mlp.mean_square_error(constant, np.ones((3, 1)), y) == (9 + 1 + 4 + 4) / 6


def test_profiles_are_uniform_and_impedances_log_uniform():
    drawn, shares = cases.draw(RANGES, 1, 5000, np.random.default_rng(0)), np.linspace(0, 1, 5)
    drawn[:, 4], (low, high) = np.log(drawn[:, 4]), np.vstack([RANGES[:4], np.log(RANGES[4])]).T
    places = np.quantile((drawn - low) / (high - low), shares, axis=0)
    np.testing.assert_allclose(places.T, np.tile(shares, (5, 1)), atol=0.025)


def test_wrapper_scores_rows_that_it_did_not_train_on():
    x = np.random.default_rng(0).normal(size=(600, 3))
    y, split = 100 * np.tanh(x[:, :2]), np.split(np.arange(600), 3)
    assert wrapper.holdout_error(x, y, np.arange(400), split[2], 3, 0) < 0.02
    y[split[2], 0] += 2 * y[:300, 0].std()  # an error of 2² in one of two scaled outputs
    assert wrapper.holdout_error(x, y, np.arange(400), split[2], 3, 0) == pytest.approx(2, abs=0.1)


def test_wrapper_does_not_stop_on_the_rows_that_it_scores():
    """Scored targets of +c and -c have the mean error e + c², if they leave the network alone."""
    rng = np.random.default_rng(0)
    x, learnt, scored = rng.normal(size=(90, 6)), np.arange(60), np.arange(60, 90)
    y = x[:, :1] + rng.normal(size=(90, 1))
    errors = []
    for sign in 0, 1, -1:
        shifted = y.copy()
        shifted[scored] += sign * 3 * x[scored, :1]
        errors.append(wrapper.holdout_error(x, shifted, learnt, scored, 6, 0))
    added = np.mean((3 * x[scored, 0]) ** 2) / y[:45].var()
    assert (errors[1] + errors[2]) / 2 == pytest.approx(errors[0] + added, rel=1e-9)


def test_transfer_features_ignore_own_resistances_and_one_carries_the_scale():
    rng = np.random.default_rng(0)
    frames, own = rng.normal(3, 1, (50, 8)), rng.normal(size=(2, 8))
    inputs = features.transfer_features(frames, rng.uniform(0.5, 2, 8), own, 4)
    change = inputs.apply(3 * frames + rng.normal(size=(50, 2)) @ own) - inputs.apply(frames)
    np.testing.assert_allclose(change * inputs.scaler.scale - [np.log(3), 0, 0, 0], 0, atol=1e-9)


def test_own_features_are_the_logarithms_of_the_own_resistances():
    rng = np.random.default_rng(0)
    own, resistances = np.kron(np.eye(2), [1.0, 1, 0, 0]), rng.uniform(1, 9, (50, 2))
    frames = resistances @ own + rng.normal(size=(50, 8)) * ~own.any(axis=0)
    inputs = features.transfer_features(frames, rng.uniform(0.5, 2, 8), own, 3, with_own=True)
    found = inputs.scaler.invert(inputs.apply(frames))[:, 3:]
    np.testing.assert_allclose(found, np.log(resistances / resistances.max(axis=0)), atol=1e-9)


def test_screen_passes_fresh_frames_but_no_wrong_sign_unit_or_order():
    rng = np.random.default_rng(0)
    frames = rng.uniform(1, 2, (900, 2)) @ rng.uniform(0.1, 2, (2, 10))
    training, unseen, fresh = np.split(frames * rng.normal(1, 0.01, frames.shape), 3)
    familiar = screen.fit_screen(training, unseen, 2).familiar
    assert familiar(fresh).mean() > 0.99
    assert not familiar(np.vstack([-fresh, 10 * fresh, fresh / 10, fresh[:, ::-1]])).any()


def test_network_intervals_hold_nine_in_ten_where_errors_are_small_or_large():
    rng = np.random.default_rng(0)
    estimates = rng.uniform(1, 4, (2, 8000))
    truth = estimates + 0.05 * estimates**2 * (rng.gamma(8, size=estimates.shape) - 8)
    low, high = (
        screen.fit_intervals(estimates[0], (truth - estimates)[0]).around(*estimates[[1, 1]]).T
    )
    for part, missed in product(
        [estimates[1] < 2, estimates[1] > 3], [truth[1] < low, truth[1] > high]
    ):
        assert missed[part].mean() == pytest.approx(0.05, abs=0.02)


def test_a_lone_extreme_is_believed_only_if_the_inputs_explain_it():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 1))
    x[50] = 20
    y = x[:, 0] + rng.normal(0, 0.1, 200)
    y[120] = 20
    assert np.flatnonzero(~outliers.believable(x, y, outliers.tamed(y))).tolist() == [120]
