from dataclasses import replace

import numpy as np
import pytest
import trimesh

import meshpin
from meshpin.compute import CPU
from meshpin.geometry import Camera, Mesh, Model, Pin, Pose, Proposal
from meshpin.geometry.crop import transform
from meshpin.geometry.find_symmetry import find_turns
from meshpin.geometry.pins import residuals, solve_pins
from meshpin.geometry.placements import Placements
from meshpin.geometry.refit import carry
from meshpin.pipeline.focal import solving_focal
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


@pytest.mark.parametrize("method", ["snap", "auto"])
@pytest.mark.parametrize("offsets", [[(6, 0)], [(0.4, 0), (0, -0.5)], [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1)]])
def test_pins_hold_even_against_the_edges(method, offsets):
    points = MESH.vertices[[0, 7, 9, 21, 31]][: len(offsets)]
    pins = [Pin(tuple(p), tuple(CAMERA.project(POSE.apply(p)) + by)) for p, by in zip(points, offsets, strict=True)]
    start = Proposal("model", POSE.turned([0.08, -0.06, 0.05], MESH.centre), CAMERA)
    photo, options = meshpin.Photo(photograph(MESH, [POSE]), CAMERA), meshpin.RefineOptions(method)
    found = meshpin.Engine("cpu").refine(photo, Model(MESH, views="upright"), start, options, pins)
    alone = solve_pins(pins, MESH, CAMERA, start).residuals
    assert (residuals(pins, found.camera_from_model, found.camera) < alone + 0.85).all()
    assert pixel_error(MESH, found, POSE) < (9 if len(pins) == 1 else 2)


def test_pins_keep_a_pose_certain_where_the_photo_shows_no_edges():
    pins = [Pin(tuple(p), tuple(CAMERA.project(POSE.apply(p)))) for p in MESH.vertices[[0, 7, 9, 21, 31]]]
    blank, start = (
        meshpin.Photo(np.full((*CAMERA.size[::-1], 3), 128, np.uint8), CAMERA),
        Proposal("model", POSE, CAMERA),
    )
    loose, held = (
        meshpin.Engine("cpu").refine(blank, Model(MESH), start, meshpin.RefineOptions("snap"), each).uncertainty
        for each in ((), pins)
    )
    assert held.rotation < 4 and loose.rotation > 10


def test_an_object_in_the_corner_of_a_distorted_photo_is_found_and_fitted():
    lens = replace(Camera.centred(480, 360, 400), distortion=(-0.25, 0.05))
    pose = pose_of(MESH, position=(1.45, 1.0, 3.6))
    photo, box = meshpin.Photo(photograph(MESH, [pose], lens), lens), box_of(MESH, pose, lens)
    engine, model = meshpin.Engine("cpu"), Model(MESH, views="upright")
    found = engine.detect(photo, model, box)[0]
    assert (found.camera, found.box) == (lens, box)
    assert pixel_error(MESH, found, pose, lens) < 1
    again = engine.refine(photo, model, found, meshpin.RefineOptions("snap"))
    assert (again.camera, again.box) == (lens, box)
    assert pixel_error(MESH, again, pose, lens) < 1


def test_the_instances_of_a_photo_agree_on_its_focal_length():
    true, guess = Camera.centred(640, 400, 450), Camera.guess(640, 400)
    poses = [pose_of(MESH, 30 + 100 * n, 30, (x, 0.1, 2.8)) for n, x in enumerate([-1.2, 0, 1.2])]
    photo, model = meshpin.Photo(photograph(MESH, poses, true), guess), Model(MESH, views="upright")
    searches = [meshpin.Search("model", box_of(MESH, pose, true)) for pose in poses]
    *_, last = meshpin.Engine("cpu").detecting(photo, [model], searches, meshpin.DetectOptions(top=1))
    [camera] = {found.camera for found in last.proposals}
    assert camera.fx == pytest.approx(450, rel=0.03)
    assert max(pixel_error(MESH, found, pose, true) for found, pose in zip(last.proposals, poses, strict=True)) < 1

    starts = [(MESH, Proposal("model", carry(pose, true, guess, MESH.centre), guess), ()) for pose in poses]
    *_, last = solving_focal(photo, starts, CPU)
    assert last.proposals[0].camera.fx == pytest.approx(450, rel=0.03)
