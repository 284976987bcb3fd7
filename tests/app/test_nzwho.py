"""Outside boxes, the nearest exemplar and the template's window."""

from dataclasses import replace

import pytest
from msgspec import structs

from meshpin.compute import CPU
from meshpin.pipeline.events import Found
from meshpin.pipeline.template_job import template_seen
from meshpin_app.jobs.worker import Ended


@pytest.fixture
def labels(tmp_path):
    folder = tmp_path / "labels"
    folder.mkdir()
    (folder / "classes.txt").write_text("seat\nperson\n")
    for number in (1, 2, 3):
        (folder / f"room {number}.txt").write_text("0 0.5 0.5 0.3 0.6 0.8\n1 0.1 0.1 0.1 0.1 0.9\n")
    return folder


def pose_boxes(user, path, meaning="chair"):
    def fill(dialog):
        dialog.place.line.setText(str(path))
        user.wait(lambda: dialog.choices)
        assert [choice.currentText() for choice in dialog.choices.values()] == ["Leave out"] * 2
        dialog.choices["seat"].show_value(meaning)
        user.submit(dialog)

    user.answers = [fill]
    user.press("Ctrl+B")


def next_request(user, puppet):
    user.wait(lambda: user.space.engine.listener)
    return puppet.request()


def test_boxes_are_posed_from_the_photo_on_show_and_past_a_failure(user, puppet, scene, labels):
    user.go_to(1)
    pose_boxes(user, labels)
    number, first = puppet.request()
    [search] = first.job.searches
    assert (first.job.photo.path.name, search.model, search.outside, search.score) == ("room 2.png", "chair", True, 0.8)
    found = replace(scene.proposal(box=search.box), box_score=0.8, viewpoint_unknown=True)
    puppet.reply(number, Found((found,)), Ended())
    assert user.space.document.proposals(user.selection.photo.id) == (found,)
    puppet.reply(puppet.request()[0], Ended("room 1.png: cannot be read"))
    number, last = puppet.request()
    assert last.job.photo.path.name == "room 3.png"
    puppet.reply(number, Found((replace(found, viewpoint_unknown=False),)), Ended())
    assert "2 boxes posed. The viewpoint of 1 is unknown." in user.notices


def test_a_request_comes_between_boxes_and_stop_ends_them(user, puppet, labels):
    pose_boxes(user, labels)
    _, first = puppet.request()
    user.press("F")
    user.qtbot.wait(1)
    puppet.reply(puppet.request()[0], Ended())
    assert next_request(user, puppet)[1] == first
    user.press("Esc")
    user.wait(lambda: "boxes of 3 photos left" in user.notices)
    assert user.space.engine.listener is None


def test_boxes_of_no_chosen_class_are_refused(user, puppet, labels):
    pose_boxes(user, labels, meaning="")
    assert "at least one class" in user.questions[-1]
    assert user.space.engine.listener is None


def test_the_nearest_model_is_sought_within_the_category(user, puppet, crate):
    document = user.space.document
    for model in list(document.models.values()):
        document.put_model(structs.replace(model, category="seat"))
    user.press("1", "Shift+R")
    _, job = puppet.request()
    assert (job.options.method, {model.id for model in job.models}) == ("mcmc", {"chair", "crate"})


def test_the_template_window_follows_the_instance(user, puppet, scene):
    window = user.window.toolbar.nzwho.window
    user.press("1", "Ctrl+T")
    number, job = next_request(user, puppet)
    seen = template_seen(job.photo.load(), scene.mesh, job.pose, CPU)
    puppet.reply(
        number, replace(seen, under=seen.under[::9, ::9], around=seen.around[::9, ::9]), Ended()
    )  # in one write
    assert window.score.text() == f"Score {seen.shares.sum():.1f}"
    for picture in window.pictures.values():
        assert len(set(bytes(picture.grab().toImage().constBits()))) > 100
    user.drag_model((30, 0))
    assert next_request(user, puppet)[1].pose.camera_from_model == user.selection.instance.camera_from_model
    assert job.pose.camera_from_model != user.selection.instance.camera_from_model


def test_boxes_cannot_be_asked_for_in_the_blind_mode(user):
    user.menu("Team", "Blind mode: no proposals, no Refine")
    user.wait(lambda: user.space.document.mode.blind)
    user.wait_for_files()
    assert not user.window.toolbar.nzwho.boxes.isEnabled()
