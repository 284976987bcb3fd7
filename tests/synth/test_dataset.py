import json
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

from meshpin.errors import MeshpinError
from meshpin.formats import bop
from meshpin.formats.bop_detections import read_detections
from meshpin.formats.mesh import read_mesh
from meshpin.geometry import Box, Camera, Pose
from meshpin.geometry.box import overlap
from meshpin.synth import SynthOptions, synthesise
from meshpin.synth.furniture import chair

SMALL = SynthOptions(photos=2, seed=3, width=200, height=150)
DEMO = Path(str(files("meshpin_resources") / "demo"))
DEMO_SEED = 9  # as in docs/synth.md


@pytest.fixture(scope="module")
def small_set(tmp_path_factory):
    root = tmp_path_factory.mktemp("set")
    assert list(synthesise(root, SMALL)) == [1, 2]
    return root


def instances(root):
    """Each instance as read back from the files, with its image, mesh and entry of scene_gt_info.json."""
    meshes = {model.object_id: read_mesh(model.path) for model in bop.read_models(root)}
    table = json.loads((root / "test/000001/scene_gt_info.json").read_text())
    found = [
        (image, instance, meshes[instance.object_id], info)
        for image in bop.read_images(root)
        for instance, info in zip(image.instances, table[str(image.image_id)], strict=True)
    ]
    assert found
    return found


def assert_poses_match_rendered_boxes(root):
    for image, instance, mesh, info in instances(root):
        with Image.open(image.path) as photo:
            camera = Camera.from_matrix(image.intrinsics, *photo.size)
        projected = Box.around(camera.project(instance.camera_from_model.apply(mesh.vertices)))
        assert projected.corners == pytest.approx(Box(*info["bbox_obj"]).corners, abs=2.5)  # corners taper to nothing


def test_written_poses_project_onto_the_rendered_silhouettes(small_set):
    assert_poses_match_rendered_boxes(small_set)


def test_procedural_models_are_in_millimetres_with_their_symmetries(small_set):
    models = bop.read_models(small_set)
    assert [len(model.symmetries.discrete) for model in models] == [0, 0, 1, 0]
    assert [read_mesh(model.path).vertices[:, 2].max() for model in models] == pytest.approx(
        [1750, 900, 742, 870], 0.02
    )


def test_each_instance_that_shows_has_a_rough_box(small_set):
    shown = [(image, each, info) for image, each, _, info in instances(small_set) if info["visib_fract"] >= 0.1]
    for (image, instance, info), box in zip(shown, read_detections(small_set / "boxes.json"), strict=True):
        assert (box.image_id, box.category_id) == (image.image_id, instance.object_id)
        assert 0.6 < overlap(box.bbox, info["bbox_obj"]) < 0.995


def test_a_stopped_run_leaves_a_valid_set_with_the_same_first_photo(small_set, tmp_path):
    run = synthesise(tmp_path, replace(SMALL, photos=50))
    next(run)
    run.close()
    [again], (first, second) = bop.read_images(tmp_path), bop.read_images(small_set)
    assert again.instances == first.instances
    assert again.path.read_bytes() == first.path.read_bytes() != second.path.read_bytes()


@pytest.mark.parametrize(("millimetres", "scale"), [(None, 1), (25.4, 25.4)])
def test_a_given_mesh_keeps_its_own_origin_axes_and_unit(tmp_path, millimetres, scale):
    """A chair in inches, y up, far from its origin, as a soup in which every other face is flipped."""
    model = chair().model
    soup = Pose([[1, 0, 0], [0, 0, 1], [0, -1, 0]], [900, -400, 2500]).apply(model.vertices * 39.37)[model.faces]
    soup[::2] = soup[::2, ::-1]
    path, root = tmp_path / "chair.stl", tmp_path / "set"
    trimesh.Trimesh(**trimesh.triangles.to_kwargs(soup), process=False).export(path)
    list(synthesise(root, replace(SMALL, models=(path,), photos=1, up="+y", millimetres=millimetres)))
    assert_poses_match_rendered_boxes(root)
    assert bop.read_models(root)[0].in_millimetres == (millimetres is not None)
    for _, instance, mesh, info in instances(root):
        assert mesh.centre == pytest.approx(read_mesh(path).centre * scale)
        assert instance.camera_from_model.rotation[1, 1] < -0.7  # the model's y is up in the photo
        assert info["px_count_visib"] > 200


def test_a_folder_with_content_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(MeshpinError, match="not empty"):
        next(synthesise(tmp_path, SMALL))
    with pytest.raises(MeshpinError, match=r"notes\.txt: cannot be used as a folder"):
        next(synthesise(tmp_path / "notes.txt", SMALL))


def test_an_unreadable_model_leaves_nothing_behind(tmp_path):
    with pytest.raises(MeshpinError, match=r"missing\.obj"):
        next(synthesise(tmp_path / "set", replace(SMALL, models=(tmp_path / "missing.obj",))))
    assert not (tmp_path / "set").exists()


@pytest.mark.parametrize(
    "bad", [{"photos": 0}, {"seed": -1}, {"width": 8}, {"height": 9000}, {"millimetres": np.nan}, {"scene": "yard"}]
)
def test_impossible_options_are_refused(bad):
    with pytest.raises(MeshpinError):
        SynthOptions(**bad)


def test_the_documented_command_makes_the_bundled_demo(tmp_path):
    """The first photo only, at a fifth of the size: the poses do not depend on it."""
    list(synthesise(tmp_path, SynthOptions(photos=1, seed=DEMO_SEED, width=192, height=144)))
    [made], bundled = bop.read_images(tmp_path), bop.read_images(DEMO)
    assert len(bundled) == 8
    for ours, theirs in zip(made.instances, bundled[0].instances, strict=True):
        assert ours.camera_from_model.matrix == pytest.approx(theirs.camera_from_model.matrix, abs=1e-6)
    with Image.open(made.path) as small, Image.open(bundled[0].path) as full:
        assert np.abs(np.array(small, float) - np.array(full.reduce(5))).mean() < 8
