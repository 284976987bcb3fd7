from dataclasses import replace

import cv2
import numpy as np
import pytest

from meshpin.geometry import Camera, Model, Pin, Pose, Proposal
from meshpin.geometry.pin_starts import Ground, likely_start
from meshpin.geometry.pins import shared_focal, solve_pins
from meshpin.geometry.pose import angle_between, rotation_from_vector
from meshpin.render.picking import point_under
from scenes import CAMERA, bracket, pixel_error, pose_of

MESH = bracket()
POSE = pose_of(MESH)
TRUE = Camera.centred(1280, 960, 900)
GUESS = Camera.guess(1280, 960)
LENS = replace(TRUE, distortion=(-0.25, 0.06, 0.001, -0.002))
CORNERS = MESH.vertices[[0, 3, 5, 6, 9, 11, 21, 31]]
FLAT = np.array([[-50, -30, 14], [50, -30, 14], [50, 30, 14], [-50, 30, 14], [0, 10, 14], [20, -5, 14]])


def pins_at(points, pose=POSE, camera=CAMERA, noise=0, seed=0):
    pixels = camera.project(pose.apply(points)) + np.random.default_rng(seed).normal(0, noise, (len(points), 2))
    return [Pin(tuple(point), tuple(pixel)) for point, pixel in zip(points, pixels, strict=True)]


def test_the_lens_is_opencvs_and_can_be_undone():
    lens = replace(TRUE, distortion=(-0.25, 0.06, 0.001, -0.002, 0.01, 0.02, 0.003, 0.001))
    pixels = np.random.default_rng(0).uniform(0, lens.size, (200, 2))
    expected, _ = cv2.projectPoints(lens.rays(pixels), np.zeros(3), np.zeros(3), lens.matrix, np.array(lens.distortion))
    np.testing.assert_allclose(expected[:, 0], pixels, atol=1e-6)
    np.testing.assert_allclose(lens.distorted(lens.undistorted(pixels)), pixels, atol=1e-6)


def test_points_far_outside_do_not_fold_back_into_the_photo():
    far = np.column_stack([np.linspace(1.2, 9, 50), np.zeros(50), np.ones(50)])
    assert (replace(TRUE, distortion=(-0.25,)).project(far)[:, 0] > TRUE.width).all()


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_few_pins_are_met_exactly_and_change_what_they_must(count):
    start = Proposal("", POSE.turned([0.15, -0.1, 0.3], MESH.vertices[4]), CAMERA)
    fit = solve_pins(pins_at(CORNERS[:count]), MESH, CAMERA, start)
    assert fit.residuals.max() < 0.01
    if count == 1:
        depths = [posed.camera_from_model.apply(MESH.centre)[2] for posed in (fit, start)]
        assert depths[0] == pytest.approx(depths[1])
        assert angle_between(fit.camera_from_model.rotation, start.camera_from_model.rotation) < 5
    if count == 3:
        assert pixel_error(MESH, fit, POSE) < 0.1


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("scale", [4e-5, 40])
def test_eight_exact_pins_give_the_focal_length(seed, scale):
    mesh, rng = bracket(scale, (900 * scale, 0, 0)), np.random.default_rng(seed)
    position = np.array([0.5, -0.3, rng.uniform(2, 9)]) * mesh.diameter
    pose = Pose.placing(mesh.centre, position, rotation_from_vector(rng.normal(0, 2, 3)))
    fit = solve_pins(pins_at(CORNERS * scale + (900 * scale, 0, 0), pose, TRUE), mesh, GUESS)
    assert (fit.camera.fx, fit.camera.source) == (pytest.approx(900, rel=0.01), "estimated")
    assert pixel_error(mesh, fit, pose, TRUE) < 0.1
    assert (fit.wrong, fit.doubt) == ((), None)


def test_flat_pins_from_the_front_do_not_pass_for_a_focal_length():
    pose = Pose(np.eye(3), [0, 0, 400])
    fit = solve_pins(pins_at(FLAT, pose, TRUE, noise=0.3), MESH, GUESS)
    assert (fit.doubt, fit.camera) == ("focal", GUESS)
    assert fit.residuals.max() < 1.5


