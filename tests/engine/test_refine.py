from itertools import pairwise

import numpy as np
import pytest

import meshpin
from meshpin.geometry import Camera, Model, Pose, Proposal
from meshpin.geometry.refit import carry
from meshpin.pipeline.events import Found, RefineOptions, Sampled
from scenes import CAMERA, bracket, photograph, pixel_error, pose_of

MESH = bracket()
MODEL = Model(MESH)
POSE = pose_of(MESH)
PHOTO = meshpin.Photo(photograph(MESH, [POSE]), CAMERA)
ROUGH = Proposal("model", Pose(np.eye(3), [18, -12, 40]) @ POSE.turned([0.15, -0.15, 0.1], MESH.centre), CAMERA)


def test_chains_wander_while_the_best_only_improves():
    events = list(meshpin.Engine("cpu").refining(PHOTO, [MODEL], [ROUGH], RefineOptions("mcmc")))
    steps = [event for event in events if isinstance(event, Sampled)]
    assert [event.step for event in steps] == list(range(steps[0].steps + 1))
    assert all(b.best.score >= a.best.score for a, b in pairwise(steps))
    downhill = [new.score < old.score for a, b in pairwise(steps) for old, new in zip(a.chains, b.chains, strict=True)]
    assert 0 < np.mean(downhill) < 0.5  # Metropolis-Hastings, not a greedy climb
    assert events[-1] == Found((steps[-1].best,))
    assert pixel_error(MESH, ROUGH, POSE) > 15
    assert pixel_error(MESH, steps[-1].best, POSE) < 3
    assert {chain.camera for event in steps for chain in event.chains} == {CAMERA}


def test_the_seed_decides_the_result():
    a, b, c = (
        meshpin.Engine("cpu").refine(PHOTO, MODEL, ROUGH, RefineOptions("mcmc", seed=seed)) for seed in (1, 1, 2)
    )
    assert a == b != c


def test_an_unknown_focal_length_is_found_unless_it_is_held():
    true, guess = Camera.centred(320, 240, 200), Camera.guess(320, 240)
    pose = pose_of(MESH, position=(0.1, 0, 1.2))
    photo = meshpin.Photo(photograph(MESH, [pose], true), guess)
    start = Proposal("model", carry(pose, true, guess, MESH.centre), guess)
    best = meshpin.Engine("cpu").refine(photo, MODEL, start, RefineOptions("mcmc"))
    assert (best.camera.source, best.camera.fx) == ("estimated", pytest.approx(200, rel=0.2))
    assert pixel_error(MESH, best, pose, true) < 5
    *_, held = meshpin.Engine("cpu").refining(photo, [MODEL], [best], RefineOptions("mcmc"), hold_focal=True)
    assert held.proposals[0].camera == guess


@pytest.mark.parametrize(
    ("position", "cause"), [((0, 0, -3), "behind"), ((9, 0, 3), "outside"), ((0, 0, 900), "under")]
)
def test_a_start_that_cannot_be_seen_is_explained(position, cause):
    with pytest.raises(meshpin.MeshpinError, match=cause):
        meshpin.Engine("cpu").refine(PHOTO, MODEL, Proposal("model", pose_of(MESH, position=position), CAMERA))
