"""Approval, shares of the work, second labels, and how far those disagree."""

import io
import json
import sys
from collections import Counter

import numpy as np
import pytest
import trimesh
from msgspec.structs import replace
from PIL import Image

from meshpin import MeshpinError, Pose, Project, compare_labels
from meshpin.cli import expanded, main
from meshpin.geometry.refit import refit
from meshpin.geometry.symmetry import Symmetries
from meshpin.project import Instance, PhotoRecord, Provenance, review, team
from meshpin.project.adding import add_models, add_photos
from meshpin.project.second import SecondLabelling
from meshpin.project.settings import remove_models
from scenes import CAMERA, bracket, pose_of, save_mesh

MESH = bracket()
LEFT, RIGHT = pose_of(MESH, position=(-1, 0, 5)), pose_of(MESH, position=(1, 0, 5))


@pytest.fixture
def project(tmp_path):
    project = Project.create(tmp_path / "project")
    for shade in range(4):
        Image.new("L", CAMERA.size, shade).save(tmp_path / f"{shade}.png")
    list(add_photos(project, [tmp_path]))
    list(add_models(project, [save_mesh(MESH, tmp_path / "bracket.ply")]))
    return project


def label(pose, who="x", how="hand", blind=False, model="bracket", camera=CAMERA):
    provenance = replace(Provenance.now(how), who=who, blind=blind)
    return Instance(f"i{abs(hash(pose))}", model, pose, camera, provenance, "accepted")


def put(project, number, *instances, complete=True):
    photo = project.photos()[number]
    project.save_photo(replace(photo, instances=instances, complete=complete), photo)


def run(capsys, *words):
    with pytest.raises(SystemExit) as stopped:
        main([str(word) for word in words])
    assert not stopped.value.code
    return capsys.readouterr().out


def test_only_a_second_person_approves_and_a_later_move_undoes_it():
    photo = PhotoRecord("p", "p.png", "", CAMERA, complete=True, instances=(label(LEFT),))
    with pytest.raises(MeshpinError, match="someone else"):
        team.approve(photo, photo.instances[0], "X")
    [approved] = team.approve(photo, photo.instances[0], "y").instances
    assert (approved.state, approved.approver, approved.provenance.who) == ("approved", "y", "x")
    moved = review.corrected(approved, RIGHT)
    assert (moved.state, moved.approver) == ("accepted", "")
    returned = team.send_back(photo, approved, "z", "Too low")
    assert not returned.complete
    assert [(each.state, each.note, each.approver) for each in returned.instances] == [("returned", "z: Too low", "")]


def test_a_label_is_blind_only_if_it_was_never_moved_outside_the_blind_mode():
    def edited(photo, pose, blind):
        instance = review.corrected(photo.instances[0], pose) if photo.instances else label(pose)
        return team.with_blind_marks(photo, replace(photo, instances=(instance,)), blind=blind)

    photo, marks = PhotoRecord("p", "p.png", "", CAMERA), []
    for pose, blind in ((LEFT, True), (RIGHT, True), (RIGHT, False), (LEFT, False), (RIGHT, True)):
        photo = edited(photo, pose, blind)
        marks.append(photo.instances[0].provenance.blind)
    assert marks == [True, True, True, False, False]


def test_shares_are_even_and_keep_scenes_whole():
    photos = [PhotoRecord(f"p{n}", "", "", CAMERA, scene="desk" * (n in (0, 5, 9))) for n in range(10)]
    divided = team.divide(photos, team.names_in(" x, y ,,z, z"))
    assert sorted(Counter(photo.assignee for photo in divided).values()) == [3, 3, 4]
    assert {photo.assignee for photo in divided if photo.scene} == {"x"}


def test_the_command_shares_out_only_what_is_to_do_and_nobodys(project, capsys):
    put(project, 0)
    assert run(capsys, "divide", project.folder, "x", "y", "z") == "x: 1 photo\ny: 1 photo\nz: 1 photo\n"
    assert "No photo is left" in run(capsys, "divide", project.folder, "x")
    run(capsys, "divide", project.folder, "x", "--again")
    assert [photo.assignee for photo in project.photos()] == ["", "x", "x", "x"]


def test_the_command_line_as_windows_leaves_it(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "[1] a.jpg").touch()
    assert expanded(["--photos", "[1]*.jpg", "?.png", "*.gif"]) == [
        "--photos",
        "[1] a.jpg",
        *(f"{n}.png" for n in range(4)),
        "*.gif",
    ]
    assert expanded(patterns := ["--photo", "?.png", "--candidates", "*"]) == patterns
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    with pytest.raises(SystemExit):
        main(["divide", "project", "名"])
    assert sys.stdout.buffer.getvalue().startswith(rb"\u540d: 4 photos")