def test_far_flat_pins_may_be_flipped_and_the_start_decides():
    pose = Pose(rotation_from_vector([0.6, 0, 0]), [0, 0, 3000])
    start = Proposal("", pose.turned([0.1, 0.1, 0], MESH.centre), TRUE)
    for seed in range(5):
        fit = solve_pins(pins_at(FLAT[:4], pose, TRUE, 0.3, seed), MESH, TRUE, start)
        assert fit.doubt == "flip"
        assert angle_between(fit.camera_from_model.rotation, pose.rotation) < 10


def test_pins_in_a_line_are_said_to_be():
    assert solve_pins(pins_at(np.linspace(FLAT[0], FLAT[1], 5)), MESH, CAMERA).doubt == "line"


@pytest.mark.parametrize("camera", [TRUE, GUESS])
@pytest.mark.parametrize("wrong", [(0,), (5,), (2, 7)])
def test_wrong_pins_are_named_and_left_out(wrong, camera):
    pins = pins_at(CORNERS, camera=TRUE, noise=0.7)
    for index in wrong:
        pins[index] = replace(pins[index], pixel=tuple(np.add(pins[index].pixel, (45, -30 + 9 * index))))
    fit = solve_pins(pins, MESH, camera)
    assert fit.wrong == wrong
    assert pixel_error(MESH, fit, POSE, TRUE) < 4


def test_careless_pins_are_seldom_called_wrong():
    fits = [solve_pins(pins_at(CORNERS, POSE, TRUE, 3, seed), MESH, TRUE) for seed in range(100)]
    assert sum(bool(fit.wrong or fit.doubt) for fit in fits) <= 4


def test_pins_go_through_the_lens():
    pose = pose_of(MESH, position=(1.9, 1.3, 3.2))
    assert pixel_error(MESH, solve_pins(pins_at(CORNERS, pose, LENS), MESH, LENS), pose, LENS) < 0.01


def test_instances_together_fix_the_focal_length_better_than_alone():
    poses = [pose_of(MESH, 70 * n, 30, (x, y, 5)) for n, (x, y) in enumerate([(-2.5, 1), (2.5, -1.5), (0, 0.5)])]
    together, alone = [], []
    for seed in range(5):
        groups = [(pins_at(CORNERS, pose, TRUE, 1, 3 * seed + n), MESH) for n, pose in enumerate(poses)]
        together.append(shared_focal(groups, GUESS).fx)
        alone += [solve_pins(*group, GUESS).camera.fx for group in groups]
    assert np.abs(np.log(np.divide(together, 900))).mean() < 0.7 * np.abs(np.log(np.divide(alone, 900))).mean()


@pytest.mark.parametrize("camera", [TRUE, LENS])
def test_picking_snaps_to_visible_corners_only(camera):
    points = POSE.apply(MESH.vertices)
    nearest, pixels = points[:, 2].argmin(), camera.project(points)
    np.testing.assert_allclose(point_under(MESH, POSE, camera, pixels[nearest] + 3, 8), MESH.vertices[nearest])
    free = point_under(MESH, POSE, camera, camera.project(POSE.apply([0, 0, 14])), 8, snap=False)
    np.testing.assert_allclose(camera.project(POSE.apply(free)), camera.project(POSE.apply([0, 0, 14])), atol=1e-6)
    hidden = points[:8, 2].argmax()
    assert POSE.apply(point_under(MESH, POSE, camera, pixels[hidden], 4))[2] < points[hidden, 2] - 5
    assert point_under(MESH, POSE, camera, (5, 5), 8) is None


@pytest.mark.parametrize("views", ["upright", "any"])
def test_two_pins_give_the_whole_pose_of_a_model_that_stands_as_another_does(views):
    mesh = bracket()
    true = pose_of(mesh)
    model, beside = Model(mesh, views=views), true @ Pose(rotation_from_vector([0, 0, 1.0]), [150, 40, 0])
    points = mesh.vertices[[mesh.vertices[:, 2].argmax(), mesh.vertices[:, 0].argmax()]]
    pins = [Pin(tuple(point), tuple(CAMERA.project(true.apply(point)))) for point in points]
    start = Proposal("", pose_of(mesh, azimuth=150, elevation=10, position=(0, 0, 5)), CAMERA)
    start = likely_start(pins, model, start, Ground.under([(Model(mesh, views="upright"), beside, 1.0)]), 1.0)
    assert (pixel_error(mesh, solve_pins(pins, mesh, CAMERA, start), true) < 4) == (views == "upright")
