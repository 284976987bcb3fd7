"""The 3D view of a model, and the library of models."""

import numpy as np
import pytest
import trimesh
from msgspec.structs import replace
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from meshpin.geometry.pose import angle_between
from meshpin.geometry.symmetry import Symmetries
from meshpin.project.second import SecondLabelling
from meshpin_app.panels.model_canvas import Sphere

LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
TOP_CORNERS = (50.0, 0.0, 900.0), (50.0, 450.0, 900.0)  # of the chair's back


def click(canvas, point, off=(2, 2), keys=NO_KEYS):
    QTest.mouseClick(canvas, LEFT, keys, canvas.spot(point).toPoint() + QPoint(*off))


def drag(canvas, by):
    QTest.mousePress(canvas, LEFT, pos=QPoint(40, 40))
    QTest.mouseRelease(canvas, LEFT, pos=QPoint(40, 40) + QPoint(*by))


def scroll(canvas, at, notches):
    turn = QPoint(0, 120 * notches)
    QApplication.sendEvent(
        canvas, QWheelEvent(at, at, QPoint(), turn, Qt.MouseButton.NoButton, NO_KEYS, Qt.ScrollPhase(0), False)
    )


def colour_at(canvas, spot):
    return canvas.grab().toImage().pixelColor(spot.toPoint())


class Librarian:
    def __init__(self, user):
        self.user, self.dialog = user, user.space.models.library
        user.press("Ctrl+M")
        user.wait(self.dialog.isVisible, 5000)
        self.dialog.activateWindow()
        user.wait(self.dialog.isActiveWindow, 5000)

    def press(self, *keys):
        for key in keys:
            QTest.keySequence(QApplication.focusWidget() or self.dialog, QKeySequence(key))

    def type(self, field, text, end="Return"):
        QTest.mouseClick(field, LEFT)
        field.selectAll()
        QTest.keyClicks(field, text)
        self.press(*[end] if end else [])

    def saved(self):
        assert self.user.space.document.saver.flush()
        return self.user.space.document.project.models()


def test_a_click_snaps_to_a_corner_and_the_photo_then_takes_the_pin(user, scene):
    view, pinning = user.space.models.view, user.space.pinning
    click(view, TOP_CORNERS[0], off=(-1, 3), keys=Qt.KeyboardModifier.ShiftModifier)
    assert 0 < np.linalg.norm(np.subtract(pinning.picked, TOP_CORNERS[0])) < 100
    QTest.mouseClick(view, LEFT, pos=QPoint(5, 5))
    assert pinning.picked is None
    scroll(view, view.spot(TOP_CORNERS[0]), 4)
    click(view, TOP_CORNERS[0])
    assert (pinning.picked, user.selection.tool) == (TOP_CORNERS[0], "pins")

    user.click(user.selection.instance.camera.project(scene.truth.apply(TOP_CORNERS[0])))
    assert [pin.point for pin in user.selection.instance.pins] == [TOP_CORNERS[0]]
    dot = colour_at(view, view.spot(TOP_CORNERS[0]))
    assert dot.blue() > dot.red() + 60


def test_the_view_turns_with_the_selected_instance_until_it_is_orbited(user):
    view = user.space.models.view

    def off():
        return angle_between(view.table.pose.rotation, user.selection.instance.camera_from_model.rotation)

    assert off() < 0.01
    instance, centre = user.selection.instance, user.space.assets.mesh("chair").centre
    user.space.editor.correct(instance.camera_from_model.turned((0.5, 0.3, 2), centre))
    user.wait(lambda: off() < 0.01, 5000)

    near = tuple(centre - 300 * view.table.pose.rotation[2])
    before = view.spot(near)
    drag(view, (20, 0))
    moved = view.spot(near) - before
    assert moved.x() > abs(moved.y())  # with the mouse, though the model lies on its side
    assert user.space.pinning.picked is None
    user.space.editor.correct(instance.camera_from_model)
    user.qtbot.wait(250)
    assert off() > 30
    QTest.mouseClick(view.follow, LEFT)
    assert off() < 0.01


