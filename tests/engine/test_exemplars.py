"""NZ-WHO's categories, outside boxes, symmetries and template view."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh

import meshpin
from meshpin import Box, DetectOptions, Found, Mesh, Model, Proposal, RefineOptions, Sampled, Search
from meshpin.compute import CPU
from meshpin.detect.suppress import distinct_proposals
from meshpin.features.hog import hog
from meshpin.features.pyramid import pyramid_of
from meshpin.geometry.pose import Pose, rotation_from_vector
from meshpin.geometry.symmetry import Symmetries
from meshpin.pipeline.template_job import REACH, template_seen
from meshpin.refine.exemplars import Exemplars
from scenes import CAMERA, box_of, bracket, photograph, pixel_error, pose_of

MESH = bracket()
POSE = pose_of(MESH)
BOX = box_of(MESH, POSE)
PHOTO = meshpin.Photo(photograph(MESH, [POSE]), CAMERA)
RIGHT = Model(MESH, "+z", "upright", "right", category="bracket")
LYING = rotation_from_vector([-np.pi / 2, 0, 0]) @ rotation_from_vector([0, 0, np.pi / 2])  # +y up, another front
SQUAT = Model(replace(MESH, vertices=MESH.vertices * [1.1, 1.1, 0.8] @ LYING.T / 25), "+y", "upright", "squat")
SQUAT = replace(SQUAT, category="bracket")


@pytest.fixture(scope="module")
def engine():
    return meshpin.Engine("cpu")


def last(events):
    return [event for event in events if isinstance(event, Found)][-1].proposals


def test_exemplars_are_turned_to_face_one_way():
    np.testing.assert_allclose(Exemplars.of([RIGHT, SQUAT]).model_from_first[1], LYING, atol=1e-9)


def test_chains_move_from_a_wrong_exemplar_to_the_right_one(engine):
    mesh = SQUAT.mesh
    position = POSE.apply(MESH.centre) / MESH.diameter * mesh.diameter
    start = Proposal("squat", Pose.placing(mesh.centre, position, POSE.rotation @ LYING.T), CAMERA)
    events = list(engine.refining(PHOTO, [SQUAT, RIGHT], [start], RefineOptions("mcmc")))
    [best] = last(events)
    assert (best.model, pixel_error(MESH, best, POSE) < 3) == ("right", True)
    assert {len(event.chains) for event in events if isinstance(event, Sampled)} == {4}
    strangers = [SQUAT, replace(RIGHT, category="")]
    assert last(engine.refining(PHOTO, strangers, [start], RefineOptions("mcmc")))[0].model == "squat"


def test_a_category_is_searched_as_one_with_every_chain_shown(engine):
    searches = [Search("squat", BOX), Search("right", BOX)]
    events = list(engine.detecting(PHOTO, [SQUAT, RIGHT], searches, DetectOptions("nzwho", top=3)))
    assert (len(last(events)), last(events)[0].model) == (3, "right")
    first = next(event for event in events if isinstance(event, Sampled))
    assert (len(first.chains), {chain.model for chain in first.chains}) == (8, {"squat", "right"})


@pytest.mark.parametrize(
    "box",
    [BOX._replace(height=0.5 * BOX.height), Box(BOX.x - 35, BOX.y - 30, BOX.width + 60, BOX.height + 65)],
    ids=["truncated", "loose"],
)
def test_an_outside_box_may_be_rough_and_keeps_its_score(engine, box):
    drawn, outside = (
        last(engine.detecting(PHOTO, [RIGHT], [search], DetectOptions("nzwho", top=2)))
        for search in (Search("right", box), Search("right", box, outside=True, score=0.4))
    )
    assert pixel_error(MESH, outside[0], POSE) < 4 < pixel_error(MESH, drawn[0], POSE)
    assert [(p.box, p.box_score) for p in outside] == [(box, 0.4)] * 2
    assert not outside[0].viewpoint_unknown


@pytest.mark.parametrize("method", ["nzwho", "auto"])
def test_a_box_with_nothing_in_it_has_no_viewpoint(engine, method):
    searches = [Search("right", box, outside=True) for box in (Box(10, 130, 80, 100), BOX)]
    found = last(engine.detecting(PHOTO, [RIGHT], searches, DetectOptions(method, top=1)))
    assert [proposal.viewpoint_unknown for proposal in found] == [True, False]
    lenient = DetectOptions(method, top=1, refine=False, unknown_below=-99)
    assert not last(engine.detecting(PHOTO, [RIGHT], searches[:1], lenient))[0].viewpoint_unknown


def test_poses_that_a_symmetry_makes_alike_are_one():
    solid = trimesh.creation.box((100, 60, 30)).apply_translation((40, 0, 9))
    mesh = Mesh(np.array(solid.vertices), np.array(solid.faces, np.int32))
    proposals = [Proposal("", pose_of(mesh, azimuth), CAMERA, -azimuth) for azimuth in (30, 120, 212)]
    assert distinct_proposals(proposals, mesh) == proposals[:2]
    assert distinct_proposals(proposals, mesh, Symmetries()) == proposals


def test_rounding_changes_neither_a_crop_nor_which_channel_hog_takes():
    rng, homography = np.random.default_rng(0), np.array([[[0.8, 0.2, 120], [-0.2, 0.8, 70], [1e-4, 0, 1]]])
    crop, again = (pyramid_of(PHOTO, CPU).crops(h, (108, 84)) for h in (homography, np.nextafter(homography, 0)))
    assert np.array_equal(crop, again)
    y, x = np.mgrid[:24, :24] / 64
    tied = np.array([[x, y, x - x]], np.float32)  # red rises across exactly as green rises down
    nudged = tied * (1 + 1e-7 * rng.integers(-1, 2, tied.shape)).astype(np.float32)
    np.testing.assert_allclose(hog(nudged), hog(tied), atol=1e-4)


def test_the_score_map_peaks_where_the_object_is():
    aside = pose_of(MESH, position=(0.15, -0.15, 3.4))
    right, off = (template_seen(PHOTO, MESH, Proposal("", pose, CAMERA), CPU) for pose in (POSE, aside))
    assert right.shares.sum() == pytest.approx(right.scores[REACH, REACH], abs=1e-3)
    assert right.scores.argmax() == right.scores.size // 2
    row, column = np.unravel_index(off.scores.argmax(), off.scores.shape)
    assert (row, column > REACH + 2) == (REACH, True)
    assert right.weights.min() < 0 < right.weights.max()
    assert not right.weights[0, 0].any()  # the background counts for nothing
