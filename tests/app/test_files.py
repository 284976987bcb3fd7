"""Opening and adding files, good and bad."""

import shutil
import sys
import threading

import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from app.user import LEFT
from meshpin.pipeline.events import Progress

pytestmark = pytest.mark.usefixtures("puppet")


def test_each_demo_is_a_fresh_copy_and_is_remembered(newcomer, tmp_path):
    for _ in range(2):
        QTest.mouseClick(newcomer.window.start.buttons[0], LEFT)
        newcomer.wait_for_files()
        assert newcomer.selection.ready and newcomer.selection.photo.instances == ()
        newcomer.press("H", "Ctrl+W")
    recent = newcomer.window.start.recent
    assert len(recent.keys) == 2 and all(key.startswith(str(tmp_path / "data")) for key in recent.keys)
    newcomer.click_row(recent, 1)
    newcomer.wait_for_files()
    assert len(newcomer.selection.photo.instances) == 1


def test_an_export_can_be_dropped_to_import_it(user, scene, tmp_path):
    user.press("Return", "Return")
    user.export("bop", tmp_path / "set")
    assert "not complete: 2" in user.read_message()
    user.press("Ctrl+W")
    user.answers = [tmp_path / "second"]
    user.drop(tmp_path / "set")
    user.wait_for_files()
    [instance] = user.selection.instances
    assert instance.is_accepted and scene.error(instance.camera_from_model, instance.camera) < 1e-3


def test_cancelled_dialogs_change_nothing(user):
    user.press("2")
    space = user.space
    user.type(space.camera.pixels, "600")
    photos = dict(space.document.photos)
    menus = {entry.text()[1:]: entry.menu().actions() for entry in user.window.menuBar().actions()}
    asking = [(title, each.text()) for title in ("File", "Review", "Camera") for each in menus[title]]
    asking = [(title, text) for title, text in asking if text.endswith("…")]
    assert len(asking) >= 13
    for title, text in asking:
        user.answers = [None]
        user.menu(title, text)
        assert not user.answers and user.window.projects.task.progress is None
    assert user.space is space and space.document.photos == photos and space.document.history.count() == 2


def test_bad_files_among_dropped_ones_are_named_and_the_rest_added(user, scene, tmp_path):
    bad = [tmp_path / name for name in ("broken.jpg", "broken.ply", "notes.txt")]
    for path in bad:
        path.write_text("nonsense")
    user.drop(*bad, shutil.copy(scene.photos[0], tmp_path / "good.png"))
    user.wait_for_files()
    assert sorted(message.split(": ")[0] for message in user.window.notices.messages) == list(map(str, bad))
    assert len(user.space.document.photos) == 4


def test_damaged_files_in_a_project_are_named_and_the_rest_works(newcomer, project, scene):
    user, (first, _, third) = newcomer, project.photos()
    damaged = [project.folder / "annotations" / f"{third.id}.json", project.folder / "proposals" / f"{first.id}.json"]
    for path in (*damaged, scene.photos[1]):
        path.write_text("{")
    user.drop(project.folder)
    user.wait_for_files()
    user.wait(lambda: all(str(path) in user.notices for path in (*damaged, scene.photos[1])), 5000)
    user.press("H", "Return", "Return")
    assert "room 2.png: cannot be read" in user.space.viewport.message.text()
    user.press("Return", "H")
    assert user.window.close()
    assert project.photo(first.id).complete and damaged[0].read_text() == "{"
    assert [photo.complete for photo in project.photos(lambda _: None)] == [True, False]


def test_poses_survive_a_lost_mesh_until_it_is_dropped_again(user, project, scene, tmp_path):
    user.press("2", "Ctrl+W")
    moved = scene.mesh_file.rename(tmp_path / "moved.ply")
    user.drop(project.folder)
    user.wait_for_files()
    assert "chair.ply: cannot be read" in user.notices
    [draft] = user.selection.instances
    user.press("R", "H", "F")
    assert user.space.engine.listener is None
    user.drop(moved)
    user.wait_for_files()
    assert user.selection.instances == [draft] and user.selection.box_of(draft).width > 0


def test_a_long_task_shows_progress_blocks_edits_and_stops(user):
    def endless(_report):
        while True:
            threading.Event().wait(0.01)
            yield Progress("Counting", 0.5)

    user.window.projects.task.start("Starting", endless)
    user.wait(lambda: user.window.status.task.text() == "Counting")
    user.press("Return", "2", "H")
    assert user.space.document.history.count() == 0
    user.press("Esc")
    user.wait_for_files()
    user.press("Return")
    assert user.selection.instance.is_accepted


@pytest.mark.skipif(sys.platform == "win32", reason="the name is not allowed there")
def test_names_are_never_read_as_markup(user, tmp_path):
    path = tmp_path / "<h1>big.png"
    path.write_text("nonsense")
    user.drop(path)
    user.wait_for_files()
    shown = [label for label in user.window.findChildren(QLabel) if "<h1>" in label.text()]
    assert shown and all(label.textFormat() == Qt.TextFormat.PlainText for label in shown)
    assert all("<h1>" not in label.toolTip() for label in shown)


def test_the_question_mark_lists_the_keys(user):
    user.press("?")
    dialog = QApplication.activeModalWidget()
    assert {"Enter", "Hold Space", "Next photo to review"} <= {label.text() for label in dialog.findChildren(QLabel)}
    dialog.reject()


def test_a_moved_folder_is_relinked_in_one_step(user, project, scene, tmp_path):
    user.press("Return", "Ctrl+W")
    moved = scene.folder.rename(tmp_path / "数据")
    (moved / "room 2.png").rename(moved / "椅子 é.PNG")
    Image.new("RGB", (8, 8)).save(moved / "stranger.png")
    user.drop(project.folder)
    user.wait_for_files()
    assert "4 files of this project cannot be found" in user.notices and "room" not in user.notices
    user.answers = [tmp_path]
    QTest.mouseClick(user.window.notices.fix, LEFT)
    user.wait_for_files()
    assert user.notices.startswith("Found 4 of 4") and user.selection.ready
    assert [name for name, _ in user.listed] == ["room 1.png", "room 3.png", "椅子 é.PNG"]
    assert user.selection.instances[0].is_accepted and user.selection.box_of(user.selection.instances[0]).width > 0


def test_a_project_that_moved_with_its_files_just_opens(user, project, scene, tmp_path):
    user.press("Return", "Ctrl+W")
    (tmp_path / "elsewhere").mkdir()
    for folder in (project.folder, scene.folder):
        folder.rename(tmp_path / "elsewhere" / folder.name)
    user.drop(tmp_path / "elsewhere" / "project")
    user.wait_for_files()
    assert user.selection.ready and user.selection.instances[0].is_accepted and user.notices == ""


def test_a_photo_that_changed_is_named_and_can_be_taken_as_it_is(user, project, scene):
    user.press("Return", "Ctrl+W")
    Image.new("RGB", (480, 360), "red").save(scene.photos[0])
    user.drop(project.folder)
    user.wait_for_files()
    user.wait(lambda: "room 1.png: has changed" in user.notices, 5000)
    user.press("O")
    Image.new("RGB", (480, 360), "blue").save(scene.photos[0])
    user.drop(scene.photos[0])
    user.wait_for_files()
    assert user.space.assets.pyramid(user.selection.photo)[0][0, 0].tolist() == [0, 0, 255]
    assert user.selection.instances[0].state == "returned"
