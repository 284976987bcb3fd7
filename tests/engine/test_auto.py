"""The method `auto`, with the patch network and without it."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh

import meshpin
from meshpin import DetectOptions, Found, Mesh, Model, Pose, Proposal, RefineOptions, Sampled, Search
from meshpin.detect.interface import finish
from meshpin.detect.recent import Recent
from scenes import CAMERA, box_of, bracket, photograph, pixel_error, pose_of

MESH = bracket()
MODEL = Model(MESH, views="upright", id="bracket")
PRISM = trimesh.creation.cylinder(50, 70, 6)
NUT = Model(Mesh(np.array(PRISM.vertices), np.array(PRISM.faces, np.int32)), views="upright", id="nut")
POSES = [pose_of(MESH, 30, 30, (-0.7, -0.3, 3.8)), pose_of(MESH, 140, 20, (0.8, 0.35, 4.2))]
PHOTO = meshpin.Photo(photograph(MESH, POSES), CAMERA)


@pytest.fixture(scope="module")
def engines():
    return {}


@pytest.fixture(params=["patches", "no patches"])
def engine(request, engines, monkeypatch):
    if request.param == "patches":
        dino = request.getfixturevalue("dino")
        monkeypatch.setattr("meshpin.pipeline.toolkit.load_dino", lambda *_: (yield from at_once(dino)))
    return engines.setdefault(request.param, meshpin.Engine("cpu"))


def at_once(result):
    yield from ()
    return result


def test_a_box_gives_rough_poses_first_and_then_an_exact_and_confident_one(engine):
    events = engine.detecting(PHOTO, [MODEL], [Search("bracket", box_of(MESH, POSES[0]))], DetectOptions(top=3))
    first, *_, last = (event.proposals for event in events if isinstance(event, Found))
    assert [proposal.confidence for proposal in first] == [None] * 3
    assert pixel_error(MESH, last[0], POSES[0]) < 1.5
    assert len(last) == 3
    assert 0.8 < last[0].confidence <= sum(proposal.confidence for proposal in last) < 1


def test_a_click_finds_the_instance_under_it(engine):
    for pose in POSES:
        click = CAMERA.project(pose.apply([-42, 0, 49]))
        best = engine.detect(PHOTO, MODEL, click)[0]
        assert pixel_error(MESH, best, pose) < 2
        assert best.box == (*click, 0, 0)


def test_the_whole_photo_gives_every_instance_and_nothing_confident_of_an_absent_model(engine):
    found = engine.detect(PHOTO, [NUT, MODEL], options=DetectOptions(top=1))
    assert [(proposal.model, proposal.confidence > 0.5) for proposal in found] == [("bracket", True)] * 2 + [
        ("nut", False)
    ]
    assert all(min(pixel_error(MESH, proposal, pose) for proposal in found[:2]) < 2 for pose in POSES)


def test_models_compete_for_a_box(engine):
    found = engine.detect(PHOTO, [NUT, MODEL], box_of(MESH, POSES[0]))
    assert found[0].model == "bracket"
    twins = engine.detect(PHOTO, [MODEL, replace(MODEL, id="twin")], box_of(MESH, POSES[0]))
    assert [proposal.confidence for proposal in twins[:2]] == pytest.approx([0.47, 0.47], abs=0.04)


def test_poses_that_differ_by_a_symmetry_are_one_proposal(engine):
    pose = pose_of(NUT.mesh, 10, 35)
    found = engine.detect(meshpin.Photo(photograph(NUT.mesh, [pose]), CAMERA), NUT, box_of(NUT.mesh, pose))
    assert found[0].confidence > 0.7


def test_a_rough_start_goes_through_mcmc_and_then_snap(engine):
    start = Proposal(
        "bracket", Pose(np.eye(3), [18, -12, 40]) @ POSES[0].turned([0.15, -0.15, 0.1], MESH.centre), CAMERA
    )
    *events, last = engine.refining(PHOTO, [MODEL], [start], RefineOptions())
    steps = [event for event in events if isinstance(event, Sampled)]
    assert [event.step for event in steps] == list(range(steps[0].steps + 1))
    assert list(dict.fromkeys(event.stage for event in steps)) == ["mcmc", "snap"]
    assert last == Found((steps[-1].best,))
    assert pixel_error(MESH, steps[-1].best, POSES[0]) < 1.5


def test_a_flat_model_in_a_tiny_photo_gets_finite_poses(engine):
    sheet = Model(Mesh(np.array([[0, 0, 0], [9, 0, 0], [0, 1, 0.0]]), np.array([[0, 1, 2]], np.int32)), views="upright")
    photo = meshpin.Photo(np.zeros((9, 14, 3), np.uint8), meshpin.Camera.guess(14, 9))
    found = [proposal for where in ((0, 0, 13, 8), (3, 3), None) for proposal in engine.detect(photo, sheet, where)]
    assert found
    assert all(np.isfinite(proposal.score) and proposal.confidence < 0.5 for proposal in found)


def test_work_that_was_stopped_goes_on_from_where_it_was():
    done, recent = [], Recent(2)

    def work():
        for step in range(3):
            done.append(step)
            yield ""
        return "result"

    next(recent.get("key", work()))
    assert finish(recent.get("key", work())) == finish(recent.get("key", work())) == "result"
    assert done == [0, 1, 2]
