import numpy as np
import pytest
import scipy.signal

import meshpin
from meshpin.detect import templates
from meshpin.detect.correlate import best_places, correlate, filters_of
from meshpin.detect.suppress import distinct_boxes, distinct_proposals
from meshpin.geometry import Camera, Model, Proposal
from meshpin.pipeline.events import DetectOptions, Found, Search
from scenes import CAMERA, box_of, bracket, photograph, pixel_error, pose_of

MESH = bracket()
UPRIGHT = Model(MESH, "+z", "upright")
POSE = pose_of(MESH)
PHOTO = meshpin.Photo(photograph(MESH, [POSE]), CAMERA)
COARSE = DetectOptions("nzwho", refine=False)


@pytest.fixture(scope="module")
def engine():
    return meshpin.Engine("cpu")


def test_correlation_and_its_peaks_agree_with_scipy():
    rng = np.random.default_rng(0)
    tiles, bank = rng.standard_normal((3, 11, 12, 31), np.float32), rng.standard_normal((70, 4, 7, 31), np.float32)
    filters = filters_of(bank, (11, 12))
    scores, peaks = np.concatenate(list(correlate(tiles, filters)), -1), best_places(tiles, filters)
    for tile, template in [(0, 0), (2, 2), (1, 69)]:
        expected = scipy.signal.correlate(tiles[tile], bank[template], "valid")[..., 0]
        np.testing.assert_allclose(scores[..., tile, template], expected, atol=1e-3)
        y, x = np.unravel_index(expected[1:-1, 1:-1].argmax(), (6, 4))
        np.testing.assert_allclose(peaks[:2, tile, template], (x + 1, y + 1), atol=0.5)


def test_suppression_keeps_the_best_of_each_group():
    assert distinct_boxes(np.array([[0, 0, 10, 10], [1, 1, 10, 10], [20, 0, 10, 10], [7, 0, 10, 10]]), 9) == [0, 2, 3]
    poses = [POSE.turned([0, 0.03, 0], MESH.centre), POSE, POSE.turned([0, 3, 0], MESH.centre)]
    proposals = [Proposal("m", pose, CAMERA, score) for pose, score in zip(poses, (2, 3, 1), strict=True)]
    assert distinct_proposals(proposals, MESH) == proposals[1:]


def test_a_box_gives_ranked_poses_and_refinement_tightens_the_first(engine):
    coarse, refined = (engine.detect(PHOTO, UPRIGHT, box_of(MESH, POSE), options) for options in (COARSE, None))
    assert len(coarse) == len(refined) == 5
    assert [p.score for p in refined] == sorted((p.score for p in refined), reverse=True)
    assert {p.camera for p in refined} == {CAMERA}
    assert pixel_error(MESH, refined[0], POSE) < min(3, pixel_error(MESH, coarse[0], POSE))
    assert pixel_error(MESH, coarse[0], POSE) < 12
    assert refined == engine.detect(PHOTO, UPRIGHT, box_of(MESH, POSE))


def test_an_object_in_the_corner_of_a_wide_photo_gets_its_pose_in_the_real_camera(engine):
    camera = Camera(480, 360, 260.0, 275.0, 250.0, 170.0)
    pose = pose_of(MESH, 200, 10, position=(1.8, 1.1, 2.8))
    photo = meshpin.Photo(photograph(MESH, [pose], camera), camera)
    best = engine.detect(photo, UPRIGHT, box_of(MESH, pose, camera))[0]
    assert pixel_error(MESH, best, pose, camera) < 4
    assert np.linalg.norm((best.camera_from_model.inverse() @ pose).translation) < 0.1 * MESH.diameter


def test_only_a_model_that_may_lie_any_way_is_found_upside_down(engine):
    pose = POSE.turned([0.4, 0, 2.8], MESH.centre)
    photo, box = meshpin.Photo(photograph(MESH, [pose]), CAMERA), box_of(MESH, pose)
    assert pixel_error(MESH, engine.detect(photo, Model(MESH), box, COARSE)[0], pose) < 12
    assert pixel_error(MESH, engine.detect(photo, UPRIGHT, box, COARSE)[0], pose) > 30


@pytest.mark.parametrize("scale", [6e-5, 60])
def test_unit_and_origin_change_nothing(engine, scale):
    mesh = bracket(scale, offset=(5000 * scale, 0, -3000 * scale))
    best = engine.detect(PHOTO, Model(mesh, "+z", "upright"), box_of(MESH, POSE), COARSE)[0]
    usual = engine.detect(PHOTO, UPRIGHT, box_of(MESH, POSE), COARSE)[0]
    assert pixel_error(mesh, best, pose_of(mesh)) == pytest.approx(pixel_error(MESH, usual, POSE), abs=0.1)


def test_the_whole_photo_gives_both_instances_even_when_one_is_asked_for(engine):
    poses = [pose_of(MESH, 30, 30, (-0.7, -0.3, 3.8)), pose_of(MESH, 140, 20, (0.8, 0.35, 4.2))]
    found = engine.detect(
        meshpin.Photo(photograph(MESH, poses), CAMERA), UPRIGHT, options=DetectOptions("nzwho", top=1)
    )
    assert len(found) == 2
    assert all(min(pixel_error(MESH, proposal, pose) for proposal in found) < 4 for pose in poses)


def test_coarse_proposals_are_reported_before_refined_ones(engine):
    events = engine.detecting(PHOTO, [UPRIGHT], [Search("model", box_of(MESH, POSE))], DetectOptions("nzwho", top=2))
    found = [event.proposals for event in events if isinstance(event, Found)]
    assert [[proposal.method for proposal in proposals] for proposals in found] == [["nzwho"] * 2, ["nzwho+mcmc"] * 2]


def test_a_bank_is_read_from_the_cache_and_remade_when_damaged_or_outdated(tmp_path, monkeypatch):
    def detect():
        return meshpin.Engine("cpu", tmp_path).detect(PHOTO, UPRIGHT, box_of(MESH, POSE), COARSE)

    first = detect()
    [cached] = tmp_path.glob("banks/*")
    cached.write_bytes(cached.read_bytes()[:1000])
    assert detect() == first
    written = cached.stat().st_ino
    assert detect() == first
    assert cached.stat().st_ino == written
    monkeypatch.setattr(templates, "NON_ZERO", 2.5)  # as a later release might
    assert detect() != first


@pytest.mark.parametrize(
    ("box", "cause"), [((5, 5, 1, 50), "under 4"), ((900, 5, 50, 50), "outside"), ((0, 0, 1e9, 1e9), "over 4 times")]
)
def test_an_impossible_box_is_refused(engine, box, cause):
    with pytest.raises(meshpin.MeshpinError, match=cause):
        engine.detect(PHOTO, UPRIGHT, box)


def test_a_flat_model_in_a_tiny_photo_still_gets_poses(engine):
    sheet = meshpin.Mesh(np.array([[0, 0, 0], [9, 0, 0], [0, 1, 0.0]]), np.array([[0, 1, 2]], np.int32))
    photo = meshpin.Photo(np.zeros((9, 14, 3), np.uint8), Camera.guess(14, 9))
    found = engine.detect(photo, Model(sheet, views="upright"), (0, 0, 13, 8))
    assert found
    assert np.isfinite([proposal.score for proposal in found]).all()
