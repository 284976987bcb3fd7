"""No edit is lost."""

import time

import pytest
from msgspec.structs import replace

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
    assert user.window.status.saved.text() == "Saved"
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
    assert user.notices == "" and not user.window.status.unsaved.isVisible()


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
    user.answers = ["Include incomplete photos", tmp_path / "set"]
    user.press("Ctrl+E")
    assert "until your edits are saved" in user.notices and user.window.projects.task.progress is None


def test_work_done_outside_the_window_is_not_overwritten(user, project):
    project.save_photo(replace(project.photos()[1], scene="kitchen"))
    user.press("D")
    user.wait_for_photo()
    user.press("H")
    user.wait(lambda: user.on_disk().instances, 1000)
    assert user.on_disk().scene == "kitchen"
