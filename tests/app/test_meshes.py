"""The mesh shape, on meshes that Gmsh makes."""

import signal

import numpy as np
import pytest

import bedlevel
from bedlevel.app.probe.files.meshes import read_mesh
from bedlevel.app.runtime.errors import InputError
from tests.app.program import columns, refusal, succeed, summary

PROBE = """
[tank]
radius = 0.1
depth = 0.1
[probe]
shape = "mesh"
file = "body.msh"
[process]
sigma0 = [0.5, 1.5]
sigma1 = [0.5, 1.5]
depth = [0.02, 0.08]
width = [0.05, 0.1]
contact_impedance = [0.005, 0.02]
[measurement]
current = 1
noise = 0.01
"""


def start_gmsh(gmsh):
    """Gmsh lets a closed pipe end the process, which would kill later tests of dying workers."""
    gmsh.initialize(interruptible=False)
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_IGN)


@pytest.fixture
def cube(tmp_path):
    """The cube of 0.1 m with electrodes on half of two opposite faces, which has 19.35 ohm."""
    gmsh = pytest.importorskip("gmsh")
    pytest.importorskip("meshio")

    def make(version=4.1, order=1, names=("electrode_1", "Electrode_2"), loose=False):
        start_gmsh(gmsh)
        gmsh.option.setNumber("General.Terminal", 0)
        solids = gmsh.model.occ
        halves = [(3, solids.addBox(0, y, 0, 0.1, 0.05, 0.1)) for y in (0, 0.05)]
        if not loose:
            solids.fragment(halves[:1], halves[1:])
        solids.synchronize()
        for name, x, y in zip(names, (0, 0.1), (0, 0.05), strict=True):
            box = np.array([x, y, 0, x, y + 0.05, 0.1]) + np.repeat([-1e-4, 1e-4], 3)
            faces = gmsh.model.getEntitiesInBoundingBox(*box, 2)
            gmsh.model.addPhysicalGroup(2, [tag for _, tag in faces], name=name)
        gmsh.model.addPhysicalGroup(3, [tag for _, tag in gmsh.model.getEntities(3)], name="liquid")
        gmsh.option.setNumber("Mesh.MeshSizeMin", 0.03)
        gmsh.option.setNumber("Mesh.ElementOrder", order)
        gmsh.option.setNumber("Mesh.MshFileVersion", version)
        gmsh.model.mesh.generate(3)
        gmsh.write(str(tmp_path / "body.msh"))
        gmsh.finalize()
        (tmp_path / "probe.toml").write_text(PROBE)
        (tmp_path / "c.csv").write_text("sigma0,sigma1,depth,width,z_1,z_2\n1,1,0.05,0.1,0.01,0.01")
        return tmp_path / "probe.toml", tmp_path / "c.csv"

    return make


@pytest.mark.parametrize(("version", "binary"), [(4.1, 0), (4.1, 1), (2.2, 0)])
@pytest.mark.parametrize(
    ("earlier", "sign"), [([], -1), ([0], 1), ([0, 1, 2, 3], 1), ([0], -1)], ids=str
)
def test_electrode_is_every_face_of_its_group(cube, tmp_path, version, binary, earlier, sign):
    """Between whole opposite sides, R = L / σA + 2z / A = 10 + 2 ohm, which P1 gives exactly."""
    inputs, gmsh = cube(), pytest.importorskip("gmsh")
    start_gmsh(gmsh)
    gmsh.option.setNumber("General.Terminal", 0)
    halves = [(3, gmsh.model.occ.addBox(0, y, 0, 0.1, 0.05, 0.1)) for y in (0, 0.05)]
    gmsh.model.occ.fragment(halves[:1], halves[1:])
    gmsh.model.occ.synchronize()
    sides = [(x - 0.01, -1, -1, x + 0.01, 1, 1) for x in (0, 0.1)]
    faces = [tag for side in sides for _, tag in gmsh.model.getEntitiesInBoundingBox(*side, 2)]
    if earlier:
        gmsh.model.addPhysicalGroup(2, [faces[k] for k in earlier], name="steel")
    gmsh.model.addPhysicalGroup(2, [sign * faces[0], faces[1]], name="electrode_1")
    gmsh.model.addPhysicalGroup(2, faces[2:], name="electrode_2")
    gmsh.model.addPhysicalGroup(3, [1, 2], name="liquid")
    for name, value in ("MeshSizeMin", 0.03), ("MshFileVersion", version), ("Binary", binary):
        gmsh.option.setNumber(f"Mesh.{name}", value)
    gmsh.model.mesh.generate(3)
    gmsh.write(str(tmp_path / "body.msh"))
    gmsh.finalize()
    assert columns(succeed("forward", *inputs, "--direct"))["v_1_2_1"] == pytest.approx(12)


