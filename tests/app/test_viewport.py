"""What is drawn where, and what dragging does."""

import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from app.mouse import RIGHT, centroid, pull, put
from meshpin.geometry.pose import angle_between
from meshpin_app.viewport.marks import Lines
from meshpin_app.viewport.photo_layer import TILE


def test_a_pixel_of_a_huge_photo_is_drawn_where_its_coordinates_say(user, tmp_path, monkeypatch):
    pixel = np.array([9 * TILE, 150])  # the first of a tile, in a photo wider than any texture limit
    pixels = np.zeros((300, 20_001, 3), np.uint8)
    pixels[pixel[1], pixel[0], 0] = 255
    Image.fromarray(pixels).save(tmp_path / "wide.png")
    user.drop(tmp_path / "wide.png")
    user.wait_for_files()
    user.click_row(user.space.photos.rows, 3)
    user.wait_for_photo()
    viewport, cursor = user.space.viewport, user.spot(pixel)
    cross = pixel + np.array([[[-1, 0], [1, 0]], [[0, -1], [0, 1]]])
    for notches, least_scale in ((20, 2), (9, 16)):
        user.scroll(cursor, notches)
        assert viewport.view.scale > least_scale
        assert np.allclose(viewport.view.to_photo(cursor), pixel)
        ratio = viewport.devicePixelRatioF()
        assert np.abs(centroid(user.screen()[:-60, :, 0]) / ratio - cursor).max() <= 0.5
    monkeypatch.setattr(viewport._overlay, "lines", lambda *_: [Lines(cross, "#00ff00", 2)])
    assert np.abs(centroid(user.screen()[:-60, :, 1]) / ratio - cursor).max() < 0.3


def test_the_outline_lies_on_the_model_and_space_hides_it(user, scene):
    drawn = user.screen()
    QTest.keyPress(user.space.viewport, Qt.Key.Key_Space)
    bare = user.screen()
    QTest.keyRelease(user.space.viewport, Qt.Key.Key_Space)
    assert (user.screen() == drawn).all()
    ratio = user.space.viewport.devicePixelRatioF()
    changed = np.argwhere(np.abs(drawn - bare).max(-1) > 20)[:, ::-1] / ratio
    assert np.abs([changed.min(0), changed.max(0)] - user.spot(scene.box.corners[::2])).max() < 3
    assert len(changed) < 0.25 * np.prod(scene.box[2:]) * (user.space.viewport.view.scale * ratio) ** 2


def test_a_dragged_model_follows_the_cursor_at_any_zoom(user):
    for notches in (0, 6):
        user.scroll(user.model_spot(), notches)
        start = user.model_spot()
        user.drag_model((40, -25))
        assert np.allclose(user.model_spot() - start, (40, -25))


@pytest.mark.parametrize(
    ("motion", "keys"),
    [("turn", Qt.ShiftModifier), ("roll", Qt.ControlModifier), ("near", Qt.ShiftModifier | Qt.ControlModifier)],
)
def test_handles_and_modifier_keys_turn_roll_and_bring_nearer(user, scene, motion, keys):
    handle, centre = user.space.viewport.handles.discs[motion].geometry().center(), user.model_spot()
    start, poses = np.array([handle.x(), handle.y()]), []
    for first, held in ((start, Qt.NoModifier), (start + np.array([40, 0]), keys)):
        user.drag(first, first - (0, 60), keys=held)
        poses.append(user.selection.instance.camera_from_model)
        assert np.allclose(user.model_spot(), centre)
        user.press("Ctrl+Z")
    for pose in poses:
        change, depth = pose.rotation @ scene.truth.rotation.T, pose.apply(scene.mesh.centre)[2]
        if motion == "turn":
            assert (change @ [0, 0, -1])[1] < -0.2 and depth == pytest.approx(2400)  # the near side goes up
        elif motion == "roll":
            assert (change @ [1, 0, 0])[1] < -0.2 and change[2, 2] == pytest.approx(1)  # the right side goes up
        else:
            assert angle_between(pose.rotation, scene.truth.rotation) < 1e-3 and depth < 2200


def test_dragging_over_an_accepted_instance_pans_until_it_is_selected(user, scene):
    user.press("Return")
    spot, beside = user.model_spot(), user.spot((20, 20))
    user.drag(beside, beside)
    assert user.selection.instance is None
    user.drag(spot, spot + 30)
    assert user.selection.instances[0].camera_from_model == scene.truth
    assert np.allclose(user.spot((20, 20)), beside + 30)
    user.drag(spot + 30, spot + 30)
    user.drag_model((10, 0))
    assert user.selection.instance.camera_from_model != scene.truth


def test_the_right_button_searches_beside_the_models_in_any_tool_and_turns_one_that_it_is_on(user, scene):
    for tool in "MPI":
        user.press(tool)
        pull(user, user.spot((100, 30)), user.spot((380, 330)), RIGHT)
        assert user.space.detection.box == pytest.approx((100, 30, 280, 300))
        user.press("Esc", tool)
        put(user, user.spot((50, 60)), RIGHT)
        assert user.space.detection.box == pytest.approx((50, 60, 0, 0))
        user.press("Esc")
    user.selection.select_awaiting()
    user.drag_model((40, 0), button=RIGHT)
    assert angle_between(user.selection.instance.camera_from_model.rotation, scene.truth.rotation) > 10


def test_a_click_picks_the_pixel_that_is_drawn_under_it(user, tmp_path):
    """It is found in the display's own pixels, as an eye would find it."""
    pixels = np.zeros((60, 80, 3), np.uint8)
    pixels[17, 52, 0] = 255
    Image.fromarray(pixels).save(tmp_path / "spot.png")
    user.drop(tmp_path / "spot.png")
    user.wait_for_files()
    user.click_row(user.space.photos.rows, 3)
    user.wait_for_photo()
    seen = centroid(user.screen()[..., 0] > 128) / user.space.viewport.devicePixelRatioF()
    user.space.pinning.pick((0, 0, 0))
    put(user, seen)
    assert user.selection.instance.pins[0].pixel == pytest.approx((52, 17), abs=0.1)


@pytest.mark.parametrize("scale", ["1.5", "2"])
def test_drawing_and_the_mouse_agree_on_a_scaled_display(scale):
    """Qt reads the scale once, so this takes a process of its own."""
    command = [sys.executable, "-m", "pytest", __file__, "-k", "outline_lies or follows_the_cursor or click_picks"]
    result = subprocess.run(command, env=os.environ | {"QT_SCALE_FACTOR": scale}, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def test_the_theme_changes_the_canvas_and_is_remembered(user):
    assert user.screen()[0, 0].max() < 50
    user.menu("View", "Light theme")
    assert user.screen()[0, 0].min() > 200 and user.window.preferences.theme == "light"
