"""Tables as people save them give the clean table's values, or a message."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bedlevel.app.files.numbers import parse_number
from bedlevel.app.files.source import Source
from bedlevel.app.probe.files.tables import open_table, read_whole
from bedlevel.app.runtime.errors import InputError
from tests.app.program import refusal, save, succeed

VALUES = [[0.25, -1234.5], [1.5e-05, 3.0]]


def read(tmp_path, text, complete=True, **options):
    (tmp_path / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    with open_table(Source(tmp_path / "t.csv", **options), ["v_1", "v_2"]) as table:
        return read_whole(table, complete).values.tolist()


@pytest.mark.parametrize(
    "text",
    [
        "v_1,v_2\n0.25,-1234.5\n1.5e-05,3\n",
        "\ufeffV_2, V_1\r\n-1234.5, 0.25\r\n3, 1.5E-05",
        "v_1,v_2\r0.25,-1234.5\r1.5e-05,3\r",
        "sep=;\nv_1;v_2;;\n0,25;-1.234,5;;\n1,5E-05;3;;\n;;;\n",
        'v_1,v_2\n"0,25","-1 234,5"\n"0,000015",3\n',
        'v_1,v_2\n0.25,"−1,234.5"\n1.5e-05,+3\n',
        "v_1;v_2\n0.25;-1,2345E+03\n1,500E-05;3.0\n",
        "time\tv_1\tv_2\n1 May\t0.25\t-1234.5\n2 May\t1.5e-05\t3\n",
        "  v_1   v_2\n  0.25  -1234.5\n  1.5e-05  3 \n",
        "Tank 4, north\nv_1,as exported\n\nv_1,v_2\n[V],[V]\n0.25,-1234.5\n\n1.5e-05,3\n",
        "v_1 (V),v_2 [V]\n0.25,-1234.5\n# restarted\nv_1 (V),v_2 [V]\n1.5e-05,3\n",
        'note,v_1,v_2\n"two\nlines, here",0.25,-1234.5\n#2,1.5e-05,3\n',
    ],
)
def test_same_values(tmp_path, text):
    assert read(tmp_path, text) == VALUES


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "empty"),
        ("v_1,v_2\n\n", "no rows"),
        ("1,2\n3,4\n", "no header"),
        ("v_1,v_22\n1,2\n", "v_2 is missing. Is v_22 a misspelling?"),
        ("v_1,v_2,V_1\n1,2,3\n", "v_1 heads columns 1 and 3"),
        ("v_1,v_2\n1,2\n3,Bad\n", "line 3: v_2 is 'Bad'"),
        ("v_1,v_2\n1,2\n1_0,2\n", "line 3: v_1 is '1_0'"),
        ("v_1,v_2\n0,25,3,5\n", "line 2 has 4 cells under 2 headings"),
        ("v_1;v_2\n1,250;2,500\n", "--decimal"),
        ("v_1 [mV],v_2\n1,2\n", "v_1 is given in mV"),
        ("v_1,v_2\nmV,mV\n1,2\n", "v_1 is given in mV"),
        ('v_1,v_2,note\n1,2,"open\n3,4,x\n', "line 2 opens a quote"),
        ("v_1,v_2\n1,2\n".encode("utf-16"), "--encoding"),
    ],
)
def test_message_names_the_cause(tmp_path, text, words):
    with pytest.raises(InputError) as caught:
        read(tmp_path, text)
    assert "t.csv" in str(caught.value)
    assert words in str(caught.value)


def test_options_settle_what_the_file_leaves_open(tmp_path):
    text = "v_1;v_2\n1,250;2,500\n"
    assert read(tmp_path, text, decimal=",") == [[1.25, 2.5]]
    assert read(tmp_path, text.encode("utf-16"), decimal=".", encoding="utf-16") == [[1250, 2500]]


def test_cells_without_a_finite_number_are_missing(tmp_path):
    values = read(tmp_path, "t,v_1,v_2\n1,#N/A,2\n2,inf,\n3,-,-\n", complete=False)
    np.testing.assert_array_equal(values, [[np.nan, 2], [np.nan, np.nan], [np.nan, np.nan]])


@given(st.floats(-1e9, 1e9), st.sampled_from([".6f", ",.4f", ".9e", ".5E"]))
def test_both_decimal_marks_read_back(value, style):
    text = format(value, style)
    swapped = text.translate(str.maketrans(".,", ",."))
    assert parse_number(text, ".") == parse_number(swapped, ",") == float(text.replace(",", ""))


def test_missing_channel_and_bad_case_reach_the_user(model, probe, known, tmp_path):
    known["width"][4] = -1
    assert "line 6: width is -1" in refusal("forward", probe, save(tmp_path / "c.csv", known))
    del known["v_1_2_3"]
    assert "v_1_2_3 is missing" in refusal("estimate", model, save(tmp_path / "f.csv", known))


@pytest.mark.parametrize("cell", ["1.2+0.3j", "1.2 - 3e-2i", "(1.2+0.3j)"])
def test_complex_values_are_named(tmp_path, probe, model, simulated, cell):
    lines = simulated.read_text().splitlines()[:4]
    lines[2] = f"{lines[2].rpartition(',')[0]},{cell}"
    (path := tmp_path / "complex.csv").write_text("\n".join(lines))
    rows = succeed("estimate", model, path).splitlines()[1:]
    assert ["rejected" in row for row in rows] == [False, True, False]
    cause, output = "line 3 holds complex values", tmp_path / "model.json"
    assert cause in rows[1]
    assert cause in refusal("calibrate", model, path, "--conductivity", 0.1, "-o", output)
    assert cause in refusal("train", probe, "--data", path, "-o", output)