@pytest.fixture
def box():
    """Gmsh, with a meshed cube. Entities of each dimension are embedded, and groups overlap."""
    gmsh = pytest.importorskip("gmsh", minversion="5")  # No earlier one writes format 4.2.
    pytest.importorskip("meshio")
    start_gmsh(gmsh)
    gmsh.option.setNumber("General.Terminal", 0)
    model, solids = gmsh.model, gmsh.model.occ
    solids.addBox(0, 0, 0, 1, 1, 1)
    point = solids.addPoint(0, 0.5, 0.5)
    line = solids.addLine(solids.addPoint(0, 0.2, 0.2), solids.addPoint(0, 0.8, 0.2))
    sheet = solids.addRectangle(0.3, 0.3, 0.5, 0.4, 0.4)
    solids.synchronize()
    model.mesh.embed(0, [point], 2, 1)
    model.mesh.embed(1, [line], 2, 1)
    model.mesh.embed(2, [sheet], 3, 1)
    for name, faces in {"steel": [1, 2, 3], "electrode_1": [1], "electrode_2": [2]}.items():
        model.addPhysicalGroup(2, faces, name=name)
    model.addPhysicalGroup(3, [1], name="liquid")
    gmsh.option.setNumber("Mesh.MeshSizeMin", 0.3)
    model.mesh.generate(3)
    yield gmsh
    gmsh.finalize()


def saved(gmsh, path, version, binary):
    gmsh.option.setNumber("Mesh.MshFileVersion", version)
    gmsh.option.setNumber("Mesh.Binary", binary)
    gmsh.write(str(path))
    assert path.read_bytes().split()[1:3] == [b"%.1f" % version, b"%d" % binary]
    return path


@pytest.mark.parametrize("binary", [0, 1])
def test_format_4_2_gives_the_mesh_of_4_1(box, tmp_path, binary):
    older, newer = (read_mesh(saved(box, tmp_path / "m.msh", v, binary)) for v in (4.1, 4.2))
    view, nodes = box.view.add("values"), box.model.mesh.getNodes()[0]
    box.view.addHomogeneousModelData(view, 0, "", "NodeData", nodes, np.ones(len(nodes)))
    box.view.write(view, str(tmp_path / "view.msh"))
    for mesh in newer, read_mesh(tmp_path / "view.msh"):
        for part in "nodes", "elements", "faces", "owner":
            np.testing.assert_array_equal(getattr(mesh, part), getattr(older, part))
    assert (newer.nodes[newer.faces, 0] == newer.owner[:, None]).all()  # They are at x = 0 and 1.


@pytest.mark.parametrize("binary", [0, 1])
def test_partitions_are_refused(box, tmp_path, binary):
    box.model.mesh.partition(2)
    with pytest.raises(InputError, match="partitions"):
        read_mesh(saved(box, tmp_path / "m.msh", 4.2, binary))


@pytest.mark.parametrize("binary", [0, 1])
def test_a_polyhedron_is_refused_and_leaves_no_hole(box, tmp_path, binary):
    elements, nodes = box.model.mesh.getElementsByType(4)
    box.model.mesh.removeElements(3, 1, elements[:1])
    box.model.mesh.addPolyhedra(1, [], [4], [3] * 4, nodes[[0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3]])
    with pytest.raises(InputError, match="polyhedra"):
        read_mesh(saved(box, tmp_path / "m.msh", 4.2, binary))


@pytest.mark.parametrize(("version", "order"), [(4.1, 1), (2.2, 2)])
def test_coarse_gmsh_cube_converges(cube, version, order):
    inputs = cube(version, order)
    assert columns(succeed("forward", *inputs))["v_1_2_1"] == pytest.approx(19.35, rel=0.003)
    assert columns(succeed("forward", *inputs, "--direct"))["v_1_2_1"] < 19


def test_model_needs_its_mesh_no_more(cube, tmp_path):
    probe, _ = cube()
    succeed("simulate", probe, "-n", 60, "-o", tmp_path / "d.csv")
    succeed("train", probe, "--recipe", "paper", "--data", tmp_path / "d.csv", "-o", tmp_path / "m")
    (tmp_path / "body.msh").unlink()
    assert summary("estimate", tmp_path / "m", tmp_path / "d.csv", "-o", tmp_path / "e")["ok"] > 55


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"loose": True}, "2 loose parts"),
        ({"names": ("electrode_1", "electrode_3")}, "electrode_2 is empty"),
        ({"names": ("anode", "cathode")}, "electrode_1, electrode_2"),
    ],
)
def test_bad_mesh_is_refused(cube, options, words):
    assert words in refusal("forward", *cube(**options))


def test_wrong_height_damage_and_overwriting_are_refused(cube, tmp_path):
    probe, cases = cube()
    mesh = tmp_path / "body.msh"
    assert "also an input" in refusal("forward", probe, cases, "-o", mesh)
    probe.write_text(PROBE.replace("depth = 0.1\n", "depth = 100\n"))
    assert "is 0.1 m high" in refusal("forward", probe, cases)
    mesh.write_bytes(mesh.read_bytes()[:3000])
    assert "not a whole Gmsh mesh" in refusal("forward", probe, cases)
    mesh.write_text("$MeshFormat\n4.3 0 8\n$EndMeshFormat\n")
    assert "version 4.3" in refusal("forward", probe, cases)


@pytest.mark.slow
def test_a_selected_design_finds_the_mesh_from_python_and_from_its_file(cube, tmp_path, in_process):
    cube()
    (tmp_path / "whole.toml").write_text(PROBE)
    found = bedlevel.select_electrodes(tmp_path / "whole.toml", output=tmp_path / "d", jobs=1)
    designs = found.probes[2], tmp_path / "d" / "probe-02.toml"
    first, second = (bedlevel.simulate(design, 2, jobs=1)["v_1_2_1"] for design in designs)
    np.testing.assert_array_equal(first, second)
