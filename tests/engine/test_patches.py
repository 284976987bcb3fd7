import threading
from functools import cache

import numpy as np
import pytest

import meshpin
from meshpin.compute import CPU
from meshpin.detect.interface import finish
from meshpin.detect.patch_bank import load_patch_bank
from meshpin.detect.patch_match import PatchMatch
from meshpin.features import weights
from meshpin.features.dino import LAYERS, MEAN, SPREAD
from meshpin.features.patches import box_patches
from meshpin.geometry.placements import Placements
from meshpin.learn.lessons import take_lesson, taught
from scenes import CAMERA, box_of, bracket, photograph, pose_of

MESH = bracket()
MODEL = meshpin.Model(MESH, views="upright")
POSE = pose_of(MESH)
PHOTO = meshpin.Photo(photograph(MESH, [POSE]), CAMERA)


@pytest.fixture(scope="module")
def bank(dino, tmp_path_factory):
    return finish(load_patch_bank(MODEL, dino, CPU, tmp_path_factory.getbasetemp()))


def test_the_network_gives_what_transformers_gives(dino):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    theirs = transformers.AutoModel.from_pretrained(weights.REPOSITORY, revision=weights.REVISION)
    images = PHOTO.pixels[None, 40:208, 100:296].transpose(0, 3, 1, 2) / np.float32(255)
    with torch.no_grad():
        normalised = torch.tensor((images - MEAN[:, None, None]) / SPREAD[:, None, None]).float()
        expected = theirs.layernorm(theirs(normalised, output_hidden_states=True).hidden_states[LAYERS])[0, 1:]
    np.testing.assert_allclose(dino(images).reshape(expected.shape), expected.numpy(), atol=5e-3)


def test_a_banks_points_lie_under_their_patches_and_its_cache_changes_nothing(dino, bank, tmp_path_factory):
    turned = np.einsum("pij,pj->pi", bank.rotations[bank.views], bank.points)
    first = bank.views == 0
    assert np.corrcoef(turned[first, 0] / (3.5 + turned[first, 2]), bank.places[first, 0])[0, 1] > 0.9999
    assert np.linalg.norm(bank.points, axis=1).max() < 0.65
    assert not list(load_patch_bank(MODEL, dino, CPU, tmp_path_factory.getbasetemp()))  # no work to report
    again = finish(load_patch_bank(MODEL, dino, CPU, tmp_path_factory.getbasetemp()))
    np.testing.assert_array_equal(again.features, bank.features)


def test_patches_alone_find_a_rough_pose_and_a_lesson_from_another_photo_sharpens_it(dino, bank):
    [crop] = box_patches(dino, PHOTO, [box_of(MESH, POSE)], CPU)
    true = Placements.of([meshpin.Proposal("", POSE, CAMERA)], MESH, CAMERA, hold_focal=True)
    match = PatchMatch(bank, crop, CAMERA)
    found = match.search(8)
    best = found.each()[match.scores(found).argmax()]
    assert np.abs(best.outlines(CAMERA, MESH) - true.outlines(CAMERA, MESH)).max() < 12

    other = pose_of(MESH, 45, 25)
    lesson = take_lesson(dino, meshpin.Photo(photograph(MESH, [other], seed=5), CAMERA), MESH, other, CPU)
    assert PatchMatch(taught(bank, (lesson,)), crop, CAMERA).scores(true) > match.scores(true) + 0.05


def test_a_named_folder_without_the_weights_is_an_error_and_no_fallback(tmp_path):
    (tmp_path / weights.FILE).write_text("<html>")
    with pytest.raises(meshpin.MeshpinError, match=r"model\.safetensors: cannot be read as the weights"):
        meshpin.Engine("cpu", weights=tmp_path).detect(PHOTO, MODEL, box_of(MESH, POSE))


def test_a_download_reports_its_progress_and_its_failure(monkeypatch):
    halfway = threading.Event()

    def download(*_, tqdm_class, **__):
        tqdm_class(total=10, unit="B").update(4)
        halfway.wait(5)
        raise ConnectionError

    monkeypatch.delenv(weights.FOLDER_VARIABLE, raising=False)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setattr(weights, "_download", cache(weights._Download))
    loading = weights.load_dino(CPU, None)
    assert any("40%" in text for text in loading)
    halfway.set()
    with pytest.raises(weights.NoWeights, match=r"ConnectionError.*MESHPIN_WEIGHTS"):
        finish(loading)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: "fetched at last")
    with pytest.raises(meshpin.MeshpinError, match="fetched at last"):
        finish(weights.load_dino(CPU, None))
