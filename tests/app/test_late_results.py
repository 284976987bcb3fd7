"""What the engine sends never lands on the wrong thing."""

import pytest

from meshpin.pipeline.events import Found, Sampled
from meshpin_app.jobs.worker import START_UP, Ended


def sample(proposal, step=1):
    return Sampled(0, step, 10, (proposal,), proposal)


def draw_box(user, puppet, scene):
    user.press("B")
    user.drag(*user.spot(scene.box.corners[::2]))
    number, job = puppet.request()
    assert job.searches[0].box == pytest.approx(scene.box, abs=1)
    return number, job.searches[0].box


@pytest.mark.parametrize("interruption", ["Esc", "D", "Ctrl+Z", "2", "Return", "Del", "drag"])
def test_a_refinement_changes_nothing_after_the_user_steps_in(user, puppet, scene, interruption):
    user.press("R")
    number, _ = puppet.request()
    puppet.reply(number, sample(scene.proposal(azimuth=40)))
    assert user.selection.instance.camera_from_model == scene.pose(azimuth=40)
    if interruption == "drag":
        user.drag_model((20, 0))
    else:
        user.press(interruption)
    assert puppet.pipe.poll() and puppet.pipe.recv()[1] is None  # the engine is told to stop
    photos, late = dict(user.space.document.photos), scene.proposal(azimuth=45)
    puppet.reply(number, sample(late, 2), Found((late,)), Ended())
    assert user.space.document.photos == photos


def test_a_pre_empted_job_is_not_taken_for_the_new_one(user, puppet, scene):
    user.press("R", "R")
    (old, _), (new, _) = puppet.request(), puppet.request()
    puppet.reply(old, sample(scene.proposal(azimuth=90)), Ended())
    assert user.space.refinement.running and user.selection.photo.instances == ()
    puppet.reply(new, sample(scene.proposal(azimuth=40)))
    assert user.selection.instance.camera_from_model == scene.pose(azimuth=40)


def test_proposals_go_to_the_photo_that_was_searched(user, puppet, scene):
    searched = user.selection.photo.id
    number, box = draw_box(user, puppet, scene)
    user.press("D")
    found = (scene.proposal(box=box, azimuth=50),)
    puppet.reply(number, Found(found), Ended())
    assert user.selection.instances == [] and user.selection.proposals == []
    assert user.space.document.proposals(searched) == found


def test_refined_proposals_leave_a_corrected_coarse_one_alone(user, puppet, scene):
    user.press("Del")
    number, box = draw_box(user, puppet, scene)
    user.press("Return")  # with nothing found yet, this must not mark the photo complete
    assert not user.selection.photo.complete and user.selection.photo.name == "room 1.png"
    puppet.reply(number, Found((scene.proposal(box=box, azimuth=50),)))
    user.drag_model((20, 0))
    corrected = user.selection.instance
    puppet.reply(number, Found((scene.proposal(box=box),)), Ended())
    assert user.selection.instances == [corrected]


@pytest.mark.parametrize(("key", "azimuth"), [("2", 50), ("Return", 35)])
def test_a_box_replaces_a_draft_but_not_an_accepted_pose(user, puppet, scene, key, azimuth):
    user.press(key)
    number, box = draw_box(user, puppet, scene)
    puppet.reply(number, Found((scene.proposal(box=box, azimuth=50),)), Ended())
    assert user.selection.instances == [user.selection.instance]
    assert user.selection.instance.camera_from_model == scene.pose(azimuth=azimuth)


def test_a_failed_job_is_reported_and_ends(user, puppet):
    user.press("F")
    puppet.reply(puppet.request()[0], Ended("chair.ply: cannot be read"))
    assert user.notices == "chair.ply: cannot be read" and not user.window.status.stop.isVisible()


def test_an_engine_that_cannot_start_is_tried_again_only_on_request(user, puppet):
    engine = user.space.engine
    user.wait(lambda: engine.device)
    engine.device = ""  # as before it has warmed up
    puppet.pipe.send((START_UP, Ended("there is no GPU")))
    user.wait(lambda: user.notices == "there is no GPU")
    assert engine.process is None and user.window.status.device.text() == "Engine stopped"
    user.press("F")
    assert puppet.request()[1].searches


def test_a_photo_can_be_completed_once_the_pose_of_a_running_box_is_accepted(user, puppet, scene):
    user.press("Del")
    first, (number, box) = user.selection.photo.id, draw_box(user, puppet, scene)
    puppet.reply(number, Found((scene.proposal(box=box, azimuth=50),)))
    user.press("Return", "Return")
    puppet.reply(number, Found((scene.proposal(box=box),)), Ended())
    photo = user.space.document.photos[first]
    assert photo.complete and user.selection.photo.id != first
    assert [each.camera_from_model for each in photo.instances if each.is_accepted] == [scene.pose(azimuth=50)]


def test_the_chains_of_a_search_are_plotted_and_its_thumbnails_never_go_blank(user, puppet, scene):
    number, box = draw_box(user, puppet, scene)
    puppet.reply(number, Found((scene.proposal(box=box, azimuth=50),)))
    user.wait(lambda: user.cards[0].picture and not user.cards[0].is_stale)
    idle = user.space.scores.plot.grab().toImage()
    puppet.reply(number, sample(scene.proposal(1), 1), sample(scene.proposal(2), 2))
    assert user.space.scores.plot.grab().toImage() != idle
    user.space.document.put_proposals(user.selection.photo.id, (scene.proposal(box=box),))
    assert user.cards[0].picture and user.cards[0].is_stale