def test_zooming_keeps_the_point_under_the_mouse_and_leads_back(user):
    view, on_seat = user.space.models.view, (300, 200, 470)
    at, corner = view.spot(on_seat), view.spot(TOP_CORNERS[0])
    scroll(view, at, 6)
    assert (view.spot(on_seat) - at).manhattanLength() < 1.5
    assert (view.spot(TOP_CORNERS[0]) - at).manhattanLength() > 4 * (corner - at).manhattanLength()
    scroll(view, QPointF(3, 3), -9)
    assert (view.spot(TOP_CORNERS[0]) - corner).manhattanLength() < 1e-6


def test_spheres_show_on_their_own_model_only(user):
    view, centre = user.space.models.view, (225, 225, 470)
    plain = colour_at(view, view.spot(centre))
    view.show_spheres("parts", "chair", [Sphere(centre, 200, "#ff0000")])
    tinted = colour_at(view, view.spot(centre))
    assert tinted.red() > tinted.green() + 10
    view.show_spheres("parts", "table", [Sphere(centre, 200, "#ff0000")])
    assert colour_at(view, view.spot(centre)) == plain


def test_every_change_in_the_library_is_one_undo_step(user):
    user.press("Return")
    librarian = Librarian(user)
    dialog, keypoints = librarian.dialog, librarian.dialog.keypoints
    states = [librarian.saved()]

    def changed():
        states.append(librarian.saved())
        assert states[-1] != states[-2]
        return states[-1]["chair"]

    librarian.type(dialog.name, "<b>stool</b>")
    assert changed().name == "<b>stool</b>"
    librarian.type(dialog.length, "tall")
    assert "is not a length" in dialog.complaint.text()
    librarian.type(dialog.length, "45 cm")
    assert changed().millimetres == 0.5
    assert dialog.sides.text().replace("\N{MULTIPLICATION SIGN}", "x") == "225 x 225 x 450 mm"
    user.pick(dialog.fields.unit, "cm")
    assert changed().millimetres == 10

    dialog.activateWindow()
    QTest.mouseClick(keypoints.add, LEFT)
    for corner in TOP_CORNERS:
        click(dialog.canvas, corner)
        assert changed().keypoints[-1].point == corner
    click(dialog.canvas, TOP_CORNERS[1])  # which only chooses it
    librarian.press("Esc")
    librarian.type(keypoints.name, "point 1")
    assert "another keypoint" in keypoints.complaint.text()
    librarian.type(keypoints.name, "top left")
    changed()
    QTest.mouseClick(keypoints.earlier, LEFT)
    assert [each.name for each in changed().keypoints] == ["top left", "point 1"]
    QTest.mouseClick(keypoints.place, LEFT)
    click(dialog.canvas, (450, 450, 470))
    assert changed().keypoints[0].point == (450, 450, 470)
    librarian.press("Del")
    assert [each.point for each in changed().keypoints] == [TOP_CORNERS[0]]

    for state in states[-2::-1]:
        librarian.press("Ctrl+Z")
        assert librarian.saved() == state
    librarian.press("Ctrl+Z", "Esc")
    assert not dialog.isVisible()
    assert user.selection.photo.instances[0].is_accepted  # the library's undo stops at its own changes


def test_a_click_prefers_a_keypoint(user):
    librarian, view = Librarian(user), user.space.models.view
    QTest.mouseClick(librarian.dialog.keypoints.add, LEFT)
    click(librarian.dialog.canvas, (300, 250, 470))
    [keypoint] = librarian.saved()["chair"].keypoints
    assert keypoint.point[2] == pytest.approx(470, abs=0.1)
    QTest.mouseClick(librarian.dialog.close_button, LEFT)
    click(view, keypoint.point, off=(4, -3))
    assert user.space.pinning.picked == keypoint.point