def test_second_labels_neither_show_nor_touch_the_first(project):
    photo = project.photos()[0]
    first = replace(photo, camera=photo.camera.with_focal(500), complete=True, instances=(label(LEFT),))
    project.save_photo(first)
    second = SecondLabelling(project.folder, "../名 y")
    assert second.photo(photo.id) == photo  # nor the focal length that was found with them
    mine = replace(photo, camera=photo.camera.with_focal(450), split="val", instances=(label(RIGHT),))
    second.save_photo(mine, photo)
    assert (second.photo(photo.id), project.photo(photo.id)) == (mine, replace(first, split="val"))
    assert SecondLabelling(project.folder, "z").photo(photo.id).instances == ()
    assert SecondLabelling(project.folder, "z").remove_photo(photo.id) and project.has_photo(photo.id)
    assert len(list(project.folder.glob("second/*/*.json"))) == 1


def test_disagreement_between_people_and_between_kinds_of_label(project, capsys):
    y, z = (SecondLabelling(project.folder, who) for who in "yz")
    aside = Pose(LEFT.rotation, LEFT.translation + np.array([0, 0.1 * MESH.diameter, 0]))
    put(project, 0, label(LEFT, how="engine"), label(RIGHT, how="engine"))
    put(y, 0, label(RIGHT, "y", blind=True), label(aside, "y", blind=True))
    put(z, 0, label(LEFT, "z", blind=True), complete=False)
    put(project, 1, label(LEFT, how="engine"))
    put(y, 1, label(RIGHT, "y", blind=True))
    put(y, 2, label(RIGHT, "y", blind=True))
    *_, found = compare_labels(project)
    counts = {names: (each.pairs, each.unpaired) for names, each in (found.by_people | found.by_kinds).items()}
    assert counts == {
        **{("x", "y"): (2, 2), ("x", "z"): (1, 0), ("y", "z"): (1, 0)},
        **{("assisted", "blind"): (3, 2), ("blind", "blind"): (1, 0)},
    }
    blind = found.by_kinds["blind", "blind"]
    shift = np.linalg.norm(
        CAMERA.project(aside.apply(MESH.vertices)) - CAMERA.project(LEFT.apply(MESH.vertices)), axis=1
    )
    assert (found.photos, blind.pixels, blind.diameters, blind.agreeing) == pytest.approx((2, shift.max(), 0.1, 1))
    assert {found.caption(each)[0] for each in found.worst[:2]} == {"bracket: y has none", "bracket: x has none"}
    assert found.picture(found.worst[0], 80).shape == (60, 80, 3)
    assert "assisted and blind labels" in run(capsys, "agreement", project.folder)
    assert json.loads(run(capsys, "agreement", project.folder, "--json"))["all"]["pairs"] == 4


def test_a_symmetric_twin_or_another_focal_length_is_no_disagreement(project, tmp_path):
    half_turn, longer = Pose(np.diag([-1, -1, 1]), np.zeros(3)), CAMERA.with_focal(440)
    [block] = add_models(project, [save_mesh(trimesh.creation.box((60, 90, 120)), tmp_path / "block.ply")])
    block = replace(block, symmetries=Symmetries((half_turn,)), symmetries_confirmed=True)
    project.save_models([project.models()["bracket"], block])
    with pytest.raises(MeshpinError, match="no photo has been labelled twice"):
        list(compare_labels(project))
    put(project, 0, label(LEFT), label(RIGHT, model="block"))
    refitted = label(refit(LEFT, CAMERA, longer, MESH)[0], "y", camera=longer)
    put(SecondLabelling(project.folder, "y"), 0, refitted, label(RIGHT @ half_turn, "y", model="block"))
    *_, found = compare_labels(project)
    assert found.overall.pairs == 2
    assert all(each.difference.pixels < 1 and each.difference.diameters < 0.01 for each in found.comparisons)


def test_second_labels_keep_their_photo_and_model_in_the_project(project):
    put(SecondLabelling(project.folder, "y"), 0, label(LEFT))
    assert project.remove_photo(project.photos()[0].id) == ["0.png: has second labels, so it stays in the project."]
    with pytest.raises(MeshpinError, match="has second labels"):
        remove_models(project, ["bracket"])
    assert (len(project.photos()), len(project.models())) == (4, 1)


def test_a_record_that_could_not_be_read_again_is_not_written(project):
    with pytest.raises(MeshpinError, match=r"cannot be written.*same id"):
        put(project, 0, label(LEFT), label(LEFT))
    assert not project.photos()[0].instances


def test_a_changed_photo_loses_its_approval(project):
    put(project, 0, replace(label(LEFT), state="approved", approver="y"))
    Image.new("L", CAMERA.size, 200).save(file := project.file(project.photos()[0]))
    [photo] = add_photos(project, [file])
    assert [(each.state, each.approver) for each in photo.instances] == [("returned", "")]
