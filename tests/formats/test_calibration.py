import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

from meshpin import Camera, MeshpinError
from meshpin.formats.calibration import fitted_to, read_calibration

CAMERA = Camera(640, 480, 520.5, 521.25, 318.0, 243.5, distortion=(-0.25, 0.1, 0.001, -2e-05, 0.03))

ROS_FILE = """image_width: 640
image_height: 480
camera_name: narrow_stereo/left
camera_matrix:
  rows: 3
  cols: 3
  data: [520.5,   0.     , 318.,
         0, 521.25, 243.5, 0, 0, 1]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.25, 0.1, 0.001, -2e-05, 0.03]
"""
ROS_MESSAGE = "header:\n  stamp:\n    sec: 1\n  frame_id: ''\nheight: 480\nwidth: 640\ndistortion_model: plumb_bob\n"
ROS_MESSAGE += "d:\n" + "".join(f"- {value}\n" for value in CAMERA.distortion)
ROS_MESSAGE += "k:\n" + "".join(f"- {value}\n" for value in CAMERA.matrix.ravel()) + "roi:\n  do_rectify: false\n---\n"
PLAIN_JSON = json.dumps({"mtx": CAMERA.matrix.tolist(), "dist": [CAMERA.distortion], "image_size": CAMERA.size})


def saved_by_opencv(path, **changes):
    entries = {"image_width": 640, "image_height": 480, "camera_matrix": CAMERA.matrix}
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for name, value in (entries | {"distortion_coefficients": np.array([CAMERA.distortion])} | changes).items():
        if value is not None:
            storage.write(name, value)
    storage.release()
    return path


@pytest.mark.parametrize("suffix", [".yml", ".xml", ".json"])
def test_files_from_opencv(tmp_path, suffix):
    assert read_calibration(saved_by_opencv(tmp_path / f"c{suffix}")) == CAMERA


@pytest.mark.parametrize("text", [ROS_FILE, ROS_MESSAGE, PLAIN_JSON], ids=["ros", "message", "json"])
def test_files_from_ros_and_scripts_even_as_notepad_saves_them(tmp_path, text):
    (tmp_path / "校准.txt").write_text(text, "utf-8-sig", newline="\r\n")
    assert read_calibration(tmp_path / "校准.txt") == CAMERA


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"fisheye_model": 1}, "fisheye"),
        ({"distortion_model": "equidistant"}, "fisheye"),
        ({"distortion_model": "fov"}, "lens model is fov"),
        ({"distortion_coefficients": np.ones((1, 12))}, "thin prism"),
        ({"camera_matrix": np.array([[500, 3.0, 320], [0, 500, 240], [0, 0, 1]])}, "skew"),
        ({"camera_matrix": CAMERA.matrix.T.copy()}, "no camera_matrix"),
        ({"image_width": None}, "add image_width"),
    ],
)
def test_what_cannot_be_held_is_refused_by_name(tmp_path, changes, cause):
    with pytest.raises(MeshpinError, match=rf"c\.yml.*{cause}"):
        read_calibration(saved_by_opencv(tmp_path / "c.yml", **changes))


def test_a_file_with_no_size_takes_that_of_a_photo_it_suits(tmp_path):
    path = saved_by_opencv(tmp_path / "c.yml", image_width=None, image_height=None)
    assert read_calibration(path, (640, 480)) == CAMERA
    with pytest.raises(MeshpinError, match="what size"):
        read_calibration(path, (1280, 960))


def test_a_calibration_follows_a_resized_photo_but_not_a_cropped_or_turned_one():
    point = np.array([0.3, -0.2, 1])
    np.testing.assert_allclose(fitted_to(CAMERA, (1280, 960)).project(point), 2 * CAMERA.project(point) + 0.5)
    assert fitted_to(replace(CAMERA, width=4032, height=3024), (1001, 751)).size == (1001, 751)
    assert [fitted_to(CAMERA, size) for size in ((480, 640), (640, 478), (1280, 720))] == [None] * 3
