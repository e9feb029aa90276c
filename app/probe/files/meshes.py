"""Gmsh meshes in, through the optional meshio; VTK files out."""

import io
import re
import warnings
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ....fem.arrays import Floats, Ints
from ....fem.converged import MAX_ELEMENTS
from ....fem.mesh import Mesh, check, group_rows, signed_volumes
from ...files.output import writing
from ...runtime.errors import InputError, located
from ...runtime.extras import require
from ..geometry import check_count

TETRAHEDRA = {b"4", b"11", b"29"}  # Gmsh's element types, of the first three orders


def read_mesh(path: Path) -> Mesh:
    """The tetrahedra of a Gmsh file, with its physical surfaces electrode_1, ... as electrodes."""
    with located(path):
        data, groups = _read_gmsh(path)
        if strangers := {c.type for c in data.cells if c.dim == 3 and "tetra" not in c.type}:
            raise InputError(f"it has {strangers.pop()} cells. Mesh it with tetrahedra alone.")
        blocks = [c.data[:, :4] for c in data.cells if "tetra" in c.type]
        if not blocks:
            raise InputError("it has no tetrahedra. Mesh it in 3D, with a physical volume.")
        _check_size(sum(map(len, blocks)))
        patches = _electrodes(data, groups)
        cells = np.vstack(blocks)  # version 2.2 repeats an element for each of its physical groups
        cells = cells[np.sort(np.unique(group_rows(cells)[0], return_index=True)[1])]
        used, elements = np.unique(cells, return_inverse=True)
        for number, patch in enumerate(patches, 1):
            if not len(patch) or not np.isin(patch, used).all():
                raise InputError(
                    f"electrode_{number} is empty, or is not part of the volume's surface."
                    " Fragment the volume with it, number without gaps, and do not Save All."
                )
        owner = np.repeat(np.arange(len(patches)), [len(patch) for patch in patches])
        faces = np.searchsorted(used, np.vstack(patches))
        mesh = Mesh(data.points[used], elements.reshape(-1, 4), faces, owner)
        if not (np.abs(mesh.nodes) < 1e12).all():
            raise InputError("a node's place is not a plain number. Mesh it again, in metres.")
        try:
            check(mesh)
        except ValueError as error:
            raise InputError(f"{error}. Mend the geometry, and mesh it again.") from None
        return mesh


def _check_size(tetrahedra: int) -> None:
    if tetrahedra > MAX_ELEMENTS:
        raise InputError(
            f"it has more than the limit of {MAX_ELEMENTS:,} tetrahedra. Mesh it more coarsely."
        )


def _foresee_size(path: Path) -> None:
    """meshio is slow on a huge text file, so its tetrahedra are counted first."""
    with path.open("rb") as file:
        opening = file.read(40)
        if newer := re.match(rb"\$MeshFormat\s+(4\.[3-9]|[5-9])", opening):
            raise InputError(
                f"version {newer[1].decode()} of Gmsh's format cannot be read."
                " Save it as version 4.1, with Mesh.MshFileVersion = 4.1."
            )
        if not re.match(rb"\$MeshFormat\s+\S+ 0", opening):
            return
        any(line.startswith(b"$Elements") for line in file)
        sizes, count = list(map(int, next(file).split())), 0
        if len(sizes) > 1:  # version 4: blocks of one type each
            for _ in range(sizes[0]):
                *_, kind, size = next(file).split()
                count += int(size) * (kind in TETRAHEDRA)
                _check_size(count)
                deque(islice(file, int(size)), 0)
        elif sizes[0] > MAX_ELEMENTS:
            kinds = (line.split(None, 2)[1] for line in islice(file, sizes[0]))
            found = islice(filter(TETRAHEDRA.__contains__, kinds), MAX_ELEMENTS + 1)
            _check_size(len(list(found)))


def _read_entities(path: Path) -> tuple[dict[int, list[int]] | None, list[slice]]:
    """The surfaces in each physical group (None before version 4.1), and the bytes that 4.2 adds.

    meshio keeps only a surface's first group. A tag's sign is no more than an orientation.
    Version 4.2 ends each entity but a point with a list of those that are embedded in it.
    """
    with path.open("rb") as file:
        any(line.startswith(b"$MeshFormat") for line in file)
        version, binary, size = next(file).decode().split()
        if version not in ("4", "4.1", "4.2"):
            return None, []
        groups, added = dict[int, list[int]](), list[slice]()
        if not any(line.startswith(b"$Entities") for line in file):
            return groups, added

        def read(kind: str, count: int) -> Any:
            return np.fromfile(file, kind, count, sep="" if binary == "1" else " ").tolist()

        for dimension, count in enumerate(read(f"u{size}", 4)):
            for _ in range(count):
                (entity,) = read("i4", 1)
                read("f8", 6 if dimension else 3)  # its bounding box, or a point's place
                for tag in read("i4", *read(f"u{size}", 1)):
                    if dimension == 2:
                        groups.setdefault(abs(tag), []).append(entity)
                if dimension:
                    read("i4", *read(f"u{size}", 1))  # the entities that bound it
                if dimension and version == "4.2":
                    start = file.tell()
                    (embedded,) = read(f"u{size}", 1)
                    read("i4", 2 * embedded)  # Each has a dimension and a tag.
                    added.append(slice(start, file.tell()))
        return groups, added


