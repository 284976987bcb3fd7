"""Suggested symmetries, and the turns that confirmed ones stand for."""

import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree

from meshpin.geometry import Mesh, Pose
from meshpin.geometry.find_symmetry import find_turns, suggest_symmetries, symmetry_about, turns_of
from meshpin.geometry.pose import angle_between, rotation_from_vector
from meshpin.geometry.symmetry import Symmetries

LEGS = [((x, y, 0), (x + 5, y + 5, 45)) for x in (0, 55) for y in (0, 55)]
TABLE = [*LEGS, ((0, 0, 45), (60, 60, 50))]
CHAIR = [*TABLE, ((0, 0, 50), (5, 60, 100))]
PLACES = {
    "as made": (1, Pose(np.eye(3), (0, 0, 0))),
    "tiny and off-centre": (1e-4, Pose(np.eye(3), (3, -2, 1))),
    "huge and tilted": (100, Pose(rotation_from_vector((0.3, -0.5, 0.9)), (1e6, 0, -2e5))),
}


def blocks(bounds):
    return trimesh.util.concatenate([trimesh.creation.box(bounds=each) for each in bounds])


def placed(shape, place="as made"):
    scale, pose = PLACES[place]
    return Mesh(pose.apply(shape.vertices * scale), shape.faces.astype(np.int32))


def greatest_gap(mesh, pose):
    return KDTree(mesh.vertices).query(pose.apply(mesh.vertices))[0].max() / mesh.diameter


@pytest.mark.parametrize("place", PLACES)
def test_a_square_table_is_four_fold_a_cylinder_continuous_and_a_chair_neither(place):
    table, chair = placed(blocks(TABLE), place), placed(blocks(CHAIR), place)
    up = PLACES[place][1].rotation[:, 2]
    [(axis, fold)] = suggest_symmetries(table).axes()
    assert (fold, abs(axis @ up)) == (4, pytest.approx(1))
    assert max(greatest_gap(table, pose) for pose in suggest_symmetries(table).discrete) < 1e-6
    assert suggest_symmetries(chair) == Symmetries()

    cylinder = placed(trimesh.creation.cylinder(20, 70, 64), place)
    [line], [flip] = suggest_symmetries(cylinder).continuous, suggest_symmetries(cylinder).discrete
    assert abs(line.axis @ up) == pytest.approx(1)
    assert np.abs(line.offset - cylinder.vertices.mean(0)).max() < 1e-6 * cylinder.diameter
    assert flip.rotation @ up == pytest.approx(-up, abs=1e-6)


def test_the_half_turns_of_a_tilted_nut_are_exact():
    nut = placed(trimesh.creation.cylinder(20, 14, 6), "huge and tilted")
    assert [fold for _, fold in suggest_symmetries(nut).axes()] == [6, 2, 2, 2, 2, 2, 2]
    assert max(greatest_gap(nut, pose) for pose in suggest_symmetries(nut).discrete) < 1e-6


def test_a_ball_turns_about_every_axis():
    assert len(suggest_symmetries(placed(trimesh.creation.icosphere(3))).continuous) == 3


@pytest.mark.parametrize("shape", [blocks(TABLE), trimesh.creation.cylinder(20, 70, 64)])
def test_a_confirmed_suggestion_stands_for_the_turns_that_were_found(shape):
    mesh = placed(shape, "huge and tilted")
    found, given = turns_of(mesh, None), turns_of(mesh, suggest_symmetries(mesh))
    assert found is find_turns(mesh)
    assert len(given.rotations) == len(found.rotations)
    assert angle_between(given.rotations[:, None], found.rotations).min(1).max() < 0.01
    assert (given.rotations[0] == np.eye(3)).all()
    assert (given.free_axis is None) == (found.free_axis is None)
    np.testing.assert_allclose((given.pivot - found.pivot) @ (np.eye(3) - given.rotations).mT, 0, atol=1e-6)


def test_given_symmetries_overrule_the_mesh_and_are_remembered_by_value():
    table, up = placed(blocks(TABLE)), np.array([0.0, 0, 1])
    assert len(turns_of(table, Symmetries()).rotations) == 1
    assert len(turns_of(table, symmetry_about(table, up, 2)).rotations) == 2
    assert turns_of(table, symmetry_about(table, up, 2)) is turns_of(table, symmetry_about(table, up, 2))
    assert greatest_gap(table, symmetry_about(table, up, 2).discrete[0]) < 1e-9
