"""FPM's model and search, untrained."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import trimesh

import meshpin
from fpm_scenes import MESH, MODEL, PHOTO, POSE, made_up_experience, made_up_windows, small_bank, small_search
from meshpin.compute import CPU
from meshpin.detect.fpm import fine, placing
from meshpin.detect.fpm.bank import DISTANCES, FRAME, STEP
from meshpin.detect.fpm.objectness import best_windows, objectness
from meshpin.detect.fpm.parts import find_parts
from meshpin.detect.fpm.roots import scan
from meshpin.detect.fpm.search import Effort
from meshpin.detect.fpm.sightings import Sightings
from meshpin.detect.fpm.sparselets import sparse_scores
from meshpin.detect.fpm.suppress import distinct
from meshpin.detect.fpm.tiles import NEAR_PLACES, PLACES, SCALE_STEP, Tiles, photo_crops
from meshpin.detect.fpm.windows import load_windows
from meshpin.detect.interface import finish
from meshpin.features.hog import CELL
from meshpin.geometry import Camera, Mesh, Pose, Proposal
from meshpin.geometry.box import overlap
from meshpin.geometry.pose import rotation_from_vector
from meshpin.geometry.symmetry import Symmetries
from meshpin.geometry.views import view_rolls, view_rotation, view_rotations
from scenes import CAMERA, box_of, photograph, pixel_error, pose_of

TRUTH = POSE.rotation[None], POSE.apply(MESH.centre)[None] / MESH.diameter
COARSE = meshpin.DetectOptions("fpm", refine=False)


@pytest.fixture(scope="module")
def engine():
    return meshpin.Engine("cpu")


def as_mesh(shape):
    return Mesh(np.array(shape.vertices), np.array(shape.faces, np.int32))


def test_parts_lie_at_joints_and_between_far_ones_however_the_mesh_is_cut():
    beam = trimesh.creation.box((6, 2, 2))
    triangles = beam.subdivide().triangles.copy()
    triangles[::2] = triangles[::2, ::-1]
    soup = Mesh(triangles.reshape(-1, 3), np.arange(triangles.size // 3, dtype=np.int32).reshape(-1, 3))
    for mesh in (as_mesh(beam), soup):
        parts = find_parts(mesh) * mesh.diameter
        assert np.linalg.norm(beam.vertices[:, None] - parts, axis=-1).min(1).max() < 0.35
        assert (np.abs(parts[:, 0]) < 0.2).sum() >= 4  # halfway along it


@pytest.mark.parametrize("shape", [trimesh.creation.icosphere(3), trimesh.creation.box((100, 1, 1))])
def test_a_model_with_no_joints_to_speak_of_still_gets_parts_that_are_spread(shape):
    parts = find_parts(as_mesh(shape))
    gaps = np.linalg.norm(parts[:, None] - parts, axis=-1) + np.eye(len(parts))
    assert 10 <= len(parts) <= 30 and gaps.min() > 0.05


def test_a_part_behind_the_model_is_hidden_and_scores_nothing():
    bank, (search, _) = small_bank(CPU), small_search(CPU)
    measured = search.measure(*TRUTH)
    [visible], depths = bank.visible[measured.trained], bank.parts @ POSE.rotation[2]
    assert visible[depths.argmin()] and not visible.all() and depths[~visible].mean() > depths[visible].mean()
    scores = measured.terms[0, 1 : 1 + len(visible)]
    assert not scores[~visible].any() and scores[visible].mean() > 1


def test_a_part_that_is_out_of_place_is_found_at_a_cost():
    search, _ = small_search(CPU)
    aside = TRUTH[1] + [0.035, 0, 0]  # about 4 pixels
    exact, moved = search.measure(*TRUTH), search.measure(TRUTH[0], aside)
    parts = slice(1, 1 + len(search.weights.alpha))
    strong = exact.terms[0, parts] > 1.5
    pulled_back = (moved.marks[0, -len(strong) :] - moved.found[0])[strong, 0]
    assert np.median(pulled_back) > 0.5
    assert moved.terms[0, parts].sum() < exact.terms[0, parts].sum()


def test_sparselets_score_about_as_the_roots_that_they_stand_for():
    bank, (_, tiles) = small_bank(CPU), small_search(CPU)
    sparse = sparse_scores(tiles.coarse, FRAME, *bank.sparselets)[..., :NEAR_PLACES]
    windows = np.lib.stride_tricks.sliding_window_view(tiles.coarse, (FRAME, FRAME), (1, 2))
    exact = np.einsum("tyxcij,pijc->tpyx", windows, bank.roots.reshape(-1, FRAME, FRAME, 12), optimize=True)
    assert np.corrcoef(sparse.ravel(), exact.ravel())[0, 1] > 0.9
    assert bank.sparselets[1].size < 0.05 * bank.roots.size


def test_pruning_finds_what_an_exhaustive_search_of_a_small_grid_does():
    search, tiles = small_search(CPU, made_up_windows(), made_up_experience)
    bank, tiles = search.context.bank, Tiles(PHOTO, tiles.crops[2:4], CPU)
    peaks = finish(scan(bank, tiles, ""))
    tile, pose, *cells = np.indices((2, peaks.scores.shape[1], NEAR_PLACES, NEAR_PLACES)).reshape(4, -1)
    every = Sightings.of_roots(bank, tiles.crops, tile, peaks.first[tile] + pose, np.column_stack(cells))
    exhaustive = search.finely(tiles, placing.root_peaks(bank, tiles, every))
    pruned = finish(search.sightings(tiles, peaks, Effort(len(every) // 50, len(every) // 500, 0)))
    ours, best = pruned[[pruned.scores.argmax()]], exhaustive[[exhaustive.scores.argmax()]]
    assert -1e-4 < (best.scores - ours.scores) / (best.scores - np.median(exhaustive.scores)) < 0.03
    both = Sightings.joined([best, ours]).in_camera(tiles.crops)
    assert distinct(MODEL, *both, 2).tolist() == [0]  # the same pose


def test_the_fine_poses_cover_a_grid_of_324000():
    """Rotations, places and sizes are searched in every combination, so each is checked by itself."""
    turns = [rotation_from_vector([0, 0, roll]) for roll in np.radians(np.linspace(-40, 40, 5))]
    wanted = [
        t @ view_rotation("+z", a, e) for t in turns for a in np.arange(32) * 11.25 for e in np.linspace(0, 80, 5)
    ]
    rolls = rotation_from_vector(np.outer(view_rolls("upright", STEP), [0, 0, 1]))
    trained = (rolls[:, None] @ view_rotations("+z", "upright", STEP)).reshape(-1, 3, 3)
    searched = (rotation_from_vector(fine.TURNS)[:, None] @ trained).reshape(-1, 9)
    gaps = np.degrees(np.arccos((((np.reshape(wanted, (-1, 9)) @ searched.T).max(1) - 1) / 2).clip(-1, 1)))
    assert gaps.max() < STEP / 2 and gaps.mean() < 3.5

    camera, bank = Camera.centred(640, 480, 600), small_bank(CPU)
    crops, spots = photo_crops(camera, "upright"), list(product(np.linspace(140, 500, 9), np.linspace(110, 370, 9)))
    positions = np.vstack([camera.rays(spots) * depth for depth in np.geomspace(1.6, 9, 5)])
    x, y, z = np.moveaxis(positions @ crops.camera_from_crop, -1, 0)
    inside = np.maximum(abs(x), abs(y)) / z * crops.focals[:, None] < PLACES / 2 * CELL
    off = np.abs(np.log(np.divide.outer(crops.focals[:, None] / z / bank.size, fine.GROWTHS))).min(-1)
    assert (inside & (off < 0.02)).any(0).all()
    assert fine.GROWTHS[-1] / fine.GROWTHS[0] > SCALE_STEP and len(DISTANCES) > 1
    assert len(wanted) * len(positions) == 324_000


def test_suppression_keeps_other_depths_and_turns_but_not_symmetric_twins():
    half_turn = rotation_from_vector([0, 0, np.pi])
    nudged = rotation_from_vector([0.05, 0, 0]) @ POSE.rotation
    rotations = np.array([POSE.rotation, nudged, POSE.rotation, POSE.rotation @ half_turn])
    positions = np.array([[0, 0, 4], [0.02, 0, 4], [0, 0, 4.3], [0, 0, 4]])
    assert distinct(MODEL, rotations, positions, 9).tolist() == [0, 2, 3]
    confirmed = replace(MODEL, symmetries=Symmetries((Pose.placing(MESH.centre, MESH.centre, half_turn),)))
    assert distinct(confirmed, rotations, positions, 9).tolist() == [0, 2]
    assert distinct(MODEL, rotations, positions, 1).tolist() == [0]


def test_a_box_takes_the_window_that_it_overlaps_most():
    windows, boxes = made_up_windows(), np.random.default_rng(2).uniform(10, 150, (30, 4))
    indices, overlaps = best_windows(windows, boxes, CPU)
    table = overlap(boxes[:, None], windows.boxes)
    assert overlaps == pytest.approx(table.max(1), abs=1e-3) == table[np.arange(30), indices]


def test_the_shipped_objectness_prefers_the_object_and_windows_are_kept(dino, tmp_path):
    windows = finish(load_windows(PHOTO, dino, CPU, tmp_path))
    overlaps, scores = overlap(windows.boxes, box_of(MESH, POSE)), objectness(windows)
    assert overlaps.max() > 0.8 and scores[overlaps.argmax()] > np.percentile(scores[overlaps < 0.2], 95)
    np.testing.assert_array_equal(finish(load_windows(PHOTO, None, CPU, tmp_path)).boxes, windows.boxes)


def test_it_finds_two_instances_untrained_and_lists_2000_distinct_poses(engine):
    poses = [pose_of(MESH, 30, 30, (0.8, -0.1, 3.6)), pose_of(MESH, 200, 45, (-0.9, 0.3, 4.2))]
    photo = meshpin.Photo(photograph(MESH, poses), CAMERA)
    found = engine.detect(photo, MODEL, options=replace(COARSE, top=2000))
    assert all(min(pixel_error(MESH, each, pose) for each in found[:2]) < 7 for pose in poses)
    assert len({each.camera_from_model for each in found}) == 2000 and {each.method for each in found} == {"fpm"}
    assert engine.detect(photo, MODEL, options=replace(COARSE, top=1)) == found[:2]
    assert engine.explain(photo, MODEL, found[0]).score == pytest.approx(found[0].score, abs=1e-3)


@pytest.mark.parametrize("click", [False, True])
def test_a_box_or_a_click_is_searched_and_refined_by_mcmc(engine, click):
    box = box_of(MESH, POSE)
    found = engine.detect(PHOTO, MODEL, box.centre if click else box, meshpin.DetectOptions("fpm", top=12))
    assert len(found) == 12 and found[0].method == "fpm+mcmc" and all(each.box for each in found)
    assert pixel_error(MESH, found[0], POSE) < 5


def test_an_explanation_through_a_lens_is_in_the_photos_own_pixels(engine):
    lens = replace(CAMERA, distortion=(-0.3,))
    pose = pose_of(MESH, position=(0.8, 0.5, 3.4))
    photo = meshpin.Photo(photograph(MESH, [pose], lens), lens)
    why = engine.explain(photo, MODEL, Proposal("", pose, lens))
    expected = lens.project(pose.apply(find_parts(MESH) * MESH.diameter + MESH.centre))
    assert np.array([part.expected for part in why.parts]) == pytest.approx(expected, abs=0.1)
    assert why.shares["parts"] == pytest.approx(sum(part.score * part.weight for part in why.parts)) and why.root > 4
    with pytest.raises(meshpin.MeshpinError, match="cannot be scored: its middle is behind the camera"):
        engine.explain(photo, MODEL, Proposal("", pose_of(MESH, position=(0, 0, -3)), lens))


def test_a_blank_photo_of_a_few_pixels_gives_no_confident_pose(engine):
    photo = meshpin.Photo(np.zeros((9, 200, 3), np.uint8), Camera.guess(200, 9))
    assert all(each.score < 0 for each in engine.detect(photo, MODEL, options=meshpin.DetectOptions("fpm")))