@contextmanager
def _without(path: Path, added: list[slice]) -> Iterator[Path]:
    """The file, or a copy without what version 4.2 has `added`, since meshio knows only 4.1."""
    if not added:
        yield path
        return
    content = path.read_bytes()
    if b"\n$Polytopes" in content:  # meshio would skip them, and so leave holes.
        raise InputError("it has polygons or polyhedra. Mesh it with tetrahedra alone.")
    with TemporaryDirectory() as folder:
        copy, start = Path(folder, "copy.msh"), 0
        with copy.open("wb") as file:
            for part in added:
                file.write(content[start : part.start])
                start = part.stop
            end = content.index(b"$EndElements")  # The views that may follow have changed too.
            file.write(content[start:end])
        yield copy


def _read_gmsh(path: Path) -> tuple[Any, dict[int, list[int]] | None]:
    require("meshio", "reading a mesh")
    import meshio

    try:
        _foresee_size(path)
        with redirect_stderr(io.StringIO()), warnings.catch_warnings(action="ignore"):
            groups, added = _read_entities(path)
            with _without(path, added) as readable:
                return meshio.gmsh.read(readable), groups
    except InputError, OSError:
        raise
    except Exception:  # meshio lets every kind of error out of a damaged file
        raise InputError(
            "it is not a whole Gmsh mesh."
            " Save it as .msh, version 2.2, 4.1 or 4.2,"
            " without Save All, partitions or parametric nodes."
        ) from None


def _electrodes(data: Any, groups: dict[int, list[int]] | None) -> list[Ints]:
    """The triangles (F, 3) of each electrode, in order of their numbers."""
    tags = {
        int(match[1]): tag
        for name, (tag, dimension) in data.field_data.items()
        if dimension == 2 and (match := re.fullmatch(r"electrode[ _-]?(\d+)", name.strip().lower()))
    }
    if not tags or 0 in tags:
        raise InputError("name its electrodes' physical surfaces electrode_1, electrode_2, ...")
    check_count(max(tags))
    # An older version marks each triangle with its group, and 4.1 or 4.2 with its surface.
    marks = data.cell_data["gmsh:physical" if groups is None else "gmsh:geometrical"]
    blocks = [k for k, cells in enumerate(data.cells) if "triangle" in cells.type]
    patches = []
    for number in range(1, max(tags) + 1):
        tag = tags.get(number, np.nan)
        wanted = [tag] if groups is None else groups.get(tag, [])
        faces = [data.cells[k].data[np.isin(marks[k], wanted), :3] for k in blocks]
        patches.append(np.vstack([np.empty((0, 3), np.intp), *faces]))
    return patches


def write_vtk(
    path: Path, mesh: Mesh, potential: Floats, conductivity: Floats, numbers: list[int]
) -> None:
    """The mesh with its nodes' potential (N,) V and electrode, and its elements' σ (E,) S/m."""
    electrode = np.zeros(len(mesh.nodes))
    electrode[mesh.faces] = np.array(numbers)[mesh.owner, None]
    nodes, elements = len(mesh.nodes), len(mesh.elements)
    inverted = signed_volumes(mesh.nodes[mesh.elements]) < 0
    cells = np.where(inverted[:, None], mesh.elements[:, [1, 0, 2, 3]], mesh.elements)
    scalars = "SCALARS {} double\nLOOKUP_TABLE default".format
    sections: list[tuple[str, Floats | Ints]] = [
        (f"POINTS {nodes} double", mesh.nodes),
        (f"CELLS {elements} {5 * elements}", np.column_stack([np.full(elements, 4), cells])),
        (f"CELL_TYPES {elements}", np.full(elements, 10)),
        (f"POINT_DATA {nodes}\n{scalars('potential')}", potential),
        (scalars("electrode"), electrode),
        (f"CELL_DATA {elements}\n{scalars('conductivity')}", conductivity),
    ]
    with writing(path) as stream:
        stream.write("# vtk DataFile Version 3.0\nbedlevel\nASCII\nDATASET UNSTRUCTURED_GRID\n")
        for heading, values in sections:
            np.savetxt(stream, values, "%.15g", header=heading, comments="")
