"""The GPU against the CPU. Each test runs on the strict stand-in, and on a card if there is one."""

from typing import get_args

import numpy as np
import pytest

import meshpin
from meshpin.choices import DetectMethod, RefineMethod
from meshpin.compute import CPU, to_host
from meshpin.detect.correlate import best_places, correlate, filters_of
from meshpin.detect.interface import finish
from meshpin.features.background import shipped_background
from meshpin.features.pyramid import pyramid_of
from meshpin.features.whiten import whiten
from meshpin.geometry.placements import Placements
from meshpin.learn.lessons import take_lesson, taught
from meshpin.refine.snap import Round, snap
from meshpin.render.rasterise import rasterise
from meshpin.render.shade import STUDIO, shade
from meshpin.render.shape import shape_of
from scenes import CAMERA, box_of, bracket, photograph, pixel_error, pose_of

MESH = bracket()
MODEL = meshpin.Model(MESH, views="upright")
POSE = pose_of(MESH)
PHOTO = meshpin.Photo(photograph(MESH, [POSE]), CAMERA)
COARSE = meshpin.DetectOptions("nzwho", refine=False)
PHOTO_FROM_CROP = np.array([[[0.8, 0.2, 120], [-0.2, 0.8, 70], [1e-4, 0, 1]], [[2.5, 0, -20], [0, 2.5, 9], [0, 0, 1]]])


@pytest.fixture(scope="module")
def banks(tmp_path_factory):
    return tmp_path_factory.mktemp("banks")


def on_both(gpu, work):
    """What `work` returns on the GPU, then on the CPU, as host arrays."""
    return ([to_host(array) for array in work(device)] for device in (gpu, CPU))


def test_rendering(gpu):
    poses = [POSE, pose_of(MESH, 200, 10, (0.03, -0.04, 0.12))]
    rotations, translations = np.array([p.rotation for p in poses]), np.array([p.translation for p in poses])

    def work(device):
        raster = rasterise(shape_of(MESH, device), rotations, translations, CAMERA.matrix, CAMERA.size)
        return raster.face_ids, raster.depth, shade(raster, rotations, STUDIO, samples=2)

    for ours, expected in zip(*on_both(gpu, work), strict=True):
        assert np.isclose(ours, expected, rtol=1e-4, atol=1e-4).mean() > 0.9995


def test_hog_and_whitening(gpu):
    mask = np.random.default_rng(0).random((2, 14, 18)) < 0.8

    def work(device):
        cells = pyramid_of(PHOTO, device).hog(PHOTO_FROM_CROP, (14, 18))
        return cells, whiten(cells, device.put(mask, bool), shipped_background(), tolerance=1e-5)

    for ours, expected in zip(*on_both(gpu, work), strict=True):
        assert np.linalg.norm(ours - expected) < 2e-3 * np.linalg.norm(expected)


def test_correlation(gpu):
    rng = np.random.default_rng(0)
    tiles, templates = rng.standard_normal((3, 15, 12, 5)), rng.standard_normal((70, 7, 6, 5))

    def work(device):
        filters = filters_of(device.put(templates), (15, 12))
        return best_places(device.put(tiles), filters), device.xp.concatenate(
            list(correlate(device.put(tiles), filters)), -1
        )

    for ours, expected in zip(*on_both(gpu, work), strict=True):
        np.testing.assert_allclose(ours, expected, atol=2e-3)


def test_templates_over_a_whole_photo(gpu):
    ours, expected = (meshpin.Engine(name).detect(PHOTO, MODEL, None, COARSE) for name in ("cuda", "cpu"))
    assert ours[0].score == pytest.approx(expected[0].score, abs=0.05)
    assert pixel_error(MESH, ours[0], expected[0].camera_from_model) < 0.3


@pytest.mark.parametrize("method", ["nzwho", "auto"])
def test_a_refined_detection_ends_at_the_true_pose(gpu, method):
    engine = meshpin.Engine()
    assert engine.device_name == "cuda"
    assert (
        pixel_error(MESH, engine.detect(PHOTO, MODEL, box_of(MESH, POSE), meshpin.DetectOptions(method))[0], POSE) < 3
    )


@pytest.mark.parametrize("method", get_args(DetectMethod))
def test_every_method_detects_the_same_pose(gpu, dino, banks, method):
    options = meshpin.DetectOptions(method, refine=False)
    ours, expected = (
        meshpin.Engine(name, banks / name).detect(PHOTO, MODEL, box_of(MESH, POSE), options)[0]
        for name in ("cuda", "cpu")
    )
    assert ours.score == pytest.approx(expected.score, abs=0.1)
    assert pixel_error(MESH, ours, expected.camera_from_model) < 1


@pytest.mark.parametrize("method", get_args(RefineMethod))
def test_every_method_refines_to_the_true_pose(gpu, method):
    """The chains differ from the CPU's, there being more of them, so it is where they end that must agree."""
    turn = np.array([0.15, -0.15, 0.1]) / (3 if method == "snap" else 1)
    start = meshpin.Proposal("model", POSE.turned(turn, MESH.centre), CAMERA)
    assert pixel_error(MESH, start, POSE) > 3
    assert (
        pixel_error(MESH, meshpin.Engine("cuda").refine(PHOTO, MODEL, start, meshpin.RefineOptions(method)), POSE) < 3
    )


def test_snap(gpu):
    start = meshpin.Proposal("model", POSE.turned([0.04, -0.04, 0.02], MESH.centre), CAMERA)
    placements = Placements.of([start, start], MESH, CAMERA, hold_focal=True)
    ours, expected = (
        snap(PHOTO, MESH, placements, Round(112, (2, 1, 1)), device, hold_focal=True) for device in (gpu, CPU)
    )
    np.testing.assert_allclose(
        ours.placements.outlines(CAMERA, MESH), expected.placements.outlines(CAMERA, MESH), atol=0.2
    )
    np.testing.assert_allclose(ours.cues, expected.cues, atol=0.08)


def test_patches_and_what_is_learned(gpu, dino, tmp_path):
    engines = {device.name: meshpin.Engine(device.name, tmp_path / device.name) for device in (gpu, CPU)}

    def work(device):
        network = finish(engines[device.name].toolkit.patch_network())
        bank, lesson = finish(network.bank(MODEL)), take_lesson(network.dino, PHOTO, MESH, POSE, device)
        return lesson.features, taught(bank, (lesson,)).features

    for ours, expected in zip(*on_both(gpu, work), strict=True):
        assert np.isclose(ours, expected, atol=0.01).mean() > 0.999
    ours, expected = (engine.detect(PHOTO, MODEL)[0] for engine in engines.values())
    assert pixel_error(MESH, ours, expected.camera_from_model) < 1
    assert ours.confidence == pytest.approx(expected.confidence, abs=0.1)
