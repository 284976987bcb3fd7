"""Accepting many poses at once, skipping, flags, and what is and is not offered."""

from collections import Counter
from dataclasses import replace as changed

from msgspec.structs import replace
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from app.scene import CAMERA
from app.test_confidence import detect, poses
from app.test_review import store_proposals
from app.user import LEFT
from meshpin.geometry import Box


def test_ctrl_enter_accepts_the_confident_under_one_focal_length_as_one_step(user, puppet, scene):
    near = CAMERA.with_focal(600)
    detect(user, puppet, scene.rated(0.7, x=-600), scene.rated(0.9, x=600, camera=near), scene.rated(0.1))
    photo_id = user.selection.photo.id
    user.press("Ctrl+Return")
    photo = user.space.document.photos[photo_id]
    assert photo.complete and user.selection.photo.name == "room 2.png" and photo.camera == near
    assert [(i.state, i.provenance.bulk, i.camera) for i in photo.instances] == [("accepted", True, near)] * 2
    user.press("Ctrl+Z")
    assert user.selection.photo.instances == () and not user.selection.photo.complete


def test_ctrl_enter_passes_no_photo_with_doubtful_work_or_none(user, puppet, scene):
    detect(user, puppet, scene.rated(0.3), changed(scene.rated(0.9, x=800), viewpoint_unknown=True))
    user.press("Ctrl+Return")
    assert user.space.document.history.count() == 0
    detect(user, puppet, scene.rated(0.9, x=-700))
    user.press("Ctrl+Z", "S", "H")
    user.selection.select_instance(None)
    user.press("Ctrl+Return")
    assert not user.selection.photo.complete and user.selection.instance.provenance.how == "hand"


def test_a_skipped_photo_is_passed_over_until_it_is_taken_up(user):
    user.press("X")
    assert user.selection.photo.name == "room 2.png" and user.listed[0] == ("room 1.png", "Skipped")
    user.press("N", "N")
    assert user.selection.photo.name == "room 2.png" and user.space.photos.note.text() == "1 skipped"
    user.go_to(0)
    assert user.selection.instances == [] and "skipped" in user.hint
    user.press("X")
    assert user.selection.photo.name == "room 1.png" and user.instance_rows == [("chair", "Proposed")]


def test_flags_are_set_by_key_and_by_mouse_and_outlast_accepting(user):
    user.press("T", "O", "U", "U", "Return")
    assert user.selection.instance.flags == ("occluded", "truncated") and user.selection.instance.is_accepted
    QTest.mouseClick(user.space.instances.flags["occluded"], LEFT)
    assert user.instance_rows == [("chair (truncated)", "Accepted")]
    user.wait(lambda: [each.flags for each in user.on_disk().instances] == [("truncated",)], 2000)


def test_what_lies_in_a_region_to_ignore_is_not_offered(user, puppet, scene):
    detect(user, puppet, scene.rated(0.9, x=-600), scene.rated(0.8, x=600))
    region = tuple(map(tuple, Box(0, 0, 240, 360).corners.tolist()))
    user.space.editor.edit("Ignore", replace(user.selection.photo, ignore=(region,)))
    assert poses(user.selection.instances) == [scene.pose(x=600)]
    user.press("Ctrl+Z")
    assert len(user.selection.instances) == 2


def test_imported_proposals_are_offered_once_for_each_instance(user, scene):
    found = scene.proposal(0.9, x=-600), scene.proposal(0.8, x=-590, azimuth=50), scene.proposal(0.3, x=600)
    store_proposals(user, *(changed(each, method="bop-results", version="") for each in found))
    assert poses(user.selection.instances) == [scene.pose(x=-600), scene.pose(x=600)]


def test_carried_poses_are_confident_and_outlast_a_search(user, puppet, scene):
    store_proposals(user, *(changed(scene.rated(0.6, x=x), method="carried") for x in (-700, 0)))
    detect(user, puppet, scene.rated(0.95, x=30, azimuth=50), scene.rated(0.9, x=700))
    assert poses(user.selection.instances) == [scene.pose(x=x) for x in (-700, 0, 700)]
    user.press("Ctrl+Return", "A")
    assert [each.provenance.how for each in user.selection.photo.instances] == ["carried", "carried", "engine"]


def test_no_two_actions_on_a_page_share_a_key(user):
    for _ in ("photo", "grid"):
        menus = [entry.menu() for entry in user.window.menuBar().actions()]
        holders = [each for each in (user.window, *user.window.findChildren(QWidget)) if each.isVisible()]
        actions = {action for holder in (*menus, *holders) for action in holder.actions()}
        keys = Counter(key.toString() for action in actions for key in action.shortcuts())
        assert keys["G"] and [key for key, uses in keys.items() if uses > 1 and key != "Esc"] == []
        user.press("G")
