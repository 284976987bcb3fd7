"""The shortcuts that large meshes take give what the plain way does. Their thresholds are lowered here."""

import numpy as np
import pytest
import trimesh
from scipy.spatial.distance import pdist

from meshpin.geometry import Mesh, find_symmetry, simplify


def ring(offset=0):
    torus = trimesh.creation.torus(100, 30, 120, 60)
    return Mesh(np.array(torus.vertices) + offset, np.array(torus.faces, np.int32))


@pytest.mark.parametrize("sides", [(1, 1, 1), (1e-3, 5e-5, 0), (9000, 1, 20)])
def test_extremes_and_diameter_are_exact(monkeypatch, sides):
    vertices = np.random.default_rng(0).uniform(-1, 1, (2000, 3)) * sides + 50
    plain = Mesh(vertices, np.zeros((1, 3), np.int32)).extremes
    monkeypatch.setattr("meshpin.geometry.mesh.MANY_VERTICES", 100)
    mesh = Mesh(vertices, np.zeros((1, 3), np.int32))
    np.testing.assert_array_equal(mesh.extremes, plain)
    assert mesh.diameter == pytest.approx(pdist(vertices).max())


def test_a_mesh_simplified_in_pieces_stays_closed_and_in_place(monkeypatch):
    monkeypatch.setattr(simplify, "STAGE", 5000)
    monkeypatch.setattr(simplify, "PIECE", 2000)
    light = simplify.simplified(ring(offset=1e4), 2000)
    assert len(light.faces) <= 2000
    assert trimesh.Trimesh(light.vertices, light.faces, process=False).is_watertight
    x, y, z = (light.vertices - 1e4).T
    assert np.abs(np.hypot(np.hypot(x, y) - 100, z) - 30).max() < 0.005 * light.diameter


def test_symmetries_are_sought_in_a_lighter_copy(monkeypatch):
    monkeypatch.setattr(find_symmetry, "SEARCHED_FACES", 6000)
    turns = find_symmetry.find_turns(ring(offset=500))
    assert abs(turns.free_axis[2]) == pytest.approx(1, abs=1e-3)
    assert np.abs(turns.pivot).max() < 1e-3


def test_a_large_part_survives_among_small_ones_that_cannot_be_simplified():
    ball, spoke = trimesh.creation.icosphere(3), trimesh.creation.cylinder(1e-3, 1, 8)
    whole = trimesh.util.concatenate([ball, *(spoke.copy().apply_translation((n / 100, 0, 0)) for n in range(30))])
    light = simplify.simplified(Mesh(np.array(whole.vertices), np.array(whole.faces, np.int32)), 200)
    assert len(light.faces) < len(whole.faces)
    assert trimesh.Trimesh(light.vertices, light.faces, process=False).volume == pytest.approx(ball.volume, rel=0.03)
