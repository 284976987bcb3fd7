from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.spatial import ConvexHull, KDTree

from meshpin.geometry import Camera, Mesh
from meshpin.synth.furniture import furniture
from meshpin.synth.opengl import OpenGLRenderer
from meshpin.synth.piece import Piece, given_pieces
from meshpin.synth.scene import Instance, Scene, furnish
from meshpin.synth.shapes import box, placement
from meshpin.synth.visibility import VisibilityMeter


def hulls_meet(first, second):
    planes = np.concatenate([ConvexHull(first).equations, ConvexHull(second).equations])
    return linprog(np.zeros(3), planes[:, :3], -planes[:, 3], bounds=(None, None)).success


@pytest.mark.parametrize("piece", furniture(), ids=lambda piece: piece.kind)
def test_a_model_is_plain_and_declares_exactly_the_turns_that_it_survives(piece):
    vertices = piece.model.vertices
    turns = [placement(turn=angle) for angle in (90, 180, 270)]
    true = [turn.matrix for turn in turns if KDTree(vertices).query(turn.apply(vertices))[0].max() < 1e-9]
    np.testing.assert_allclose([symmetry.matrix for symmetry in piece.symmetries.discrete], true, atol=1e-9)
    assert piece.model.colours is None
    assert len(piece.model.faces) < 3000
    np.testing.assert_allclose(piece.standing.vertices, vertices, atol=0.005)  # or its belongings would be misplaced


@pytest.mark.parametrize("seed", range(4))
def test_furniture_stands_on_the_floor_inside_the_walls_without_intersecting(seed):
    pieces = furniture()
    scene = furnish(pieces, pieces[seed], np.random.default_rng(seed))
    points = [instance.room_from_standing.apply(instance.mesh.vertices) for instance in scene.instances]
    assert len(points) > 1
    assert scene.subject.piece is pieces[seed]
    assert all(each[:, 2].min() == pytest.approx(0) and each[:, :2].min() > 0 for each in points)
    assert not any(hulls_meet(*pair) for pair in combinations(points, 2))


def test_models_keep_their_relative_sizes_only_when_their_unit_is_known():
    cube = box((0, 1), (0, 1), (0, 1))
    models = [cube, Mesh(cube.vertices * 3, cube.faces)]
    for millimetres, ratio in [(25.4, 3), (None, 1)]:
        small, large = given_pieces(models, "+z", millimetres)
        assert large.standing.diameter / small.standing.diameter == pytest.approx(ratio)


def test_visibility_counts_both_occlusion_and_truncation():
    """A plate covers 40 x 20 pixels. Its left quarter is outside the photo, and a screen hides its right quarter."""
    plate = Piece(box((-0.2, 0.2), (-0.1, 0.1), (0, 1e-4)))
    instance = Instance(plate, plate.standing, placement(-0.4, 0, 1))
    scene = Scene([instance], instance, box((-0.15, 1), (-1, 1), (0.5, 0.5001)), None)
    [seen] = VisibilityMeter(scene, OpenGLRenderer()).measure(Camera.centred(100, 80, 100), placement())
    assert (seen.px_count_all, seen.px_count_valid, seen.px_count_visib, seen.visib_fract) == (800, 600, 400, 0.5)
    assert (seen.bbox_obj, seen.bbox_visib) == ((-10, 30, 39, 19), (0, 30, 19, 19))