def test_a_suggested_symmetry_is_shown_and_confirmed_or_overruled(user, crate):
    librarian = Librarian(user)
    dialog, symmetry = librarian.dialog, librarian.dialog.symmetry
    user.wait(lambda: symmetry.verdict.text() == "Suggested: none")
    librarian.type(dialog.fields.category, "seat", end=None)
    user.click_row(dialog.rows, 1)
    assert [model.category for model in librarian.saved().values()] == ["seat", ""]
    user.wait(lambda: symmetry.verdict.text() == "Suggested: 4-fold about Z, and half turns about 4 more axes")
    assert sorted(rod.label for rod in dialog.canvas.rods) == ["180°"] * 4 + ["90°"]
    QTest.mouseClick(symmetry.play, LEFT)
    symmetry.animation.setCurrentTime(symmetry.animation.duration() - 50)
    assert angle_between(dialog.canvas.moved.rotation, np.eye(3)) == pytest.approx(90)
    assert not librarian.saved()["crate"].symmetries_confirmed

    QTest.mouseClick(symmetry.confirm, LEFT)
    saved = librarian.saved()["crate"]
    assert (saved.symmetries_confirmed, len(saved.symmetries.discrete)) == (True, 7)
    user.pick(symmetry.other, "A half turn about the up axis")
    assert symmetry.verdict.text() == "Confirmed: a half turn about Z"
    user.pick(symmetry.other, "No symmetry")
    saved = librarian.saved()["crate"]
    assert (saved.symmetries_confirmed, saved.symmetries, dialog.canvas.rods) == (True, Symmetries(), [])
    dialog.close()


def test_only_an_unused_model_is_removed_and_undo_puts_it_back_in_its_place(user, crate, tmp_path):
    trimesh.creation.icosphere(1).export(tmp_path / "ball.stl")
    user.drop(tmp_path / "ball.stl")
    user.wait_for_files()
    user.press("Return")
    librarian = Librarian(user)
    before, dialog = librarian.saved(), librarian.dialog
    assert not dialog.remove.isEnabled()
    assert "has poses in 1 photo" in dialog.remove.toolTip()
    librarian.press("Down")
    QTest.mouseClick(dialog.remove, LEFT)
    assert list(librarian.saved()) == ["chair", "ball"]
    assert (tmp_path / "crate.ply").exists()
    librarian.press("Ctrl+Z")
    assert list(librarian.saved().items()) == list(before.items())
    assert dialog.name.text() == "crate"
    dialog.close()


def test_a_model_with_a_second_label_is_not_removed(user):
    second = SecondLabelling(user.space.document.project.folder, "y")
    photo = second.photo(user.selection.photo.id)
    second.save_photo(replace(photo, instances=tuple(user.selection.instances[:1])), photo)
    librarian = Librarian(user)
    QTest.mouseClick(librarian.dialog.remove, LEFT)
    assert list(librarian.saved()) == ["chair"]
    assert "second labels" in user.notices
    librarian.dialog.close()


def test_the_last_model_can_be_removed_though_it_has_proposals(user):
    librarian = Librarian(user)
    QTest.mouseClick(librarian.dialog.remove, LEFT)
    assert librarian.saved() == {}
    QTest.mouseClick(librarian.dialog.close_button, LEFT)
    assert (user.selection.model, user.selection.instances) == (None, [])
    user.press("D", "A", "Ctrl+Z")
    user.wait(lambda: user.selection.instances, 5000)


@pytest.mark.parametrize(("side", "away"), [(0.006, 0), (6000, 0), (6, 1e7)])
def test_a_cube_in_any_unit_and_place_is_picked_and_sized_alike(user, tmp_path, side, away):
    cube = trimesh.creation.box(bounds=[[away] * 3, [away + side] * 3])
    cube.export(tmp_path / "cube.obj")
    user.drop(tmp_path / "cube.obj")
    user.wait_for_files()
    user.selection.select_model("cube")
    corner = np.add(away, (side, 0, side))
    click(user.space.models.view, corner)
    np.testing.assert_allclose(user.space.pinning.picked, corner, rtol=1e-12)
    librarian = Librarian(user)
    librarian.type(librarian.dialog.length, "12")
    assert librarian.saved()["cube"].millimetres == pytest.approx(12 / side)
    librarian.dialog.close()
