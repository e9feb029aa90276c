"""Probe files, good and bad."""

import tomllib

import numpy as np
import pytest

from bedlevel.app.probe.description import describe
from bedlevel.app.probe.designs import as_listed, redesigned
from bedlevel.app.probe.example import example_probe, example_text
from bedlevel.app.probe.files.probe_file import probe_text, read_probe
from bedlevel.app.probe.simulation import draw_cases
from tests.app.program import attempt, columns, refusal, succeed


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
        ("thickener", "[process]", "[process]\nsigma1 = 1", "ratio takes the place of sigma1"),
        ("thickener", "ratio = [0.35, 0.75]", "", "sigma1 is missing. Add it, or ratio"),
        ("thickener", "# doubt = 0.5", "doubt = 20", "process.doubt holds 20. Give a share"),
        ("thickener", "height =", "hight =", "process.upper.hight is not a known key"),
        ("rod", "steepness = 7", "upper = true", "process.upper is no section"),
        ("thickener", "# gain_error", "driven = false #", "channels takes the place of driven"),
        ("thickener", "[2, 5, 3, 4]", "[1, 4, 2, 3]", "stands twice"),
        ("thickener", "[2, 5, 3, 4]", "[2, 5, 3, 3]", "joins an electrode to itself"),
        ("thickener", "[2, 5, 3, 4]", "[2, 5, 3]", "Give rows [A, B, M, N]"),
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


def test_the_ratio_is_uniform_and_independent_of_the_liquor():
    cases = draw_cases(example_probe("thickener"), 4000, np.random.default_rng(0))
    ratio = cases[:, 1] / cases[:, 0]
    np.testing.assert_allclose(np.quantile(ratio, [0, 0.25, 1]), [0.35, 0.45, 0.75], atol=0.01)
    assert abs(np.corrcoef(ratio, cases[:, 0])[0, 1]) < 0.05


@pytest.mark.parametrize("rule", [as_listed, redesigned])
def test_the_file_of_a_design_keeps_its_listed_channels_and_the_process(rule):
    whole = example_probe("thickener")
    text = probe_text(rule(whole, (1, 2, 3, 4)).probe(whole).document)
    part = describe(tomllib.loads(text))
    assert part.channel_names == ["v_2_5_3_4", "v_2_3_4_5"]
    assert part.document["process"] == whole.document["process"]
    assert not len(rule(whole, (0, 1, 11)).channels)


def test_listed_channels_read_what_injections_and_pairs_do(tmp_path):
    text = example_text("rod").replace("# electrodes", "electrodes")
    wirings = {
        "listed": "channels = [[1, 8, 3, 5], [1, 2, 3, 5], [3, 1, 1, 8]]",
        "paired": "injections = [[1, 8], [3, 1]]\npairs = [[3, 5], [1, 8]]",
    }
    cases, frames = tmp_path / "cases.csv", {}
    cases.write_text("sigma0,sigma1,depth,width,z_1,z_3,z_5,z_8\n.1,.03,1,.3,.01,.02,.03,.04\n")
    for name, wiring in wirings.items():
        (probe := tmp_path / f"{name}.toml").write_text(text + wiring)
        frames[name] = columns(succeed("forward", probe, cases, "--vtk", probe.with_suffix(".vtk")))
    assert list(frames["listed"]) == ["v_1_8_3_5", "v_3_1_1_8"]
    for name, voltage in frames["listed"].items():
        np.testing.assert_allclose(voltage, frames["paired"][name], rtol=1e-3)
