import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image

from meshpin import MeshpinError, Project, Proposal
from meshpin.project import review
from meshpin.project.adding import add_models, add_photos
from meshpin.project.settings import PhotoSettings, set_photos
from scenes import CAMERA, bracket, pixel_error, pose_of, save_mesh

MESH = bracket()


@pytest.fixture
def project(tmp_path):
    for shade, name in enumerate(["b/photo 10.png", "b/photo 9.png", "a/photo 9.png"]):
        (tmp_path / "work" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", CAMERA.size, shade).save(tmp_path / "work" / name)
    project = Project.create(tmp_path / "work" / "project")
    list(add_photos(project, [tmp_path / "work"]))
    list(add_models(project, [save_mesh(MESH, tmp_path / "work" / "bracket.ply")]))
    return project


def proposal(photo, focal):
    return Proposal("bracket", pose_of(MESH, position=(0.2, 0, 2)), photo.camera.with_focal(focal), method="nzwho")


def test_photos_come_in_natural_order_and_are_added_once(project):
    assert [photo.path for photo in project.photos()] == ["../a/photo 9.png", "../b/photo 9.png", "../b/photo 10.png"]
    assert not list(add_photos(project, [project.folder.parent]))


def test_a_meshs_textures_are_not_taken_for_photos(project, tmp_path):
    (tmp_path / "chair" / "images").mkdir(parents=True)
    (tmp_path / "chair" / "chair.mtl").write_text("newmtl wood\r\nmap_Kd ./images/oak plank.png\r\n")
    for name in ("images/oak plank.png", "room.png"):
        Image.new("L", (8, 8)).save(tmp_path / "chair" / name)
    assert [photo.name for photo in add_photos(project, [tmp_path / "chair"])] == ["room.png"]


def test_the_project_file_does_not_grow_with_photos(project, tmp_path):
    before = (project.folder / "meshpin.json").read_bytes()
    Image.new("L", (8, 8)).save(tmp_path / "more.png")
    assert len(list(add_photos(project, [tmp_path / "more.png"]))) == 1
    assert (project.folder / "meshpin.json").read_bytes() == before


def test_a_project_moved_with_its_files_opens(project, tmp_path):
    moved = Project(Path(shutil.move(tmp_path / "work", tmp_path / "elsewhere")) / "project")
    assert [moved.file(record).exists() for record in [*moved.photos(), *moved.models().values()]] == [True] * 4


def test_a_renamed_photo_keeps_its_id_and_work(project):
    photo = replace(project.photos()[0], complete=True)
    project.save_photo(photo)
    [found] = add_photos(project, [project.file(photo).rename(project.folder / "new name.png")])
    assert project.photo(photo.id) == found == replace(photo, path="new name.png")


def test_a_failed_save_leaves_the_old_file_whole(project, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    photo = project.photos()[0]
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(MeshpinError, match=rf"{photo.id}\.json: cannot be written \(No space"):
        project.save_photo(replace(photo, complete=True))
    assert project.photo(photo.id) == photo
    assert len(list((project.folder / "annotations").iterdir())) == 3


@pytest.mark.parametrize("content", [b"", b"<<<<<<< HEAD\n{}", b'{"id": 3}'])
def test_a_damaged_annotation_file_is_named_and_kept(project, content):
    path, errors = project.folder / "annotations" / f"{project.photos()[0].id}.json", []
    path.write_bytes(content)
    assert len(project.photos(errors.append)) == 2
    assert [str(error).startswith(f"{path}: is damaged") for error in errors] == [True]
    assert path.read_bytes() == content


def test_a_newer_format_is_refused(project):
    (project.folder / "meshpin.json").write_text(json.dumps({"format_version": 2, "holograms": []}))
    with pytest.raises(MeshpinError, match="newer Meshpin"):
        Project(project.folder)


def test_the_first_accepted_pose_sets_the_focal_length_and_later_ones_are_fitted_to_it(project):
    photo = project.photos()[0]
    first, second = proposal(photo, 500), proposal(photo, 540)
    assert review.proposal_as_shown(second, photo, photo.camera, MESH) == second
    photo = review.accept(photo, review.draft(first))
    assert (photo.camera.fx, photo.camera.source) == (500, "estimated")
    shown = review.proposal_as_shown(second, photo, photo.camera, MESH)
    assert shown.camera == photo.camera
    assert pixel_error(MESH, shown, second.camera_from_model, second.camera) < 3
    assert review.accept(photo, review.draft(shown)).camera == photo.camera


def test_a_calibrated_camera_is_never_adopted_over(project):
    set_photos(project, [], PhotoSettings(focal=400))
    photo = project.photos()[0]
    assert review.accept(photo, review.draft(proposal(photo, 500))).camera.fx == 400


@pytest.mark.parametrize(("focal", "state"), [(502, "accepted"), (900, "returned")])
def test_after_a_change_of_camera_poses_are_refitted_on_reading(project, focal, state):
    photo = project.photos()[0]
    photo = review.accept(photo, review.draft(proposal(photo, 500)))
    project.save_photo(photo)
    set_photos(project, [], PhotoSettings(shared_camera="rig"))
    set_photos(project, ["photo 10.png"], PhotoSettings(shared_camera="rig", focal=focal))
    stored = project.photo(photo.id)
    assert stored.instances == photo.instances
    shown = review.instance_as_shown(stored.instances[0], stored, project.camera(stored), MESH)
    assert (shown.state, shown.camera.fx) == (state, focal)
    np.testing.assert_allclose(
        shown.camera_from_model.apply(MESH.centre)[2] / focal, 2 * MESH.diameter / 500, rtol=0.05
    )
