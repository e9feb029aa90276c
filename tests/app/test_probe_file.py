"""Probe files, good and bad."""

import tomllib

import numpy as np
import pytest

from bedlevel.app.probe.description import describe
from bedlevel.app.probe.example import example_text
from bedlevel.app.probe.files.probe_file import read_probe
from tests.app.program import attempt, refusal


@pytest.mark.parametrize(
    ("shape", "old", "new", "words"),
    [
        ("tee", "2.5, 2.75]", "2.5, 4.5]", "probe.stem puts electrode 10, at 4.5 m, outside"),
        ("tee", "0.625, 0.875]", "0.625, 1.6]", "probe.crossbar puts electrode 18"),
        ("tee", "[0.5, 0.75,", "[0.5, 0.53,", "electrodes 1 and 2 touch or overlap"),
        ("tee", "crossbar_length = 2.0", "crossbar_length = 3.2", "probe.crossbar_length"),
        ("tee", "[0.02, 0.04]", "[0.04, 0.02]", "process.sigma0 is reversed. Write [0.02, 0.04]"),
        (
            "tee",
            "bar_width",
            "bar_widht",
            "probe.bar_widht is not a known key. Did you mean bar_width?",
        ),
        ("tee", "[measurement]", "[measurment]", "Did you mean measurement?"),
        ("tee", '"tee"', '"te"', "Did you mean tee?"),
        ("tee", "[10, 14]", "[10, 19]", "names electrode 19, but they run from 1 to 18"),
        ("tee", "[10, 14]", "[1, 2]", "stands twice"),
        ("tee", "noise = 0.01 ", "noise = 1 ", "0.01 is 1 %"),
        ("tee", "radius = 1.5", "radius = 1,5", "not valid TOML"),
        ("tee", "radius = 1.5", 'radius = "1.5 m"', "tank.radius holds '1.5 m'"),
        ("tee", "radius = 1.5", "radius = nan", "tank.radius"),
        ("tee", "current = 0.001", "", "measurement.current is missing"),
        ("tee", "# driven", "driven", "every voltage touches a driven electrode"),
        ("rod", "length = 1.8", "length = 2.8", "outside the tank"),
        ("rod", "[0.35, 1.65]", "[35, 165]", "below the tank's floor"),
        ("rod", "depth = 2.0", 'depth = 2.0\nconducting = "yes"', "Give true or false"),
        ("tee", "depth = 4.0", "depth = 3.025\nconducting = true", "touches the metal floor"),
        ("wall", "[tank]", "[tank]\nconducting = true", "a wall probe needs an insulating tank"),
        ("wall", "count = 4", "count = 22", "the limit is 64"),
        ("wall", "electrode_width = 0.06", "electrode_width = 0.7", "overlap"),
    ],
)
def test_fault_is_named_with_its_file_and_key(tmp_path, shape, old, new, words):
    assert old in example_text(shape)
    (tmp_path / "p.toml").write_text(example_text(shape).replace(old, new))
    message = refusal("simulate", tmp_path / "p.toml", "-n", 1)
    assert "p.toml: " in message
    assert words in message


def test_letter_case_byte_order_mark_and_line_ends_change_nothing(tmp_path):
    text = example_text("rod")
    typed = text.replace("[tank]", "[Tank]").replace("radius", "RADIUS").replace('"rod"', '"Rod"')
    (tmp_path / "p.toml").write_bytes(typed.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_probe(tmp_path / "p.toml").document == describe(tomllib.loads(text)).document


def test_wall_is_numbered_round_the_top_ring_first():
    text = example_text("wall").replace("[0.25, 0.6, 0.95]", "[0.95, 0.25, 0.6]")
    shape = describe(tomllib.loads(text)).shape
    np.testing.assert_array_equal(shape.depths, np.repeat([0.25, 0.6, 0.95], 4))
    np.testing.assert_allclose(np.diff(shape.angles[:4]), np.pi / 2)


def test_injection_of_an_unbuilt_electrode_is_dropped_with_a_warning(tmp_path):
    text = example_text("rod").replace("# electrodes", "electrodes")
    (tmp_path / "p.toml").write_text(text + "injections = [[1, 2], [1, 8]]\n")
    result = attempt("simulate", tmp_path / "p.toml", "-n", 1)
    assert "dropped [[1, 2]]" in result.err
    assert result.out.splitlines()[0].endswith("z_1,z_3,z_5,z_8,v_1_8_1,v_1_8_3,v_1_8_5")
