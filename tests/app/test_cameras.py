"""Calibration files, lens distortion, EXIF and shared cameras."""

import json
import time
from dataclasses import replace

import numpy as np
import pytest
from PIL import ExifTags, Image

from app.scene import CAMERA
from meshpin.geometry import Camera
from meshpin_app.model.cameras import Cameras, turned
from meshpin_app.panels import dialogs
from meshpin_app.panels.camera_dialog import CameraDialog

LENS = Camera(480, 360, 700, 702, 236, 183, "calibrated", (-0.25, 0.05, 0.002, -0.001))
ALL = "All 3 of this size"


def calibration(folder, camera=LENS):
    entries = {"camera_matrix": camera.matrix.tolist(), "dist_coeffs": camera.distortion}
    path = folder / "left eye.json"
    path.write_text(json.dumps(entries | {"image_width": camera.width, "image_height": camera.height}))
    return path


def cameras_on_disk(user, project):
    user.wait(lambda: not user.space.document.saver.pending, 2000)
    return [project.camera(photo) for photo in project.photos()]


def test_a_calibration_is_shared_returns_poses_and_undoes_as_one(user, project, tmp_path):
    user.press("Return", "Return", "A")
    user.answers = [calibration(tmp_path), ALL]
    user.menu("Camera", "Load calibration…")
    assert cameras_on_disk(user, project) == [LENS] * 3 and user.selection.photo.shared_camera == "left-eye"
    assert user.selection.instances[0].state == "returned" and not user.selection.photo.complete
    assert user.space.camera.source.text() == "Focal length calibrated, with lens distortion"
    assert "In 1 of them a pose moved" in user.notices
    user.press("Ctrl+Z")
    assert cameras_on_disk(user, project) == [CAMERA] * 3 and user.selection.photo.complete


def test_a_change_to_a_shared_camera_is_for_all_until_a_photo_leaves(user, project):
    user.menu("Camera", "Share the camera with other photos…")
    assert "only a guess" in user.notices
    user.type(user.space.camera.pixels, "600")
    user.answers = [ALL]
    user.menu("Camera", "Share the camera with other photos…")
    user.type(user.space.camera.pixels, "650")
    user.menu("Camera", "Stop sharing the camera")
    user.type(user.space.camera.pixels, "700")
    assert [camera.fx for camera in cameras_on_disk(user, project)] == [700, 650, 650]
    user.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert [camera.fx for camera in cameras_on_disk(user, project)] == [600] * 3


@pytest.mark.parametrize(
    ("other", "fix", "expected"),
    [
        (LENS.window(-0.5, -0.5, 2, 960, 720), "Scale it", LENS),
        (turned(LENS, clockwise=False), "Turned clockwise", LENS),
        (replace(LENS, width=960, height=540), "Take the focal length", Camera.centred(480, 360, 350, "estimated")),
    ],
)
def test_a_calibration_for_another_size_is_explained_with_its_fix(user, tmp_path, other, fix, expected):
    user.answers = [fix, "This photo only"]
    user.drop(calibration(tmp_path, other))
    user.wait(lambda: not user.answers and user.space.document.history.count(), 5000)
    assert f"is for photos of {other.width} x {other.height}, and this one is 480 x 360" in user.questions[0]
    assert user.selection.photo.camera == expected


@pytest.mark.parametrize("clockwise", [True, False])
def test_a_turned_calibration_sees_the_turned_photo(clockwise):
    x, y, z = np.random.default_rng(0).uniform((-0.3, -0.2, 1), (0.3, 0.2, 1.2), (20, 3)).T
    u, v = LENS.project(np.column_stack([x, y, z])).T
    points, pixels = ([-y, x, z], [359 - v, u]) if clockwise else ([y, -x, z], [v, 479 - u])
    assert turned(LENS, clockwise).project(np.column_stack(points)) == pytest.approx(np.column_stack(pixels))


@pytest.mark.parametrize(
    ("typed", "lens"),
    [
        ("[-0.25, 0.05, 0, 0, 1e-2]", (-0.25, 0.05, 0, 0, 0.01)),
        ("-0.25,0.05", (-0.25, 0.05)),
        ("-0,25 0,05", (-0.25, 0.05)),
        ("-0,25; 0,05", (-0.25, 0.05)),
        ("\N{MINUS SIGN}0,25", (-0.25,)),
        ("much", None),
        ("nan", None),
    ],
)
def test_distortion_is_typed_as_people_write_it(qtbot, typed, lens):
    dialog = CameraDialog(None, CAMERA, 1)
    dialog.distortion.setText(typed)
    dialog.accept()
    assert dialog.camera == (replace(CAMERA, source="calibrated", distortion=lens) if lens else CAMERA)
    assert bool(dialog.complaint.text()) == (lens is None)


def test_exif_is_told_and_can_be_gone_back_to(user, scene, tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 28
    Image.open(scene.photos[0]).save(scene.folder / "z.jpg", exif=exif)
    user.drop(scene.folder / "z.jpg")
    user.wait_for_files()
    user.go_to(3)
    assert user.space.sections["Camera"].summary.text() == "28 mm, from EXIF"
    user.type(user.space.camera.millimetres, "50")
    assert user.space.sections["Camera"].summary.text() == "50 mm, calibrated"
    user.menu("Camera", "Go back to the photo's EXIF")
    assert user.space.camera.source.text() == "Focal length from EXIF"


def test_a_long_refit_can_be_cancelled_and_then_changes_nothing(user, project, tmp_path, monkeypatch):
    def slowly(*_):
        time.sleep(0.02)
        return False

    for name, value in (("UNNOTICED_MS", 0), ("AT_A_TURN", 1)):
        monkeypatch.setattr(dialogs, name, value)
    monkeypatch.setattr(Cameras, "_returns", slowly)
    before = cameras_on_disk(user, project)
    user.answers = [lambda dialog: dialog.cancel()]
    user.space.camera.cameras.share("Share camera", LENS, project.photos())
    assert not user.answers and not user.space.document.history.count()
    assert cameras_on_disk(user, project) == before
