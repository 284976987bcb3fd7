"""`meshpin set`, and files that change on disk."""

import json
import os
import shlex

import numpy as np
import pytest
import trimesh
from msgspec.structs import replace
from PIL import Image

import mesh_files
from meshpin import MeshpinError, Project, Proposal
from meshpin.cli import main
from meshpin.project import review
from meshpin.project.adding import add_models, add_photos
from meshpin.project.changes import check_unchanged, has_changed
from meshpin.project.models import millimetres_in
from meshpin.project.records import Viewpoint
from scenes import bracket, pose_of, save_mesh


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A bracket with one accepted pose in the first of three photos, and a can with none."""
    monkeypatch.chdir(tmp_path)
    for name, size in {"day/a.png": (64, 48), "day/b.png": (32, 24), "night/a.png": (48, 64)}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.new("RGB", size).save(name)
    trimesh.creation.cylinder(2, 7, 48).export("can.stl")
    project = Project.create("project")
    list(add_models(project, [save_mesh(bracket(), tmp_path / "bracket.ply"), "can.stl"]))
    photo, *_ = add_photos(project, [tmp_path])
    photo = review.accept(photo, review.draft(Proposal("bracket", pose_of(bracket()), photo.camera)))
    project.save_photo(replace(photo, complete=True))
    return project


@pytest.fixture
def run(project, capsys):
    def run(options, fails=False):
        with pytest.raises(SystemExit) as stopped:
            main(["set", "project", *shlex.split(options)])
        printed = capsys.readouterr()
        assert bool(stopped.value.code) == fails, printed.err
        return printed.err if fails else printed.out

    return run


@pytest.mark.parametrize(
    ("text", "length"), [("900", 900), (" 90 CM", 900), ("0,9m", 900), ('2"', 50.8), (".5 ft", 152.4)]
)
def test_lengths_are_read_as_people_type_them(text, length):
    assert millimetres_in(text) == pytest.approx(length)


def test_a_size_comes_from_one_dimension_until_a_unit_is_given(project, run):
    run("--model can --size height=14cm")
    assert project.models()["can"].millimetres == pytest.approx(20)
    run("--model can --up +x --size 'Height = 4 in'")
    assert (project.models()["can"].unit, project.models()["can"].scale) == ("in", None)
    run("--model bracket --size x=50")
    run("--model bracket --unit m")
    assert project.models()["bracket"].millimetres == 1000


def test_a_file_gives_its_own_unit_and_up_axis(project, tmp_path):
    (tmp_path / "inch.dae").write_bytes(mesh_files.dae())
    (tmp_path / "odd.dae").write_bytes(mesh_files.dae().replace(b"0.0254", b"0.1"))
    added = add_models(project, ["inch.dae", "odd.dae"])
    assert [(model.unit, model.millimetres, model.up) for model in added] == [
        ("in", 25.4, "+x"),
        ("unknown", 100, "+x"),
    ]


def test_symmetries_are_confirmed_or_given(project, run):
    assert "bracket: symmetry none\ncan: symmetry any turn about Z, and end over end" in run("--symmetry suggested")
    assert all(model.symmetries_confirmed for model in project.models().values())
    run("--model can --symmetry z=3")
    [(axis, fold)] = project.models()["can"].symmetries.axes()
    assert (abs(axis[2]), fold) == (pytest.approx(1), 3)
    run("--model can --symmetry unconfirmed")
    assert not project.models()["can"].symmetries_confirmed


def test_keypoints_keep_their_order_and_a_model_its_id(project, run):
    run("--model can --name 'soup tin' --keypoint 'top=0, 0, 3.5' --keypoint base=0,0,-3.5")
    can = project.models()["can"]
    assert [can.name, *((each.name, each.point[2]) for each in can.keypoints)] == [
        "soup tin",
        ("top", 3.5),
        ("base", -3.5),
    ]
    run("--model 'soup tin' --no-keypoints")
    assert project.models()["can"].keypoints == ()


def test_an_unused_model_is_removed_from_the_candidates_too(project, run):
    run("--candidates can")
    assert "only candidate of 3 photos" in run("--model can --remove", fails=True)
    run("--candidates can bracket")
    run("--model can --remove")
    assert list(project.models()) == ["bracket"]
    assert {photo.candidate_models for photo in project.photos()} == {("bracket",)}


def test_photos_are_set_by_folder_and_can_be_unset(project, run):
    before = project.photos()
    run("--photo day --split val --scene desk --candidates can")
    run("--photo 'night/*.png' --skipped")
    assert [(p.split, p.scene, p.skipped) for p in project.photos()] == [("val", "desk", False)] * 2 + [
        (None, "", True)
    ]
    run("--split none --scene '' --all-candidates --not-skipped")
    assert project.photos() == before


def test_a_calibration_is_fitted_to_each_photo_or_shared(project, run, tmp_path):
    calibration = {"camera_matrix": [[100, 0, 63.5], [0, 100, 47.5], [0, 0, 1]], "dist": [-0.2, 0, 0, 0]}
    (tmp_path / "lens.json").write_text(json.dumps(calibration | {"image_size": [128, 96]}))
    before = project.photos()
    assert "is for 128 x 96, but" in run("--calibration lens.json", fails=True)
    assert project.photos() == before
    run("--photo day --calibration lens.json")
    assert [(p.camera.fx, p.camera.distortion) for p in project.photos()[:2]] == [(50, (-0.2,)), (25, (-0.2,))]
    run("--photo day/b.png --camera rig --focal 40")
    assert project.photos()[1].shared_camera == "rig"
    run("--photo day/b.png --own-camera")
    assert (project.photos()[1].shared_camera, project.photos()[1].camera.fx) == (None, 40)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--size height=9", "say which one"),
        ("--model can --size width=9", "a size is height"),
        ("--model can --size height=1,200", "write 1,200 as 1200 or as 1.200"),
        ("--model can --size height=0", "not a length"),
        ("--symmetry z=1", "a symmetry is"),
        ("--model can --keypoint a=1,2", "NAME=X,Y,Z"),
        ("--model can --keypoint a=1,2,nan", "NAME=X,Y,Z"),
        ("--model can --keypoint a=1,2,3 --keypoint a=0,0,0", "the same name"),
        ("--remove", "name what to remove"),
        ("--model '*' --remove", "has poses in 1 photo"),
    ],
)
def test_a_bad_setting_is_explained_and_changes_nothing(project, run, options, cause):
    before = project.models()
    assert cause in run(options, fails=True)
    assert project.models() == before


def test_a_changed_mesh_is_noticed_and_its_poses_go_back_for_review(project, run, tmp_path):
    model = project.models()["bracket"]
    os.utime("bracket.ply", (0, 0))
    check_unchanged(project, model)
    save_mesh(bracket(scale=2), tmp_path / "bracket.ply")  # a file of the same size
    with pytest.raises(MeshpinError, match=r"bracket\.ply: has changed since it was added"):
        check_unchanged(project, model)
    [before] = project.photos()[0].instances
    assert "1 changed file read again" in run("--reread")
    photo = project.photos()[0]
    assert (photo.complete, photo.instances[0].state) == (False, "returned")
    assert photo.instances[0].camera_from_model == before.camera_from_model
    assert not has_changed(project, project.models()["bracket"])


@pytest.mark.parametrize("state", ["accepted", "returned"])
def test_a_changed_photo_is_taken_as_it_is_by_adding_it_again(project, run, state):
    Image.fromarray(np.ones((48, 64), np.uint8)).save("day/a.png")
    assert [has_changed(project, photo) for photo in project.photos()] == [True, False, False]
    run("--reread --keep-accepted") if state == "accepted" else list(add_photos(project, ["day"]))
    photo = project.photos()[0]
    assert (has_changed(project, photo), photo.instances[0].state) == (False, state)


def test_a_resized_photo_is_taken_only_if_it_has_no_poses(project, run):
    for name in ("day/a.png", "day/b.png"):
        Image.new("RGB", (20, 20)).save(name)
    assert "is now 20 x 20, but its poses are for 64 x 48" in run("--reread", fails=True)
    assert [photo.camera.size for photo in project.photos()[:2]] == [(64, 48), (20, 20)]


def test_viewpoints_of_two_scenes_never_share_one(project, run):
    for photo in project.photos():
        project.save_photo(
            replace(photo, scene=photo.path.split("/")[1], viewpoint=Viewpoint(pose_of(bracket()), True))
        )
    run("--photo day --scene hall")
    assert "hall, night are in different frames" in run("--photo night --scene hall", fails=True)
    run("--photo night --scene ''")
    run("--photo night --scene hall")
    assert [(each.scene, bool(each.viewpoint)) for each in project.photos()] == [("hall", True)] * 2 + [("hall", False)]


def test_linked_folders_are_searched_once(project, tmp_path):
    (tmp_path / "day" / "later").symlink_to(tmp_path / "night")
    (tmp_path / "day" / "up").symlink_to(tmp_path)
    (tmp_path / "night" / "earlier").symlink_to(tmp_path / "day")
    other = Project.create("other")
    assert [photo.path for photo in add_photos(other, ["day"])] == [photo.path for photo in project.photos()]
