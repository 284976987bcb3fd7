"""Direct control of a pose: the gizmo, keys, numbers, and poses made from others."""

import numpy as np
import pytest
import trimesh
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from scipy.spatial.transform import Rotation

from app.mouse import open_staged, pull, put, shown_at
from app.scene import CAMERA
from app.user import LEFT
from meshpin.geometry import Pose
from meshpin.geometry.pose import angle_between
from meshpin.geometry.views import view_rotation
from meshpin_app.viewport.gizmo import Part


def pose_of(user):
    return user.selection.instance.camera_from_model


def turn_from(pose, start):
    """In degrees about the camera's axes."""
    return Rotation.from_matrix(pose.rotation @ start.rotation.T).as_rotvec(degrees=True)


@pytest.mark.parametrize(("presses", "in_model_axes"), [(1, True), (2, False)])
def test_each_part_of_the_gizmo_follows_the_cursor_on_its_own_axis(user, scene, presses, in_model_axes):
    viewport, tried = user.space.viewport, 0
    disc = viewport.handles.discs["axes"]
    for _ in range(presses):
        put(user, (disc.geometry().center().x(), disc.geometry().center().y()))
    gizmo, view = viewport.move_tool.gizmo, viewport.view
    axes = scene.truth.rotation.T if in_model_axes else np.eye(3)
    for part, segments in gizmo.parts(view).items():
        points = view.to_screen(segments)
        if part.turns:  # a stretch of the ring's near side, clear of the others
            clear = [each for each in points if all(gizmo.part_at(end + 1, view) == part for end in each)]
            start, step = max(clear, key=lambda each: np.linalg.norm(each[1] - each[0]))
            end = start + 3 * (step - start)
        else:
            start, end = points[0].mean(0), points[0].mean(0) + points[0, 1] - points[0, 0]
        pull(user, start, end)
        turn, shift = turn_from(pose_of(user), scene.truth), (pose_of(user).apply(scene.mesh.centre) - gizmo.centre)
        moved, still, size = (turn, shift, 15) if part.turns else (shift, turn, 0.34 * gizmo.radius)
        assert np.allclose(still, 0, atol=1e-6) and np.allclose(np.cross(moved, axes[part.axis]), 0, atol=1e-6)
        assert moved @ axes[part.axis] == pytest.approx(size, rel=0.35)
        user.press("Ctrl+Z")
        assert pose_of(user) == scene.truth
        tried += 1
    assert tried == (6 if in_model_axes else 5) and (Part(False, 2) in gizmo.parts(view)) == in_model_axes


def test_keys_nudge_finely_and_with_shift_coarsely(user, scene):
    start, history = user.model_spot(), user.space.document.history
    user.press("Right", "Shift+Up")
    assert np.allclose(user.model_spot() - start, (1, -10)) and history.count() == 2
    user.press("Ctrl+Z", "Ctrl+Z")
    for key, turn in (("Ctrl+Left", (0, 0.5, 0)), ("Ctrl+Shift+Down", (5, 0, 0)), ("]", (0, 0, 0.5))):
        user.press(key)
        assert np.allclose(turn_from(pose_of(user), scene.truth), turn)
        user.press("Ctrl+Z")
    user.press("Shift+PgUp")
    assert pose_of(user).apply(scene.mesh.centre)[2] == pytest.approx(2400 / 1.025, rel=0.001)
    user.press("Ctrl+Z")
    for repeat in (False, True, True):  # a key held down
        event = QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_Left, Qt.NoModifier, "", repeat)
        QApplication.sendEvent(user.space.viewport, event)
    assert np.allclose(user.model_spot() - start, (-3, 0)) and history.count() == 1


def test_quarter_turns_and_flips_keep_the_model_in_its_place(user, scene):
    for key, azimuth in (("Q", 125), ("E", -55), ("Y", 215)):
        user.press(key)
        assert np.allclose(pose_of(user).matrix, scene.pose(azimuth).matrix)
        user.press("Ctrl+Z")
    top, bottom = (shown_at(user, (225, 225, height)) for height in (900, 0))
    user.press("Shift+Y")
    assert np.allclose([shown_at(user, (225, 225, height)) for height in (0, 900)], [top, bottom])


