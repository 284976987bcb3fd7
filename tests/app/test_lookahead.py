"""The next photos are searched while the user works."""

import os
import threading
from dataclasses import replace
from itertools import islice

import pytest

from meshpin.geometry import Box
from meshpin.pipeline.events import DetectOptions, Found, Progress, Search
from meshpin.pipeline.jobs import DetectJob, detect_job
from meshpin.pipeline.teaching import Teaching
from meshpin.project import StoredProposals
from meshpin_app.jobs import lookahead
from meshpin_app.jobs.worker import Ended, Searches
from meshpin_app.model.preferences import Preferences


@pytest.fixture(autouse=True)
def as_by_default(own_user_folders, monkeypatch):
    Preferences()._settings.clear()
    monkeypatch.setattr(lookahead, "SETTLE_MS", 10)


def search(user, puppet):
    """The number of the next search, and the name of its photo."""
    while True:
        user.wait(puppet.pipe.poll, 5000)
        number, job = puppet.pipe.recv()
        if isinstance(job, DetectJob):
            return number, job.photo.path.name


def is_idle(user):
    user.qtbot.wait(60)
    return user.space.lookahead.photo is None


def test_the_next_photos_are_searched_once_each_and_nothing_waits(user, puppet, scene):
    number, name = search(user, puppet)
    assert name == "room 2.png" and "room 2.png" in user.window.status.chore.text()
    user.press("Return", "Esc")
    assert user.selection.instance.is_accepted and not user.window.status.stop.isVisible()
    puppet.reply(number, Found((scene.proposal(),)))
    assert user.listed[1][1] == "Untouched"  # rough results are not kept
    puppet.reply(number, Found((scene.rated(0.9),)), Ended())
    number, name = search(user, puppet)
    puppet.reply(number, Found(()), Ended())
    assert name == "room 3.png" and is_idle(user)
    user.press("Return")
    user.wait_for_photo()
    assert user.instance_rows == [("chair", "Proposed 90%")] and user.space.document.history.count() == 2


def test_the_users_request_and_the_photo_on_show_go_first(user, puppet, scene):
    stale, _ = search(user, puppet)
    user.press("R")
    number, _ = puppet.request()
    puppet.reply(stale, Found((scene.rated(0.9),)), Ended())
    puppet.reply(number, Ended())
    assert search(user, puppet)[1] == "room 2.png"
    user.go_to(2)
    assert search(user, puppet)[1] == "room 3.png" and "in the background" in user.hint


def test_carried_poses_and_a_batch_runs_work_are_kept(user, puppet, scene, project):
    _, second, third = user.space.document.photos
    carried, found = replace(scene.proposal(x=700), method="carried"), scene.rated(0.9)
    number, _ = search(user, puppet)
    user.space.document.put_proposals(second, (carried,))
    puppet.reply(number, Found((found,)), Ended())
    number, _ = search(user, puppet)
    project.save_proposals(third, StoredProposals((scene.rated(0.6),)))
    puppet.reply(number, Found((found,)), Ended())
    assert user.space.document.saver.flush()
    assert project.proposals(second).proposals == (carried, found)
    assert project.proposals(third).proposals == (scene.rated(0.6),)


def test_a_changed_model_starts_the_search_again(user, puppet):
    search(user, puppet)
    user.pick(user.space.models.views, "Upright")
    search(user, puppet)
    assert user.space.engine.chore.models[0].views == "upright"


def test_it_can_be_turned_off_and_is_not_repeated_after_killing_the_engine(user, puppet):
    search(user, puppet)
    user.menu("Engine", "Search the next photos in the background")
    assert is_idle(user) and not Preferences().search_ahead
    user.menu("Engine", "Search all listed photos in the background")
    assert search(user, puppet)[1] == "room 2.png"
    puppet.pipe.close()
    user.wait(lambda: user.notices, 5000)
    assert search(user, puppet)[1] == "room 3.png"


def test_it_stands_aside_while_files_are_imported(user, puppet, scene):
    def endless(_report):
        while not threading.Event().wait(0.01):
            yield Progress("Importing", 0.5)

    number, _ = search(user, puppet)
    user.window.projects.task.start("Importing", endless)
    puppet.reply(number, Found((scene.rated(0.9),)), Ended())
    assert is_idle(user) and not user.space.document.saver.pending
    user.press("Esc")
    assert search(user, puppet)[1] == "room 2.png"


def test_a_search_that_gave_way_goes_on_from_where_it_stopped(project, scene):
    steps = []

    class Engine:
        def detecting(self, _photo, _models, searches, *_, **__):
            for step in range(3):
                steps.append((step, searches[0].box))
                yield Found((scene.proposal(),)) if step == 0 else Progress(str(step), 0)

    photo, [model], searches = project.photos()[1], project.models(), Searches()
    whole, boxed = (
        detect_job(project, photo, [Search(model, box)], DetectOptions(), Teaching()) for box in (None, Box(1, 1, 9, 9))
    )
    found, _ = islice(searches.run(whole, Engine()), 2)
    list(searches.run(boxed, Engine()))
    assert list(searches.run(replace(whole), Engine())) == [found, Progress("2", 0)]
    assert [step for step, box in steps if box is None] == [0, 1, 2]
    assert len(list(islice(searches.run(whole, Engine()), 2))) == 2  # one that has ended starts afresh
    os.utime(project.file(photo), (0, 0))
    assert len(list(searches.run(whole, Engine()))) == 3  # and so does one whose photo has changed


def test_the_same_search_is_asked_for_again_though_a_pose_was_accepted_meanwhile(user, puppet, scene):
    search(user, puppet)
    first = user.space.engine.chore
    user.press("Return", "R")
    number, _ = puppet.request()
    puppet.reply(number, Ended())
    search(user, puppet)
    assert user.space.engine.chore is first and user.space.document.teaching() != first.teaching
