"""Carrying poses between photos, and solving one focal length, in the window."""

from dataclasses import replace
from unittest.mock import Mock

import msgspec
import numpy as np
import pytest

from app.scene import CAMERA
from meshpin import Engine, Pose
from meshpin.pipeline.carry_jobs import CarryJob
from meshpin.pipeline.events import Found
from meshpin.pipeline.jobs import FocalJob
from meshpin.project.records import Viewpoint
from meshpin_app.jobs import carrying
from meshpin_app.jobs.worker import Ended


@pytest.fixture
def placed(project):
    """All three photos were taken from one spot."""
    for photo in project.photos():
        viewpoint = Viewpoint(Pose(np.eye(3), np.zeros(3)), metric=True)
        project.save_photo(msgspec.structs.replace(photo, scene="room", viewpoint=viewpoint))


def request(user, puppet, kind):
    while True:
        user.wait(puppet.pipe.poll, 5000)
        number, job = puppet.pipe.recv()
        if isinstance(job, kind):
            return number, job


def test_an_accepted_pose_is_proposed_in_the_next_views_unasked_and_once(placed, user, puppet, scene):
    user.press("Return")
    for name in ("room 2.png", "room 3.png"):
        number, job = request(user, puppet, CarryJob)
        assert job.target.photo.path.name == name and job.sources[0].shot.accepted[0][1] == scene.truth
        puppet.reply(number, Found((replace(scene.rated(0.6), method="carried"),)), Ended())
    user.qtbot.wait(400)
    assert user.space.engine.listener is None
    user.go_to(1)
    user.press("Return")
    user.wait(lambda: user.on_disk().instances)
    assert user.on_disk().instances[0].provenance.how == "carried"


def test_the_scene_is_looked_through_again_only_when_its_poses_change(placed, user, puppet, monkeypatch):
    monkeypatch.setattr(carrying, "carry_sources", looks := Mock(wraps=carrying.carry_sources))
    for key in ("P", "M", "B", "M"):
        user.press(key)
        user.qtbot.wait(200)
    assert looks.call_count <= 3  # once for each photo
    user.press("Return")
    assert request(user, puppet, CarryJob)[1].target.photo.path.name == "room 2.png"


def test_with_nothing_to_carry_the_key_says_what_is_needed(user):
    user.press("K")
    assert "First accept two or more instances" in user.notices


def test_solving_the_focal_length_is_one_undo_step(user, puppet, scene):
    wrong = CAMERA.with_focal(1.5 * CAMERA.fx)
    pose = Pose.placing(scene.mesh.centre, np.array([0, 0, 1.5 * 2400]), scene.truth.rotation)
    user.space.document.put_proposals(
        user.selection.photo.id, (replace(scene.proposal(camera=wrong), camera_from_model=pose),)
    )
    user.press("Return", "Shift+F")
    number, job = request(user, puppet, FocalJob)
    puppet.reply(number, *job.run(Engine("cpu")), Ended())
    instance = user.selection.instances[0]
    assert user.selection.photo.camera.fx == pytest.approx(CAMERA.fx, rel=0.05)
    assert scene.error(instance.camera_from_model, instance.camera) < 0.5
    assert instance.state == "returned" and "The focal length is" in user.notices
    user.press("Ctrl+Z")
    assert user.selection.photo.camera == wrong and user.selection.instances[0].is_accepted
