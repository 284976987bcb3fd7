import json
from collections import Counter
from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree

from meshpin.formats import bop
from meshpin.formats.bop_detections import read_detections
from meshpin.formats.bop_results import read_results
from meshpin.formats.mesh import read_mesh
from meshpin.geometry import Box, Camera, Mesh, Pose
from meshpin.geometry.pose import angle_between, rotation_from_vector
from meshpin.synth import SynthOptions, synthesise
from meshpin.synth.bins import PART_DIAMETER, fill_bin
from meshpin.synth.parts import bracket, nut, parts, tee
from meshpin.synth.piece import given_pieces
from meshpin.synth.shapes import box, moved, painted, placement, sheet
from meshpin.synth.viewpoint import look_into

SMALL = SynthOptions(photos=1, seed=2, width=200, height=150, scene="bins")


@pytest.fixture(scope="module")
def small_set(tmp_path_factory):
    root = tmp_path_factory.mktemp("bins")
    list(synthesise(root, SMALL))
    return root


def distances(points, mesh):
    return trimesh.proximity.closest_point_naive(trimesh.Trimesh(mesh.vertices, mesh.faces), points)[1]


def surface_points(mesh, count):
    return trimesh.sample.sample_surface(trimesh.Trimesh(mesh.vertices, mesh.faces), count, seed=0)[0]


def inside(points, mesh):
    """By the solid angle that a closed surface subtends."""
    a, b, c = (corner - points[:, None] for corner in mesh.vertices[mesh.faces.T])
    a, b, c = (rays / np.linalg.norm(rays, axis=-1, keepdims=True) for rays in (a, b, c))
    return np.arctan2((a * np.cross(b, c)).sum(-1), 1 + (a * b + b * c + c * a).sum(-1)).sum(1) > np.pi


def assert_poses_match_rendered_boxes(root):
    [image], models = bop.read_images(root), bop.read_models(root)
    camera = Camera.from_matrix(image.intrinsics, SMALL.width, SMALL.height)
    infos = json.loads((root / "test/000001/scene_gt_info.json").read_text())["0"]
    for instance, info in zip(image.instances, infos, strict=True):
        points = instance.camera_from_model.apply(read_mesh(models[instance.object_id - 1].path).vertices)
        assert Box.around(camera.project(points)).corners == pytest.approx(Box(*info["bbox_obj"]).corners, abs=2.5)
    return infos


def test_each_written_symmetry_maps_the_written_mesh_onto_itself(small_set):
    models = bop.read_models(small_set)
    counts = {model.name: (len(model.symmetries.discrete), len(model.symmetries.continuous)) for model in models}
    assert counts == {"nut": (11, 0), "bushing": (0, 1), "tee": (1, 0), "bracket": (1, 0)}
    for model in models:
        mesh = read_mesh(model.path)
        assert mesh.colours is None
        for turn in model.symmetries.discrete:
            assert KDTree(mesh.vertices).query(turn.apply(mesh.vertices))[0].max() < 1e-4
            assert distances(turn.apply(surface_points(mesh, 50)), mesh).max() < 1e-3
        for line, angle in product(model.symmetries.continuous, (0.07, 1.0, 4.0)):
            pivot = np.array(line.offset)
            turn = Pose.placing(pivot, pivot, rotation_from_vector(np.multiply(line.axis, angle)))
            assert distances(turn.apply(surface_points(mesh, 100)), mesh).max() < 0.06  # a circle has 48 sides


@pytest.mark.parametrize("piece", [nut(), tee(), bracket()], ids=lambda piece: piece.kind)
def test_no_symmetry_is_left_out(piece):
    vertices = piece.model.vertices - piece.model.centre
    turns = [placement(turn=turn, lean=lean) for turn in range(0, 360, 15) for lean in range(0, 360, 90)]
    true = [turn for turn in turns if KDTree(vertices).query(turn.apply(vertices))[0].max() < 1e-4]
    assert len(true) == len({tuple(turn.matrix.round(6).flat) for turn in piece.symmetries.discrete}) + 1


def test_the_bracket_has_no_mirror():
    mesh = bracket().model
    vertices = mesh.vertices - mesh.centre
    for signs in [(-1, 1, 1), (1, -1, 1), (1, 1, -1), (-1, -1, -1)]:
        assert KDTree(vertices).query(vertices * signs)[0].max() > 3


@pytest.mark.parametrize("piece", parts(), ids=lambda piece: piece.kind)
def test_a_part_is_closed_and_faces_outwards(piece):
    solid = trimesh.Trimesh(piece.model.vertices, piece.model.faces, process=False)
    assert Counter(map(tuple, solid.edges)) == Counter(map(tuple, solid.edges[:, ::-1]))
    assert solid.volume > 0


