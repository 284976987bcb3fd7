"""States, filters, order and progress; splits, scenes and candidate models."""

import shutil

import numpy as np
import pytest
from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmapCache
from PySide6.QtTest import QTest

from app.user import LEFT
from meshpin.geometry import Pose
from meshpin.project import StoredProposals
from meshpin.project.records import Viewpoint
from meshpin_app.look.rows import _shortened
from meshpin_app.panels.photos import HELD_ROWS


@pytest.fixture
def project(project, scene):
    """The second and third photos are rated, and are one scene."""
    for photo, confidence in zip(project.photos()[1:], (0.9, 0.3), strict=True):
        project.save_proposals(photo.id, StoredProposals((scene.rated(confidence), scene.rated(0.001, x=700))))
        project.save_photo(replace(photo, scene="hall", viewpoint=Viewpoint(Pose(np.eye(3), np.zeros(3)), True)))
    return project


def names(user):
    return [int(name[5]) for name, _ in user.listed]


def organise(user, scope=0, split="leave", scene="", tick=None):
    def fill(dialog):
        dialog.scope.setCurrentIndex(scope)
        dialog.split.show_value(split)
        dialog.scene.setText(scene)
        if tick is not None:
            dialog.models.item(tick).setCheckState(Qt.CheckState.Checked)
        user.submit(dialog)

    user.answers = [fill]
    user.press("Ctrl+L")


def test_states_and_progress_follow_the_work(user):
    assert [state for _, state in user.listed] == ["Proposed", "Proposed 90%", "Proposed 30%"]
    user.press("Return", "Return")
    user.wait_for_photo()
    user.press("Return")
    assert [state for _, state in user.listed] == ["Complete", "In progress", "Proposed 30%"]
    assert user.space.photos.count.text() == "1 of 3 complete"


def test_the_least_confident_come_first_and_keys_follow_that_order(user):
    QTest.mouseClick(user.space.photos.filter.doubt_first, LEFT)
    assert names(user) == [3, 2, 1] and user.selection.photo.name == "room 3.png"
    user.wait_for_photo()
    user.press("Return", "Return")
    assert names(user) == [3, 2, 1] and user.selection.photo.name == "room 2.png"


def test_filters_combine_and_are_lifted_when_put_away(user, crate):
    controls = user.space.photos.filter
    user.press("X")
    user.pick(controls.state, "To do (2)")
    assert names(user) == [2, 3]
    QTest.mouseClick(controls.more, LEFT)
    user.pick(controls.model, "crate")
    assert names(user) == []
    user.press("D", "N")
    user.pick(controls.model, "chair")
    user.pick(controls.scene, "hall")
    user.pick(controls.split, "No split")
    user.type(controls.name, "OM 3")
    user.wait(lambda: names(user) == [3], 2000)
    assert user.selection.photo.name == "room 3.png"
    QTest.mouseClick(controls.more, LEFT)
    assert names(user) == [2, 3]


def test_a_photo_that_comes_to_pass_the_filter_joins_the_list(user):
    user.press("X")
    user.pick(user.space.photos.filter.state, "To do (2)")
    user.press("Ctrl+Z")
    assert names(user) == [1, 2, 3]


def test_selected_photos_are_organised_in_one_undo_step(user, crate, project):
    user.click_row(user.space.photos.rows, 2, Qt.KeyboardModifier.ControlModifier)
    organise(user, split="test", tick=1)
    user.wait(lambda: not user.space.document.saver.pending, 2000)
    given = [(photo.split, photo.candidate_models) for photo in project.photos()]
    assert given == [("test", ("crate",)), (None, ()), ("test", ("crate",))]
    assert user.selection.instances == []  # the chair is no longer looked for
    user.press("Ctrl+Z")
    assert not any(photo.split for photo in user.space.document.photos.values()) and user.selection.instances


def test_a_split_goes_to_a_whole_scene_and_a_torn_one_is_pointed_out(user):
    user.go_to(1)
    organise(user, scope=1, split="train")
    assert [photo.split for photo in user.space.document.photos.values()] == [None, "train", "train"]
    assert user.notices == ""
    organise(user, split="test")
    assert "hall lies in several splits" in user.notices


def test_viewpoints_survive_renaming_a_scene_but_not_joining_another(user):
    def viewpoints():
        return [photo.viewpoint is not None for photo in user.space.document.photos.values()]

    user.go_to(1)
    organise(user, scene="porch")
    assert viewpoints() == [False, True, True]
    user.space.editor.edit_many("Move", [replace(user.selection.photo, scene="attic")])
    organise(user, scene="hall")
    assert viewpoints() == [False, False, True] and "lost theirs" in user.notices


def test_only_thumbnails_near_those_in_sight_are_read_and_kept(puppet, newcomer, project, scene, monkeypatch):
    read, first = [], project.photos()[0]
    QPixmapCache.clear()
    monkeypatch.setattr("os.fsync", lambda _: None)
    monkeypatch.setattr(
        "meshpin_app.model.assets.read_thumbnail", lambda path, side: read.append(path) or np.zeros((6, 8, 3), np.uint8)
    )
    for number in range(4 * HELD_ROWS):
        project.save_photo(replace(first, id=f"p{number}", path=f"../later/{number}.png"))
    newcomer.drop(project.folder)
    newcomer.wait_for_files()
    rows, photos = newcomer.space.photos.rows, list(newcomer.space.document.all_photos())
    newcomer.wait(lambda: len(read) > 8, 10_000)
    rows.scrollToBottom()
    newcomer.wait(lambda: project.file(photos[-1]) in read, 10_000)
    assert len(read) < 40
    newcomer.wait(lambda: newcomer.space.assets.thumbnail(photos[0]) is None, 10_000)


def test_long_names_are_shortened_to_what_tells_them_apart(user, scene):
    names = [f"a long morning at the shop {number} from the left.png" for number in range(8)]
    user.drop(*(shutil.copy(scene.photos[0], scene.folder / name) for name in names))
    user.wait_for_files()
    rows = user.space.photos.rows
    assert _shortened(rows.describe(rows.keys[2]), rows.fontMetrics(), 100).startswith("…p 2 from")
