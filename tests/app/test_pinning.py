"""Pins, through the window."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from app.mouse import RIGHT, hover, open_staged, pull, put, shown_at
from app.scene import CAMERA
from app.user import LEFT
from meshpin.geometry import Camera, Pose
from meshpin.geometry.pose import angle_between
from meshpin.geometry.views import view_rotation

CORNERS = np.array(  # of the chair; the first five are in sight from its front
    [
        *([450, 450, 0], [0, 0, 900], [450, 0, 0], [50, 450, 900], [450, 450, 470]),
        *([0, 450, 0], [420, 0, 670], [0, 0, 0]),
    ],
    float,
)


def pin(user, points, pose, camera):
    """As the 3D view picks each point, and a click in the photo follows."""
    for point in points:
        user.space.pinning.pick(tuple(point))
        put(user, user.spot(camera.project(pose.apply(point))))


def pin_rows(user):
    rows = user.space.pose.pins.rows
    return [rows.describe(key) for key in rows.keys]


@pytest.fixture
def blank(puppet, newcomer, scene, tmp_path):
    """A user with a photo that has no EXIF and no instance, and the chair."""
    open_staged(newcomer, tmp_path / "blank", [scene.mesh_file], Camera.guess(1000, 750))
    return newcomer


def test_dragged_corners_bring_the_pose_along_each_as_one_undo_step(user, scene):
    wanted, history = scene.pose(azimuth=50, x=150), user.space.document.history
    user.press("P")
    for count, corner in enumerate(CORNERS[:4], 1):
        target, gaps = user.spot(CAMERA.project(wanted.apply(corner))), []
        start = shown_at(user, corner) + np.array([1, -2])  # near enough to snap
        pull(user, start, target, by=[start + 9], meanwhile=lambda g=gaps: g.append(user.space.pinning.residuals.max()))
        assert user.selection.instance.pins[-1].point == tuple(corner) and history.count() == count
        assert count == 4 or max(gaps) < 0.01  # the model keeps up with the cursor
    instance = user.selection.instance
    assert np.abs(scene.pixels(instance.camera_from_model, instance.camera) - scene.pixels(wanted)).max() < 0.1
    assert [(row.title, row.detail) for row in pin_rows(user)] == [(f"Pin {n}", "0.0 px off") for n in (1, 2, 3, 4)]
    user.wait(lambda: user.on_disk().instances and user.on_disk().instances[0].pins == instance.pins)
    user.press(*["Ctrl+Z"] * 4)
    assert user.selection.instance.camera_from_model == scene.truth and not user.selection.instance.pins


def test_a_click_on_the_overlay_and_one_on_the_photo_make_a_pin(user):
    user.press("P")
    put(user, shown_at(user, CORNERS[1]) + 4)
    assert user.space.pinning.picked == tuple(CORNERS[1]) and "click the same point" in user.hint
    hover(user, user.spot((100, 60)))
    user.screen()
    assert np.allclose(user.space.viewport.painter.loupe[1].visible.centre, (100, 60))
    put(user, user.spot((100.25, 60.5)))
    assert user.selection.instance.pins[0].pixel == (100.25, 60.5)
    assert np.allclose(shown_at(user, CORNERS[1]), user.spot((100.25, 60.5)), atol=0.01)
    put(user, shown_at(user, CORNERS[0]) - (3, 6), keys=Qt.ControlModifier)
    assert 3 < np.linalg.norm(user.space.pinning.picked - CORNERS[0]) < 60
    user.press("Esc")
    assert user.space.pinning.picked is None and len(user.selection.instance.pins) == 1


@pytest.mark.parametrize("size", [0.006, 6, 6000])
def test_eight_pins_give_the_pose_and_the_focal_length_in_any_unit(puppet, newcomer, tmp_path, size):
    cube = trimesh.creation.box(bounds=np.array([[40, -30, 20], [41, -29, 21]]) * size)  # far from its origin
    cube.export(tmp_path / "cube.off")
    open_staged(newcomer, tmp_path / "cube", [tmp_path / "cube.off"], Camera.guess(1000, 750))
    true = Camera.centred(1000, 750, 900)
    pose = Pose.placing(cube.centroid, np.array([0.4, 0.1, 3.5]) * size, view_rotation("+z", 130, 25))
    pin(newcomer, cube.vertices, pose, true)
    [instance] = newcomer.selection.instances
    assert instance.camera.fx == pytest.approx(900, rel=0.01) and instance.provenance.how == "pins"
    assert angle_between(instance.camera_from_model.rotation, pose.rotation) < 0.1
    nearest = cube.vertices[pose.apply(cube.vertices)[:, 2].argmin()]
    QTest.mouseClick(newcomer.space.pose.pins.clear, LEFT)
    put(newcomer, shown_at(newcomer, nearest) + 5)
    assert np.allclose(newcomer.space.pinning.picked, nearest, rtol=1e-6, atol=0)
    newcomer.press("Esc", "Return")
    assert newcomer.selection.photo.camera.fx == pytest.approx(900, rel=0.01)
    start = newcomer.model_spot()
    newcomer.drag_model((30, 10))
    assert np.allclose(newcomer.model_spot() - start, (30, 10))


def test_flat_front_on_pins_say_that_focal_length_and_distance_cannot_be_told_apart(blank, scene):
    back = [(50, y, z) for y in (0, 225, 450) for z in (470, 900)]
    pose = Pose.placing(np.array([50, 225, 685]), np.array([0, 0, 1500]), view_rotation("+z", 0, 0))
    pin(blank, back, pose, Camera.centred(1000, 750, 900))
    assert "Focal length and distance cannot be told apart" in blank.hint
    assert "cannot be told apart" in blank.space.pose.pins.warning.text()
    assert blank.selection.instance.camera.source == "guessed"


def test_a_known_focal_length_and_its_lens_are_held(puppet, newcomer, scene, tmp_path):
    camera = replace(Camera.centred(1000, 750, 800), distortion=(-0.25,))
    open_staged(newcomer, tmp_path / "lens", [scene.mesh_file], camera)
    pose = scene.pose(x=1000)
    pin(newcomer, CORNERS[:5], pose, camera)
    instance = newcomer.selection.instance
    assert instance.camera == camera
    assert np.abs(scene.pixels(instance.camera_from_model, camera) - scene.pixels(pose, camera)).max() < 0.05


def test_a_wrong_pin_is_named_and_can_be_dragged_right_or_removed(blank, scene):
    true = Camera.centred(1000, 750, 900)
    pin(blank, CORNERS[:7], scene.truth, true)
    right = blank.spot(true.project(scene.truth.apply(CORNERS[2])))
    pull(blank, right, right + 40)
    assert blank.hint.startswith("Pin 3 is") and [bool(row.badge) for row in pin_rows(blank)].index(True) == 2
    blank.screen()
    assert "3?" in [tag.text[:2] for tag in blank.space.viewport.painter.tags]
    assert angle_between(blank.selection.instance.camera_from_model.rotation, scene.truth.rotation) < 0.1
    for mend, left in (
        (lambda: pull(blank, right + 40, right), 7),
        (lambda: put(blank, right + 40, RIGHT), 6),
        (lambda: QTest.mouseClick(blank.space.pose.pins.remove, LEFT), 6),
        (lambda: blank.press("Del"), 6),
    ):
        mend()
        assert len(blank.selection.instance.pins) == left and not blank.space.pose.pins.warning.text()
        blank.press("Ctrl+Z")
        assert blank.space.pinning.wrong == (2,)


def test_pins_that_all_fit_badly_are_remarked_on(blank, scene):
    for corner, slip in zip(CORNERS, np.random.default_rng(0).normal(0, 7, (8, 2)), strict=True):
        blank.space.pinning.pick(tuple(corner))
        put(blank, blank.spot(Camera.centred(1000, 750, 900).project(scene.truth.apply(corner)) + slip))
    assert blank.hint.startswith("The pins fit only to within")


def test_an_ambiguous_solve_offers_the_other_pose(puppet, newcomer, scene, tmp_path):
    camera = Camera.centred(1000, 750, 20_000)
    open_staged(newcomer, tmp_path / "far", [scene.mesh_file], camera)
    truth = Pose.placing(scene.mesh.centre, np.array([0, 0, 90_000]), view_rotation("+z", 35, 30))
    pin(newcomer, [(x, y, 470) for x in (0, 450) for y in (0, 450)], truth, camera)
    assert "Another pose fits" in newcomer.hint and newcomer.space.pose.pins.rival.isVisible()
    errors = []
    for _ in range(3):
        errors.append(angle_between(newcomer.selection.instance.camera_from_model.rotation, truth.rotation))
        assert newcomer.space.pinning.residuals.max() < 1
        newcomer.press("J")
    assert min(errors[:2]) < 0.5 and max(errors[:2]) > 60 and errors[2] == pytest.approx(errors[0], abs=0.5)


def test_pinning_an_accepted_pose_keeps_it_accepted_and_brings_the_photos_focal_length_along(user, scene):
    user.press("Return")
    true = Camera.centred(480, 360, 400)
    pin(user, CORNERS, scene.truth, true)
    assert user.selection.instance.state == "accepted"
    assert user.selection.photo.camera.fx == pytest.approx(400, rel=0.01)


def test_a_pose_moved_off_its_pins_says_so_and_goes_back(user, scene):
    pin(user, CORNERS[:4], scene.truth, CAMERA)
    user.press("M")
    user.drag_model((40, 0))
    assert "off its pins" in user.space.pose.pins.warning.text()
    QTest.mouseClick(user.space.pose.pins.refit, LEFT)
    assert user.space.pinning.residuals.max() < 0.01


def test_two_pins_on_one_pixel_and_an_undo_in_mid_drag_do_no_harm(user, scene):
    for corner in CORNERS[:5]:
        user.space.pinning.pick(tuple(corner))
        put(user, user.spot((200, 200)))
    user.screen()
    user.press(*["Ctrl+Z"] * 5)
    start = shown_at(user, CORNERS[0])
    pull(user, start, start + 40, by=[start + 20], meanwhile=lambda: user.press("Ctrl+Z"))
    assert user.selection.instance.camera_from_model == scene.truth


def test_a_pin_lands_within_a_quarter_pixel_of_a_24_megapixel_photo(puppet, newcomer, scene, tmp_path):
    user, pixels = newcomer, np.zeros((4000, 6000, 3), np.uint8)
    pixels[3001, 5003, 0] = 255
    open_staged(user, tmp_path / "large", [scene.mesh_file], Camera.guess(6000, 4000), pixels=pixels)
    view, cursor = user.space.viewport.view, user.spot((5003, 3001))
    while view.scale < 16:
        user.scroll(cursor, 1)
        assert np.allclose(view.to_photo(cursor), (5003, 3001), rtol=0, atol=1e-6)
    seen = np.argwhere((user.screen() == (255, 0, 0)).all(-1))[:, ::-1].mean(0).round()
    user.space.pinning.pick((0, 0, 0))
    put(user, seen)  # on a whole pixel of the screen
    placed = np.array(user.selection.instance.pins[0].pixel)
    assert np.abs(placed - (5003, 3001)).max() < 0.25
    pull(user, seen, seen + np.array([16, 0]), keys=Qt.ShiftModifier)
    user.press("Down")
    assert np.allclose(user.selection.instance.pins[0].pixel - placed, np.array([2, 1]) / view.scale, atol=0.002)


def test_the_tall_3d_view_stays_whole_as_pins_are_listed(user, scene):
    user.window.resize(1200, 900)
    view, pinning = user.space.models.view, user.space.pinning
    view.taller.click()
    for point in scene.mesh.vertices[::11][:5]:
        pinning.put(pinning.take(tuple(point)), CAMERA.project(scene.truth.apply(point)))
    user.qtbot.wait(50)
    assert len(pinning.pins) == 5 and view.visibleRegion().boundingRect() == view.rect()