@pytest.mark.parametrize("seed", range(4))
def test_parts_of_one_colour_rest_in_the_bin_without_passing_through_each_other(seed):
    pieces = parts()
    scene, rim = fill_bin(pieces, pieces[seed], np.random.default_rng(seed))
    counts = Counter(instance.piece for instance in scene.instances)
    assert 5 <= counts.total() <= 15
    assert len(counts) <= 2 <= min(counts.values())
    assert len({tuple(colour) for each in scene.instances for colour in each.mesh.colours.reshape(-1, 3)}) == 1

    meshes = [moved(instance.mesh, instance.room_from_standing) for instance in scene.instances]
    clouds = [surface_points(mesh, 8000) for mesh in meshes]
    for index, (mesh, cloud) in enumerate(zip(meshes, clouds, strict=True)):
        lowest = mesh.vertices[:, 2].min()
        assert lowest > -1e-3
        assert (np.abs(mesh.vertices[:, :2]) < rim[:, :2].max(0)).all()
        if lowest > 1e-3:
            assert KDTree(np.concatenate(clouds[:index])).query(cloud, distance_upper_bound=0.1)[0].min() < 0.03
    trees = [KDTree(cloud) for cloud in clouds]
    for first, second in permutations(range(len(meshes)), 2):
        gaps = trees[second].query(clouds[first], distance_upper_bound=0.02)[0]
        near = clouds[first][np.argsort(gaps)[: min(np.isfinite(gaps).sum(), 60)]]
        sunk = near[inside(near, meshes[second])]
        assert not len(sunk) or distances(sunk, meshes[second]).max() < 0.005 * PART_DIAMETER


def test_given_models_keep_their_colours_and_may_be_flat():
    red = painted(box((0, 3), (0, 2), (0, 1)), (200, 0, 0))
    flat = sheet(np.array([[(x, y, 0.0) for x in (0, 2)] for y in (0, 1)]))
    pieces = given_pieces([red, flat], "+z", 1.0, PART_DIAMETER)
    shown = [fill_bin(pieces, piece, np.random.default_rng(0))[0].subject.mesh for piece in pieces]
    assert (shown[0].colours == red.colours).all()
    assert shown[1].colours is not None
    assert shown[0].diameter == pytest.approx(PART_DIAMETER)


@pytest.mark.parametrize("size", [(640, 480), (480, 640)])
def test_the_camera_looks_down_and_the_bin_fills_most_of_the_frame(size):
    rim = box((-1.3, 1.3), (-1, 1), (0.4, 0.41)).vertices
    filled = []
    for seed in range(20):
        camera, camera_from_room = look_into(rim, *size, np.random.default_rng(seed))
        assert 50 <= np.degrees(np.arcsin(-camera_from_room.rotation[2, 2])) <= 90
        filled.append(np.ptp(camera.project(camera_from_room.apply(rim)), axis=0).prod() / np.prod(size))
    assert np.median(filled) > 0.7
    assert 0.4 < min(filled) < max(filled) < 1.25  # the least: an upright photo, slanted, through a wide lens


def test_a_set_has_true_poses_and_rough_boxes_and_starts(small_set):
    infos = assert_poses_match_rendered_boxes(small_set)
    assert min(info["visib_fract"] for info in infos) < 0.9
    [image] = bop.read_images(small_set)
    shown = [each for each, info in zip(image.instances, infos, strict=True) if info["visib_fract"] >= 0.1]
    assert len(read_detections(small_set / "boxes.json")) == len(shown)
    for instance, start in zip(shown, read_results(small_set / "starts.csv"), strict=True):
        true, rough, mesh = instance.camera_from_model, start.camera_from_model, parts()[start.object_id - 1].model
        assert angle_between(true.rotation, rough.rotation) == pytest.approx(15)
        assert np.linalg.norm(true.apply(mesh.centre) - rough.apply(mesh.centre)) == pytest.approx(0.2 * mesh.diameter)


def test_the_same_seed_gives_the_same_photo(small_set, tmp_path):
    list(synthesise(tmp_path, SMALL))
    assert bop.read_images(tmp_path)[0].path.read_bytes() == bop.read_images(small_set)[0].path.read_bytes()


def test_a_given_part_keeps_its_own_origin_and_unit(tmp_path):
    model = tee().model
    inches = Mesh(model.vertices / 25.4 + (40, -9, 3), model.faces)
    trimesh.Trimesh(inches.vertices, inches.faces).export(tmp_path / "tee.stl")
    list(synthesise(tmp_path / "set", replace(SMALL, models=(tmp_path / "tee.stl",), millimetres=25.4)))
    assert_poses_match_rendered_boxes(tmp_path / "set")
