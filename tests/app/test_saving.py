"""No edit is lost."""

import errno
import json
import shutil
import subprocess
import sys
import time

import pytest
from msgspec.structs import replace

from app import killed
from meshpin.pipeline.events import Sampled
from meshpin.project import Project


@pytest.fixture
def blocked(user, project):
    """A file where the annotations' folder should be, which stops even root from saving. Call it to put that right."""
    folder, aside = project.folder / "annotations", project.folder / "aside"
    folder.rename(aside)
    folder.touch()

    def unblock():
        folder.unlink()
        aside.rename(folder)

    return unblock


def test_drafts_and_undos_are_on_disk_within_a_second(user):
    user.press("2")
    assert user.window.status.saved.text() == "Saving…"
    user.wait(lambda: user.on_disk().instances, 1000)
    user.wait(lambda: user.window.status.saved.text() == "Saved", 1000)
    user.press("Ctrl+Z")
    user.wait(lambda: not user.on_disk().instances, 1000)


def test_a_long_drag_is_saved_as_it_goes(user):
    changes, saved = [time.monotonic()], [()]

    def look():
        user.qtbot.wait(40)
        if user.on_disk().instances != saved[-1]:
            saved.append(user.on_disk().instances)
            changes.append(time.monotonic())
        assert time.monotonic() - changes[-1] < 1

    user.drag_model((150, 0), steps=30, meanwhile=look)
    assert len(saved) > 2 and user.space.document.history.count() == 1


def test_closing_during_a_refinement_keeps_the_best_so_far(user, puppet, scene, project):
    user.press("R")
    best = scene.proposal(azimuth=40)
    puppet.reply(puppet.request()[0], Sampled(0, 1, 10, (scene.proposal(azimuth=70),), best))
    assert user.window.close()
    assert project.photos()[0].instances[0].camera_from_model == best.camera_from_model


def test_a_failed_save_is_said_and_retried(user, blocked):
    user.press("Return")
    user.wait(lambda: "cannot be written" in user.notices, 1000)
    assert user.window.status.unsaved.isVisible()
    blocked()
    user.wait(lambda: user.on_disk().instances, 2000)
    user.wait(lambda: user.notices == "" and not user.window.status.unsaved.isVisible(), 1000)


def test_closing_with_unsaved_edits_asks_and_can_save_elsewhere(user, blocked, scene, tmp_path):
    user.press("Return")
    for answers in (["Try again", None], ["Save a copy elsewhere…", None]):
        user.answers = answers
        assert not user.window.close()
        assert user.selection.photo.instances
    assert "not saved" in user.questions[0]
    user.answers = ["Save a copy elsewhere…", tmp_path / "far" / "rescued"]
    (tmp_path / "far").mkdir()
    assert user.window.close()
    rescued = Project(tmp_path / "far" / "rescued")
    assert [rescued.file(photo) for photo in rescued.photos()] == scene.photos
    assert rescued.photos()[0].instances[0].camera_from_model == scene.truth


def test_nothing_is_exported_while_edits_are_unsaved(user, blocked, tmp_path):
    user.press("Return")
    user.export("bop", tmp_path / "set", incomplete=True)
    assert "until your edits are saved" in user.notices and user.window.projects.task.progress is None


def test_work_done_outside_the_window_is_not_overwritten(user, project):
    project.save_photo(replace(project.photos()[1], scene="kitchen"))
    user.press("D")
    user.wait_for_photo()
    user.press("H")
    user.wait(lambda: user.on_disk().instances, 1000)
    assert user.on_disk().scene == "kitchen"


def test_a_merge_into_the_photo_on_show_is_kept_beside_our_edit(user, project):
    user.press("Return")
    user.wait(lambda: user.on_disk().instances, 1000)
    [ours] = user.on_disk().instances
    project.save_photo(replace(user.on_disk(), split="val", instances=(ours, replace(ours, id="theirs"))))
    user.press("O")
    user.wait(lambda: not user.space.document.saver.pending, 1000)
    user.press("D", "A")
    assert user.selection.photo.split == "val" and [each.id for each in user.selection.instances] == [ours.id, "theirs"]


def test_a_file_with_conflict_marks_is_not_overwritten(user, project):
    path = project.folder / "annotations" / f"{user.selection.photo.id}.json"
    whole = path.read_text()
    path.write_text(f"<<<<<<< HEAD\n{whole}")
    user.press("Return")
    user.wait(lambda: "is damaged" in user.notices, 1000)
    assert path.read_text().startswith("<<<")
    path.write_text(whole)
    user.wait(lambda: user.on_disk().instances, 3000)


def test_a_full_disk_is_said_and_spoils_no_file(user, project, tmp_path, monkeypatch):
    def full(_file):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = project.photos()
    with monkeypatch.context() as disk:
        disk.setattr("os.fsync", full)
        user.press("Return")
        user.type(user.space.camera.pixels, "600")
        user.answers = ["All 3 of this size"]
        user.menu("Camera", "Share the camera with other photos…")
        user.wait(lambda: "No space left" in user.notices, 1000)
        assert project.photos() == before and not list(project.folder.rglob("*.tmp"))
    user.wait(lambda: not user.space.document.saver.pending, 3000)
    assert [project.camera(photo).fx for photo in project.photos()] == [600] * 3 and user.on_disk().instances


def test_a_file_that_is_damaged_while_open_is_named_and_comes_back_when_mended(user, project):
    photo = project.photos()[2]
    path = project.folder / "annotations" / f"{photo.id}.json"
    whole = path.read_text()
    path.write_text(f"<<<<<<< HEAD\n{whole}")
    user.wait(lambda: f"{path}: is damaged (it holds the conflict markers" in user.notices, 5000)
    path.write_text(whole.replace('"scene": ""', '"scene": "mended"'))
    user.wait(lambda: user.space.document.photos[photo.id].scene == "mended", 5000)


def test_both_poses_are_kept_when_a_merge_moves_the_instance_that_we_move(user, project, scene):
    user.press("Return")
    user.wait(lambda: not user.space.document.saver.pending, 5000)
    user.space.editor.correct(scene.pose(x=50))
    theirs = replace(user.on_disk().instances[0], camera_from_model=scene.pose(x=-50))
    project.save_photo(replace(user.on_disk(), instances=(theirs,)))
    user.wait(lambda: len(user.selection.photo.instances) == 2, 5000)
    assert "also changed elsewhere" in user.notices
    kept = [(each.camera_from_model, each.state) for each in user.on_disk().instances]
    assert kept == [(scene.pose(x=50), "accepted"), (scene.pose(x=-50), "returned")]


def test_a_folder_that_cannot_be_written_opens_and_is_named_before_any_edit(puppet, newcomer, project):
    shutil.rmtree(project.folder / "locks")
    (project.folder / "locks").touch()  # which stops even root
    newcomer.drop(project.folder)
    newcomer.wait_for_files()
    newcomer.wait(lambda: "cannot be written" in newcomer.notices and "Save a copy" in newcomer.notices, 5000)


@pytest.mark.skipif(sys.platform == "win32", reason="the script forks, to import once")
def test_kills_lose_no_acknowledged_edit(tmp_path):
    found = json.loads(subprocess.check_output([sys.executable, killed.__file__, tmp_path / "p", "6"], timeout=300))
    assert found["edits"] > 6 and found["kills that lost an acknowledged edit"] == 0
