"""Outlines and pictures as a lens shows them, checked against OpenCV."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree

from meshpin import MeshpinError, Photo
from meshpin.features.straighten import straightened
from meshpin.geometry import Box, Camera, Mesh, Pose
from meshpin.render.edges import visible_edges
from meshpin.render.pictures import draw_outline, model_picture

CORNERS = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]], float)
SQUARE = Mesh(CORNERS, np.array([[0, 1, 2], [0, 2, 3]], np.int32))
IN_A_CORNER = Pose(np.eye(3), [1.6, 0.9, 5])
LENSES = [(-0.25, 0, 0, 0), (0.1, 0.02, 0.004, -0.003)]


def border(lens):
    """The camera, and points all round the square as OpenCV shows them."""
    camera = replace(Camera.centred(640, 480, 500), distortion=lens)
    points = np.linspace(CORNERS, np.roll(CORNERS, -1, 0), 2000, axis=1).reshape(-1, 3)
    pixels, _ = cv2.projectPoints(points, np.zeros(3), IN_A_CORNER.translation, camera.matrix, np.array(lens, float))
    return camera, pixels[:, 0]


@pytest.mark.parametrize("lens", LENSES)
def test_lines_bend_with_the_lens(lens):
    camera, truth = border(lens)
    segments = visible_edges(SQUARE, IN_A_CORNER, camera).segments
    assert KDTree(truth).query(np.vstack([segments[:, 0], segments.mean(1)]))[0].max() < 0.1
    assert KDTree(segments.mean(1)).query(truth)[0].max() < 1
    drawn = draw_outline(np.zeros((480, 640, 3), np.uint8), SQUARE, IN_A_CORNER, camera)
    assert KDTree(truth).query(np.argwhere(drawn[..., 2] > 128)[:, ::-1])[0].max() < 1.5


@pytest.mark.parametrize("lens", LENSES)
def test_a_picture_fills_the_bent_outline(lens):
    camera, truth = border(lens)
    drawn = cv2.moments(model_picture(SQUARE, IN_A_CORNER, camera)[..., 3] / 255)
    wanted = cv2.moments(truth.astype(np.float32))
    assert drawn["m00"] == pytest.approx(wanted["m00"], rel=0.005)
    for moment in ("m10", "m01"):
        # An edge that runs along a row of samples is a quarter of a pixel off at worst, and the lens enlarges that.
        assert drawn[moment] / drawn["m00"] == pytest.approx(wanted[moment] / wanted["m00"], abs=0.3)


def test_lines_reach_across_the_part_that_is_asked_for():
    camera, truth = border(LENSES[0])
    box = Box(*(truth[1000] - 10), 20, 20)
    ends = visible_edges(SQUARE, IN_A_CORNER, camera, box).segments.reshape(-1, 2)
    assert box.x - 3 < ends[:, 0].min() <= box.x and box.x + 20 <= ends[:, 0].max() < box.x + 23


def test_a_model_hides_only_what_is_behind_it():
    camera = Camera.centred(640, 480, 500)
    near, far = (visible_edges(SQUARE, Pose(np.eye(3), at), camera) for at in ([0, 0, 5], [1.5, 0, 8]))
    hidden = near.hides(far.middles, far.depths)
    assert hidden[far.middles[:, 0] < 417].all() and not hidden[far.middles[:, 0] > 420].any()
    assert not far.hides(near.middles, near.depths).any()


def test_a_distorted_photo_too_long_to_straighten_is_refused():
    def strip(width):
        camera = Camera(width, 8, width, width, width / 2, 4, distortion=(-0.6,))
        return Photo(np.zeros((8, width, 3), np.uint8), camera)

    assert straightened(strip(20_000)).camera.width > 25_000
    with pytest.raises(MeshpinError, match="20,000 pixels"):
        straightened(strip(20_001))
