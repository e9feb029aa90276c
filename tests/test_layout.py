"""The numerical packages stand alone, and leave input and output to app/."""

import ast
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = ["fem", "learn", "select"]
SOURCES = sorted(path.relative_to(ROOT) for p in PACKAGES for path in (ROOT / p).rglob("*.py"))
each_source = pytest.mark.parametrize("path", SOURCES, ids=Path.as_posix)

IO_MODULES = {"argparse", "csv", "io", "json", "logging", "meshio", "os", "pathlib", "pickle"}
IO_MODULES |= {"shutil", "socket", "subprocess", "sys", "tempfile", "tomllib", "warnings"}
IO_CALLS = {"print", "open", "input", "load", "loadtxt", "genfromtxt", "fromfile", "tofile"}
IO_CALLS |= {"save", "savez", "savez_compressed", "savetxt"}


@cache
def syntax(path):
    """A file's imports and calls."""
    nodes = ast.walk(ast.parse((ROOT / path).read_text(encoding="utf-8")))
    return [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom | ast.Call)]


def imports(path):
    """The absolute name of everything that a file imports, split at its dots."""
    package = ".".join(["bedlevel", *path.parent.parts])
    for node in syntax(path):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ([*module.split("."), alias.name] for alias in node.names)


def test_relative_imports_are_seen():
    assert Path("fem/cem.py") in SOURCES
    assert ["bedlevel", "fem", "mesh", "Mesh"] in imports(Path("fem/cem.py"))


@each_source
def test_imports_no_other_part_of_the_project(path):
    for name in imports(path):
        if name[0] in {"bedlevel", "app", *PACKAGES}:
            assert name[:2] == ["bedlevel", path.parts[0]]


@each_source
def test_does_no_input_or_output(path):
    assert not {name[0] for name in imports(path)} & IO_MODULES
    called = [node.func for node in syntax(path) if isinstance(node, ast.Call)]
    assert not {getattr(f, "id", None) or getattr(f, "attr", None) for f in called} & IO_CALLS


def test_app_imports_the_rest_relatively():
    """A bare `import fem` works in a checkout, and fails once installed."""
    for path in (ROOT / "app").rglob("*.py"):
        assert not {name[0] for name in imports(path.relative_to(ROOT))} & {"app", *PACKAGES}


@pytest.mark.parametrize("package", ["matplotlib", "meshio", "openpyxl", "distributed"])
def test_each_extra_is_imported_in_one_place(package):
    files = [path.relative_to(ROOT) for path in (ROOT / "app").rglob("*.py")]
    assert sum(any(name[0] == package for name in imports(path)) for path in files) == 1


LAYERS = [  # Each may import only itself and those on later lines.
    ["api"],
    ["commands"],
    ["export", "report"],
    ["papers"],
    ["probe", "sensor"],
    ["files"],
    ["runtime"],
]
RANK = {name: rank for rank, layer in enumerate(LAYERS) for name in layer}


@pytest.mark.parametrize("part", RANK)
def test_app_imports_only_lower_layers(part):
    files = list((ROOT / "app" / part).rglob("*.py"))
    assert files
    for path in files:
        for name in imports(path.relative_to(ROOT)):
            if name[:2] == ["bedlevel", "app"] and name[2] != part:
                assert RANK[name[2]] > RANK[part], f"{path} imports {'.'.join(name)}"


def test_every_part_of_app_has_a_layer():
    assert {p.stem for p in (ROOT / "app").iterdir() if not p.name.startswith("_")} == set(RANK)


@pytest.mark.parametrize("package", ["learn", "select"])
def test_the_papers_methods_need_none_of_our_additions(package):
    for path in (ROOT / package).glob("*.py"):
        for name in imports(path.relative_to(ROOT)):
            assert name[0] != "bedlevel" or name[2] not in ("probe", "sensor"), path


def test_the_textbook_solve_needs_none_of_our_additions():
    used = {name[2] for name in imports(Path("fem/direct.py")) if name[0] == "bedlevel"}
    assert used == {"arrays", "elements", "mesh"}


def test_select_cannot_hide_the_standard_module():
    """With an __init__.py, a checkout's select/ would be found before Python's own `select`."""
    assert not (ROOT / "select" / "__init__.py").exists()


def test_what_the_benchmarks_import_is_there():
    """They need peers that CI lacks, so nothing else would show that a name has moved."""
    trees = (ast.parse(path.read_text(encoding="utf-8")) for path in ROOT.glob("bench/*.py"))
    imports = [n for tree in trees for n in ast.walk(tree) if isinstance(n, ast.ImportFrom)]
    ours = [node for node in imports if (node.module or "").startswith(("bedlevel", "tests"))]
    assert ours
    for node in ours:
        exec(ast.unparse(node), {})
