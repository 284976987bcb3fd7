import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation

from meshpin.geometry import Camera, Mesh, Pose
from meshpin.geometry.box import overlap
from meshpin.geometry.crop import Crops, transform
from meshpin.geometry.pose import angle_between, rotation_from_vector, rotation_towards
from meshpin.geometry.refit import refit
from meshpin.geometry.views import up_vector, view_rolls, view_rotation, view_rotations
from scenes import CAMERA, bracket, pose_of

quick = settings(max_examples=25, deadline=None, derandomize=True)


@quick
@given(st.integers(0, 2**32 - 1))
def test_a_pose_composes_and_inverts_as_its_matrix(seed):
    rng = np.random.default_rng(seed)
    a, b = (Pose(rotation_from_vector(rng.normal(size=3)), rng.normal(size=3)) for _ in range(2))
    np.testing.assert_allclose((a @ b.inverse()).matrix, a.matrix @ np.linalg.inv(b.matrix), atol=1e-12)


def test_rotation_vectors_agree_with_scipy():
    vectors = np.vstack([np.random.default_rng(0).normal(size=(9, 3)), np.zeros(3)])
    np.testing.assert_allclose(rotation_from_vector(vectors), Rotation.from_rotvec(vectors).as_matrix(), atol=1e-12)


@pytest.mark.parametrize("matrix", [np.diag([1, 1, -1]), 2 * np.eye(3), np.full((3, 3), np.nan)])
def test_a_mirror_a_scaling_or_a_gap_is_no_pose(matrix):
    with pytest.raises(ValueError, match="pose"):
        Pose(matrix, np.zeros(3))


@quick
@given(st.integers(0, 2**32 - 1))
def test_the_diameter_is_the_greatest_distance_between_vertices(seed):
    rng = np.random.default_rng(seed)
    vertices = rng.normal(size=(300, 3)) * rng.uniform(0.1, 3, 3) + 1e4
    assert Mesh(vertices, np.array([[0, 1, 2]])).diameter == pytest.approx(pdist(vertices).max())


def test_a_window_keeps_pixel_centres():
    point = CAMERA.rays([10, 20])
    np.testing.assert_allclose(CAMERA.window(9.5, 19.5, 3, 3, 3).project(point), [1, 1], atol=1e-9)


def test_a_crop_is_centred_on_what_it_is_aimed_at():
    crops = Crops.aimed(CAMERA.rays([290, 30]), [0, 1], 900, (40, 60))
    np.testing.assert_allclose(transform(crops.photo_from_crop(CAMERA), crops.centre[None]), [[[290, 30]]] * 2)
    np.testing.assert_allclose(rotation_towards(np.array([3.0, 0, 4]))[:, 2], [0.6, 0, 0.8])


@pytest.mark.parametrize("up", ["+x", "-x", "+y", "-y", "+z", "-z"])
def test_the_up_axis_points_up_in_the_photo(up):
    np.testing.assert_allclose(view_rotation(up, 70, 0) @ up_vector(up), [0, -1, 0], atol=1e-12)
    assert (view_rotation(up, 70, 40) @ up_vector(up))[2] < 0  # seen from above, the top is nearer


@pytest.mark.parametrize("views", ["any", "upright"])
def test_views_and_rolls_cover_their_range(views):
    rng = np.random.default_rng(0)
    wanted = Rotation.random(200, rng=rng).as_matrix()
    if views == "upright":
        angles = rng.uniform([0, -10, -45], [360, 90, 45], (200, 3))
        wanted = np.array(
            [rotation_from_vector([0, 0, np.radians(r)]) @ view_rotation("+y", a, e) for a, e, r in angles]
        )
    rolls = rotation_from_vector(np.outer(view_rolls(views, 14), [0, 0, 1]))
    grid = (rolls[:, None] @ view_rotations("+y", views, 14)).reshape(-1, 3, 3)
    assert angle_between(wanted[:, None], grid).min(1).max() < 14


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
def test_a_refitted_pose_looks_the_same_and_reports_its_shift(scale):
    mesh = bracket(scale, offset=(900 * scale, 0, 0))
    pose, longer = pose_of(mesh), CAMERA.with_focal(440)
    fitted, shift = refit(pose, CAMERA, longer, mesh)
    moved = longer.project(fitted.apply(mesh.extremes)) - CAMERA.project(pose.apply(mesh.extremes))
    assert shift == pytest.approx(np.linalg.norm(moved, axis=1).max())
    assert 0 < shift < 1.5


def test_overlap_of_boxes():
    np.testing.assert_allclose(overlap([[0, 0, 2, 2], [5, 5, 1, 1]], [1, 0, 2, 2]), [1 / 3, 0])


def test_a_camera_needs_a_focal_length():
    with pytest.raises(ValueError, match="focal"):
        Camera.centred(10, 10, 0)
