"""The engine prepares models and learns from accepted poses, without getting in the user's way."""

import sys

import psutil
import pytest

from meshpin.pipeline.events import Notice, Progress
from meshpin_app.jobs import preparation
from meshpin_app.jobs.engine_process import EngineProcess
from meshpin_app.jobs.worker import Ended


@pytest.fixture(autouse=True)
def short_pause(monkeypatch):
    monkeypatch.setattr(preparation, "QUIET_MS", 100)


def finish_chores(user, puppet):
    """The last one that was asked for."""
    user.wait(lambda: user.space.engine.chore and not user.space.preparation.pending, 5000)
    while puppet.pipe.poll():
        number, job = puppet.pipe.recv()
    puppet.reply(number, Ended())
    return job


def asks_for_nothing(user, puppet):
    user.wait(lambda: not user.space.preparation.pending, 5000)
    return not puppet.pipe.poll()


def test_searches_and_refinements_learn_from_other_photos(user, puppet, scene):
    taught = user.selection.photo.id
    user.press("Return", "F")
    assert puppet.request()[1].teaching.examples == ()
    user.press("D")
    user.wait_for_photo()
    user.press("F", "H", "R")
    for _ in range(2):
        [example] = puppet.request()[1].teaching.examples
        assert (example.photo_id, example.camera_from_model) == (taught, scene.truth)


def test_background_work_is_shown_quietly_and_blocks_nothing(user, puppet):
    status, hint = user.window.status, user.hint
    number, job = puppet.chore()
    assert [model.id for model in job.models] == ["chair"]
    puppet.reply(number, Progress("Fetching the patch network (40% of 88 MB)", 0))
    assert status.chore.isVisible() and "40% of 88 MB" in status.chore.text()
    assert not status.stop.isVisible() and user.hint == hint
    user.press("Esc", "2")
    assert user.selection.photo.instances and asks_for_nothing(user, puppet) and status.chore.isVisible()
    puppet.reply(number, Ended())
    assert not status.chore.isVisible()


@pytest.mark.parametrize("stopped", [False, True])
def test_a_request_pre_empts_it_and_it_then_carries_on(user, puppet, stopped):
    old, job = puppet.chore()
    user.press("F")
    number, _ = puppet.request()
    puppet.reply(old, Progress("Learning", 0), Notice("Searching with templates alone"), Ended())
    assert user.space.detection.running_here and not user.window.status.chore.isVisible()
    assert user.notices == "Searching with templates alone"
    assert asks_for_nothing(user, puppet)
    user.press("Esc") if stopped else puppet.reply(number, Ended())
    assert puppet.chore()[1] == job


def test_it_runs_again_only_when_there_is_something_new(user, puppet):
    finish_chores(user, puppet)
    user.press("2", "1", "D", "A")
    assert asks_for_nothing(user, puppet)
    user.press("Return")
    user.drag_model((30, 0), steps=10)
    [example] = puppet.chore()[1].teaching.examples  # one job for all of that
    assert example.camera_from_model == user.selection.instance.camera_from_model
    user.pick(user.space.models.views, "Upright")
    assert puppet.chore()[1].models[0].views == "upright"


def test_the_selected_model_is_prepared_first(user, puppet, crate):
    user.click_row(user.space.models.rows, 2)
    assert [model.id for model in finish_chores(user, puppet).models] == ["crate", "chair"]
    user.press("W")
    assert asks_for_nothing(user, puppet)


@pytest.mark.parametrize("dies", [False, True])
def test_work_that_fails_is_reported_and_not_tried_for_ever(user, puppet, dies):
    number, _ = puppet.chore()
    puppet.pipe.close() if dies else puppet.reply(number, Ended("model.safetensors: cannot be read"))
    user.wait(lambda: user.notices and user.space.engine.device, 5000)
    assert asks_for_nothing(user, puppet) and len(user.window.notices.messages) == 1


@pytest.mark.skipif(sys.platform == "win32" or psutil.Process().nice() == 19, reason="needs a niceness that can rise")
def test_the_engine_gives_way_to_the_window(qapp, tmp_path):
    engine = EngineProcess("cpu", tmp_path, qapp)
    niceness = psutil.Process(engine.process.pid).nice()
    engine.close()
    assert niceness > psutil.Process().nice()
