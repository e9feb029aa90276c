"""Each shape's mesh has the volume, surface and electrodes of the body that it stands for."""

from dataclasses import replace

import numpy as np
import pytest

from bedlevel.fem.mesh import check
from bedlevel.fem.shapes import WEDGES, Rod, Tee, Wall
from tests.fem import meshes

TEE = Tee(0.5, 1, 0.08, 0.06, 0.7, 0.6, np.array([0, -0.2, 0.15]), np.array([0.3, 0.7, 0.7]))
ROD = Rod(0.5, 1, 0.06, 0.8, 0.05, np.array([0.2, 0.45, 0.7]))
WALL = Wall(0.2, 0.4, 0.08, 0.1, np.array([1, 3, 5, 1, 4.0]), np.array([0.1] * 3 + [0.3] * 2))


def build(shape, level):
    mesh = shape.mesh(level, lambda d: np.full_like(d, 0.25))
    check(mesh)
    return mesh


def centroids(mesh):
    """(L, 3), of the electrodes."""
    area = meshes.measures(mesh.nodes, mesh.faces)
    moments = [np.bincount(mesh.owner, area * x) for x in mesh.nodes[mesh.faces].mean(axis=1).T]
    return np.transpose(moments / np.bincount(mesh.owner, area))


def assert_polygon_converges(coarse, fine, exact):
    """An inscribed polygon falls short, by a quarter as much when its sides are halved."""
    assert coarse < fine < exact
    assert fine + (fine - coarse) / 3 == pytest.approx(exact, rel=3e-3)


@pytest.mark.parametrize(
    "tee",
    [
        TEE,
        replace(TEE, offsets=np.array([0, -0.27, 0.27]), depths=np.array([0.03, 0.7, 0.7])),
        replace(TEE, crossbar_length=0.95),
    ],
    ids=["plain", "flush electrodes", "long crossbar"],
)
def test_tee(tee):
    coarse, fine = build(tee, 1), build(tee, 2)
    width, stem = tee.bar_width, tee.crossbar_depth - tee.bar_width / 2
    exact = np.pi * tee.radius**2 * tee.depth - width**2 * (stem + tee.crossbar_length)
    assert_polygon_converges(meshes.volume(coarse), meshes.volume(fine), exact)
    for mesh in coarse, fine:
        np.testing.assert_allclose(meshes.electrode_areas(mesh), 4 * width * tee.electrode_length)
        np.testing.assert_allclose(centroids(mesh)[:, 0], tee.offsets, atol=1e-9)
        np.testing.assert_allclose(-centroids(mesh)[:, 2], tee.depths)


def test_tee_has_no_boundary_but_the_tank_and_the_probe():
    mesh = build(TEE, 2)
    skin = meshes.boundary(mesh.elements)
    x, y, z = mesh.nodes[skin].T
    tank = (np.hypot(x, y) > TEE.radius - 1e-9).all(0) | (np.abs(y) < 1e-9).all(0)
    # The wall is flat opposite each end of the crossbar, over the bar's width.
    tank |= (np.abs(x) > np.sqrt(TEE.radius**2 - 0.04**2) - 1e-9).all(0)
    tank |= (z == 0).all(0) | (z == -TEE.depth).all(0)
    probe = mesh.copies * meshes.measures(mesh.nodes, skin[~tank]).sum()
    # The sides of stem and crossbar, and the crossbar's two ends, less the joint.
    assert probe == pytest.approx(4 * 0.08 * (0.66 + 0.6) + 0.08**2, rel=1e-9)


@pytest.mark.parametrize("level", [1, 2])
@pytest.mark.parametrize(
    "rod",
    [ROD, replace(ROD, depths=np.array([0.025, 0.4, 0.775])), replace(ROD, length=1)],
    ids=["plain", "flush rings", "down to the floor"],
)
def test_rod(rod, level):
    mesh, skin = build(rod, level), rod.diameter / 2
    section = rod.radius * rod.depth - skin * rod.length
    exact = np.pi * (rod.radius**2 * rod.depth - skin**2 * rod.length)
    wedge = (2 * np.pi / WEDGES) ** 2  # bounds the error of flat sides
    assert meshes.volume(mesh) == pytest.approx(exact, rel=wedge)
    ring = np.pi * rod.diameter * rod.electrode_length
    np.testing.assert_allclose(meshes.electrode_areas(mesh), ring, rtol=wedge)
    np.testing.assert_allclose(-centroids(mesh)[:, 2], rod.depths)
    outside = rod.radius * (rod.depth + rod.radius) + skin * rod.length
    outside -= skin**2 * (rod.length == rod.depth)
    surface = 2 * section + 2 * np.pi * outside / WEDGES
    assert meshes.surface(mesh) == pytest.approx(surface, rel=1e-5)


@pytest.mark.parametrize(
    "wall",
    [WALL, Wall(0.2, 0.1, 0.08, 0.1, np.array([1, 3, 5.0]), np.full(3, 0.05))],
    ids=["two rings", "full height"],
)
def test_wall(wall):
    coarse, fine = build(wall, 1), build(wall, 2)
    r, area = wall.radius, wall.electrode_width * wall.electrode_length
    assert_polygon_converges(meshes.volume(coarse), meshes.volume(fine), np.pi * r**2 * wall.depth)
    surface = 2 * np.pi * r * (r + wall.depth)  # an open seam would add to it
    assert_polygon_converges(meshes.surface(coarse), meshes.surface(fine), surface)
    np.testing.assert_allclose(meshes.electrode_areas(fine), area, rtol=2e-3)
    x, y, z = centroids(fine).T
    np.testing.assert_allclose(np.arctan2(y, x) % (2 * np.pi), wall.angles, atol=1e-4)
    np.testing.assert_allclose(-z, wall.depths)