def test_number_fields_show_the_pose_and_change_only_what_is_typed(user, scene):
    fields = user.space.pose.fields
    assert [field.text() for field in fields.values()] == ["239.5", "179.5", "2400", "35.0", "20.0", "0.0"]
    user.type(fields["turn"], "60")
    assert np.allclose(pose_of(user).matrix, scene.pose(60).matrix)
    for name, text in (("across", "100,5"), ("distance", "3000"), ("lean", "-12"), ("above", "45")):
        user.type(fields[name], text)
    assert [field.text() for field in fields.values()] == ["100.5", "179.5", "3000", "60.0", "45.0", "-12.0"]
    before = pose_of(user)
    for text in ("far", "0", "nan"):
        user.type(fields["distance"], text)
        assert f"{text} is not a number from" in user.notices and pose_of(user) == before
    user.menu("Pose", "Copy as a matrix")
    assert (np.loadtxt(QApplication.clipboard().text().splitlines()) == before.matrix).all()


def test_a_duplicate_is_a_draft_beside_the_original(user, scene):
    user.press("Return", "Ctrl+D")
    original, copy = user.selection.instances
    assert original.camera_from_model == scene.truth and copy is user.selection.instance and copy.state == "draft"
    assert np.ptp([user.selection.box_of(each).x for each in (original, copy)]) > 0.2 * scene.box.width
    user.press("Ctrl+Z")
    assert len(user.selection.instances) == 1


def test_poses_are_copied_once_from_the_nearest_earlier_photo_that_has_any(user, scene):
    user.press("Ctrl+V")
    assert "No earlier photo" in user.notices
    user.press("Return", "D", "D")
    user.wait_for_photo()
    user.press("Ctrl+V", "Ctrl+V")
    [copy] = user.selection.photo.instances
    assert copy.state == "draft" and scene.error(copy.camera_from_model, copy.camera) < 1e-6


def test_a_swapped_model_stands_as_the_old_one_did_whatever_its_unit(user, scene, tmp_path):
    chair = trimesh.load(scene.mesh_file)
    chair.apply_scale(0.001).apply_translation((5, 0, 0)).export(tmp_path / "metric.ply")
    user.drop(tmp_path / "metric.ply")
    user.wait_for_files()
    user.selection.select_awaiting()
    user.space.pinning.pick((0, 0, 0))
    put(user, shown_at(user, (0, 0, 0)))
    user.pick(user.space.pose.model, "metric")
    [instance] = user.selection.photo.instances
    assert instance.model == "metric" and not instance.pins
    assert np.allclose(user.selection.box_of(instance), scene.box, atol=0.05)


@pytest.mark.parametrize(
    ("slip", "why", "is_undone"),
    [
        (lambda pose: Pose(np.diag([1, -1, -1]), np.zeros(3)) @ pose, "behind the camera", True),
        (lambda pose: Pose(pose.rotation, pose.translation * 1000), "too far away|outside", True),
        (lambda pose: Pose(pose.rotation, pose.translation + np.array([9000, 0, 0])), "outside the photo", False),
    ],
)
def test_an_empty_view_is_explained_and_mended(puppet, newcomer, scene, tmp_path, slip, why, is_undone):
    open_staged(newcomer, tmp_path / "empty", [scene.mesh_file], CAMERA, [("chair", slip(scene.truth))])
    note = newcomer.space.viewport.unseen
    assert note.isVisible() and any(words in note.text.text() for words in why.split("|"))
    newcomer.screen()
    QTest.mouseClick(note.fix, LEFT)
    assert not note.isVisible() and newcomer.selection.box_of(newcomer.selection.instance).width > 50
    assert angle_between(pose_of(newcomer).rotation, view_rotation("+z", 35, 20)) < 0.2
    assert np.allclose(pose_of(newcomer).matrix, scene.truth.matrix) == is_undone
