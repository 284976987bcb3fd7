from dataclasses import replace

import numpy as np
import pytest
import trimesh

import meshpin
from meshpin.geometry import Camera, Mesh, Model, Pose, Proposal
from meshpin.geometry.crop import transform
from meshpin.geometry.find_symmetry import find_turns
from meshpin.geometry.placements import Placements
from meshpin.geometry.refit import carry
from scenes import CAMERA, box_of, bracket, photograph, pixel_error, pose_of

MESH = bracket()
POSE = pose_of(MESH, position=(0.2, -0.1, 2.6))


def snapped(pixels, pose, camera=CAMERA, mesh=MESH):
    start = Proposal("model", pose.turned([0.05, -0.04, 0.03], mesh.centre), camera)
    start = replace(
        start,
        camera_from_model=Pose(np.eye(3), np.array([0.012, -0.012, 0.04]) * mesh.diameter) @ start.camera_from_model,
    )
    assert pixel_error(mesh, start, pose, camera) > 4
    return meshpin.Engine("cpu").refine(
        meshpin.Photo(pixels, camera), Model(mesh), start, meshpin.RefineOptions("snap")
    )


@pytest.mark.parametrize("scale", [1, 1e-4])
def test_a_near_pose_ends_within_a_pixel_in_any_unit(scale):
    mesh = bracket(scale, offset=(900 * scale, 0, 0))
    pose = pose_of(mesh, position=(0.2, -0.1, 2.6))
    found = snapped(photograph(mesh, [pose]), pose, mesh=mesh)
    assert pixel_error(mesh, found, pose) < 1
    assert (found.method, found.camera, found.uncertainty.focal) == ("snap", CAMERA, 0)
    assert found.confidence > 0.8


def test_a_partly_hidden_object_is_fitted_and_the_pose_is_less_certain():
    pixels, box = photograph(MESH, [POSE]), box_of(MESH, POSE)
    whole = snapped(pixels.copy(), POSE)
    pixels[:, : int(box.x + 0.4 * box.width)] = (30, 90, 60)
    hidden = snapped(pixels, POSE)
    assert pixel_error(MESH, hidden, POSE) < 3
    assert hidden.uncertainty.depth > whole.uncertainty.depth


def test_an_object_cut_by_the_edge_of_the_photo_is_fitted():
    pose = pose_of(MESH, position=(0.92, 0, 2.6))
    assert box_of(MESH, pose).corners[2, 0] > CAMERA.width + 25
    assert pixel_error(MESH, snapped(photograph(MESH, [pose]), pose), pose) < 3


def test_an_unknown_focal_length_is_solved_to_within_its_stated_uncertainty():
    true, guess = Camera.centred(320, 240, 260), Camera.guess(320, 240)
    pose = pose_of(MESH, position=(0.1, 0, 1.4))
    found = snapped(photograph(MESH, [pose], true), carry(pose, true, guess, MESH.centre), guess)
    assert abs(np.log(found.camera.fx / true.fx)) < 3 * found.uncertainty.focal < 0.3
    assert pixel_error(MESH, found, pose, true) < 1.5


def test_a_pose_on_a_blank_photo_stays_where_it_is_with_no_confidence():
    photo, start = meshpin.Photo(np.full((240, 320, 3), 99, np.uint8), CAMERA), Proposal("model", POSE, CAMERA)
    found = meshpin.Engine("cpu").refine(photo, Model(MESH), start, meshpin.RefineOptions("snap"))
    assert pixel_error(MESH, found, POSE) < 5
    assert found.confidence < 0.3


def test_jacobians_predict_a_small_move():
    rng = np.random.default_rng(0)
    placements = Placements.of([Proposal("", POSE, CAMERA)], MESH, CAMERA, hold_focal=False)
    points, step = rng.uniform(-0.4, 0.4, (1, 20, 3)), rng.normal(0, 1e-3, (1, 7))
    before, after = (transform(poses.projections(CAMERA), points) for poses in (placements, placements.moved(step)))
    np.testing.assert_allclose(placements.jacobians(CAMERA, points) @ step[0], after - before, atol=2e-3)


def mesh_of(solid, colours=None):
    return Mesh(np.array(solid.vertices), np.array(solid.faces, np.int32), colours)


def test_symmetries_are_found_whatever_the_axes_and_paint_breaks_them():
    tilt = trimesh.transformations.euler_matrix(0.3, 1.1, 2.0)
    block = trimesh.creation.box((1, 2, 3))
    painted = np.zeros((12, 3, 3), np.uint8)
    painted[block.face_normals[:, 2] > 0.5] = 255
    meshes = [
        MESH,
        mesh_of(block),
        mesh_of(block, painted),
        mesh_of(trimesh.creation.cylinder(1, 3, 6).apply_transform(tilt)),
    ]
    assert [len(find_turns(mesh).rotations) for mesh in meshes] == [1, 4, 2, 12]
    cone = find_turns(mesh_of(trimesh.creation.cone(1, 3, 64).apply_transform(tilt)))
    assert abs(cone.free_axis @ tilt[:3, 2]) == pytest.approx(1)
