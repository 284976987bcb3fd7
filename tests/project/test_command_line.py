import csv
import json
import shutil
import subprocess
import sys
from inspect import signature
from pkgutil import resolve_name

import numpy as np
import pytest
from PIL import Image

from exchanging import MESH as PINNED
from exchanging import pin_rows
from meshpin import Pose, Project, Proposal, read_mesh
from meshpin.cli import main
from meshpin.features.background import shipped_background
from meshpin.formats.bop_detections import Detection, read_detections
from meshpin.formats.bop_results import read_results
from meshpin.pipeline.exchange import EXPORTERS, IMPORTERS
from meshpin.project import StoredProposals, review
from scenes import CAMERA, bop_set, bracket, pixel_error, pose_of, save_mesh

MESH = bracket()


@pytest.fixture
def meshpin(capsys, tmp_path, monkeypatch):
    """Runs a command in `tmp_path`, and returns what it printed and its error lines."""
    monkeypatch.chdir(tmp_path)

    def run(command, fails=False):
        with pytest.raises(SystemExit) as stopped:
            main(command.split())
        printed = capsys.readouterr()
        assert bool(stopped.value.code) == fails, printed.err
        return printed.out, [line for line in printed.err.splitlines() if line.startswith("error: ")]

    return run


@pytest.fixture
def poses(tmp_path):
    return bop_set(tmp_path / "set")


def table(path):
    return json.loads(path.read_text())


def test_from_a_bop_set_and_boxes_to_results(meshpin, poses, tmp_path):
    meshpin("import bop set p --no-poses --up +z --views upright")
    assert "4 proposals for 2 photos" in meshpin("detect p --method nzwho --boxes set/boxes.json --top 2")[0]
    meshpin("export bop-results p out.csv")
    results = read_results(tmp_path / "out.csv")
    assert [(r.scene_id, r.image_id, r.object_id) for r in results] == [(2, 3, 7)] * 2 + [(2, 17, 7)] * 2
    for best in results[::2]:
        assert pixel_error(MESH, Proposal("", best.camera_from_model, CAMERA), poses[best.image_id]) < 4
    assert not any(photo.instances or photo.complete for photo in Project("p").photos())


def test_a_rerun_skips_only_what_is_unchanged(meshpin, poses, tmp_path):
    detect = "detect p --boxes set/boxes.json --no-refine"
    meshpin("import bop set p --views upright")
    annotations = Project("p").photos()
    meshpin(detect)
    assert "2 already up to date" in meshpin(detect)[0]
    Image.new("RGB", CAMERA.size).save(tmp_path / "set/test/000002/rgb/000003.png")
    assert "for 1 photo; 1 already" in meshpin(detect)[0]
    assert "up to date" not in meshpin(f"{detect} --top 1")[0]
    meshpin("set p --up +x")
    assert "up to date" not in meshpin(f"{detect} --top 1")[0]
    assert Project("p").photos() == annotations


def test_imported_results_are_refined_and_one_that_cannot_be_is_kept(meshpin, poses, tmp_path):
    def row(pose):
        return f"2,3,7,1,{' '.join(map(str, pose.rotation.ravel()))},{' '.join(map(str, pose.translation))},-1\n"

    behind = pose_of(MESH, position=(0, 0, -3))
    (tmp_path / "starts.csv").write_text(row(poses[3].turned([0.2, 0.1, 0], MESH.centre)) + row(behind))
    meshpin("import bop set p --no-poses")
    meshpin("import bop-results starts.csv p")
    [error] = meshpin("refine p", fails=True)[1]
    refined, kept = Project("p").proposals(Project("p").photos()[0].id).proposals
    assert "000003.png" in error
    assert pixel_error(MESH, refined, poses[3]) < 3
    assert kept.camera_from_model == behind


def test_a_bop_set_survives_the_round_trip(meshpin, poses, tmp_path):
    meshpin("import bop set p")
    meshpin("export bop p out")
    for name in ("scene_gt.json", "scene_camera.json", "rgb/000017.png"):
        assert (tmp_path / "out/test/000002" / name).read_bytes() == (tmp_path / "set/test/000002" / name).read_bytes()
    assert table(tmp_path / "out/models/models_info.json")["7"]["diameter"] == pytest.approx(MESH.diameter)


def test_without_cameras_poses_keep_their_look_and_results_can_carry_their_own(meshpin, poses, tmp_path):
    meshpin("import bop set p --no-poses --no-cameras")
    project = Project("p")
    photo = project.photos()[0]
    assert photo.camera.source == "guessed"
    project.save_proposals(photo.id, StoredProposals((Proposal("obj_000007", poses[3], CAMERA, 2.0),)))
    meshpin("export bop-results p own.csv --with-cameras")
    meshpin("export bop-results p fitted.csv")
    [own], [fitted] = read_results(tmp_path / "own.csv"), read_results(tmp_path / "fitted.csv")
    assert (own.camera_from_model, own.intrinsics.tolist()) == (poses[3], CAMERA.matrix.tolist())
    assert pixel_error(MESH, Proposal("", fitted.camera_from_model, photo.camera), poses[3]) < 2
    assert fitted.intrinsics is None


def test_own_photos_export_in_millimetres_and_only_when_complete(meshpin, tmp_path):
    in_metres = bracket(1e-3)
    save_mesh(in_metres, tmp_path / "part.stl")
    for name, size in (("a.jpg", (320, 240)), ("b.jpg", (240, 320))):
        Image.new("RGB", size).save(tmp_path / name)
    meshpin("new p --photos a.jpg b.jpg --models part.stl")
    project, pose = Project("p"), pose_of(in_metres)
    photo = project.photos()[0]
    photo = review.accept(photo, review.draft(Proposal("part", pose, photo.camera.with_focal(500))))
    project.save_photo(review.reject(photo, review.draft(Proposal("part", pose, photo.camera))))
    assert "no photo is marked complete" in meshpin("export bop p out", fails=True)[1][0]
    assert not (tmp_path / "out").exists()

    assert "unknown unit" in meshpin("export bop p all --incomplete")[0]
    assert len(list((tmp_path / "all/test").iterdir())) == 2  # a scene for each size
    meshpin("set p --unit m --photo a.jpg --complete --split val")
    printed = meshpin("export bop p out")[0]
    assert "not complete: 1" in printed
    assert "not calibrated" in printed
    [[written]] = table(tmp_path / "out/val/000001/scene_gt.json").values()
    np.testing.assert_allclose(written["cam_t_m2c"], pose.translation * 1000)
    assert read_mesh(tmp_path / "out/models/obj_000001.ply").diameter == pytest.approx(MESH.diameter)
    meshpin("import bop out again")
    assert Project("again").photos()[0].camera == photo.camera


def test_pins_become_a_training_set(meshpin, poses, tmp_path):
    rows = pin_rows("000003.png", camera=CAMERA, model="part")
    rows[0][2] += 25
    save_mesh(PINNED, tmp_path / "part.ply")
    (tmp_path / "pins.csv").write_text("\n".join(["photo,model,u,v,x,y,z", *(",".join(map(str, r)) for r in rows)]))
    printed, _ = meshpin("import pins pins.csv p --photo-folder set --unit mm")
    assert "1 photo, 1 model, 1 pose imported" in printed
    assert "the pin on line 2 is" in printed
    printed, _ = meshpin("export coco p out --incomplete --jpeg")
    assert ("1 pose in 1 photo" in printed, (tmp_path / "out/test/000003.jpg").exists()) == (True, True)


@pytest.mark.parametrize(("command", "formats"), [("import", IMPORTERS), ("export", EXPORTERS)])
def test_every_option_of_every_format_is_on_the_command_line_and_in_its_function(meshpin, command, formats):
    printed, _ = meshpin(f"{command} --help")
    for format in formats.values():
        parameters = signature(resolve_name(f"meshpin.pipeline.{command}ing.{format.function}")).parameters
        assert all(o.flag in printed and parameters[o.name].default == o.default for o in format.options)


def test_an_export_destroys_nothing(meshpin, poses, tmp_path):
    meshpin("import bop set p")
    for dest, cause in [("set", "files of this project"), ("p/annotations/x", "files of this project")]:
        assert cause in meshpin(f"export bop p {dest}", fails=True)[1][0]
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/notes.txt").write_text("mine")
    assert "not empty" in meshpin("export bop p mine", fails=True)[1][0]
    meshpin("export bop p out")
    assert "kept as out.old1" in meshpin("export bop p out")[0]
    meshpin("export bop-results p mine/notes.txt")
    assert (tmp_path / "mine/notes.txt.old1").read_text() == "mine"


def test_unreadable_files_are_named_and_the_rest_works(meshpin, poses, tmp_path):
    (tmp_path / "bad.jpg").write_text("no")
    (tmp_path / "bad.ply").write_text("no")
    for name in ("good.ply", "spoilt.ply"):
        save_mesh(MESH, tmp_path / name)
    printed, errors = meshpin("new p --photos bad.jpg set --models bad.ply good.ply spoilt.ply --views upright", True)
    assert "2 photos, 2 models" in printed
    assert [error.split(":")[1] for error in errors] == [" bad.ply", " bad.jpg"]
    (tmp_path / "spoilt.ply").write_text("no")
    (tmp_path / "set/test/000002/rgb/000003.png").write_text("no")
    printed, errors = meshpin("detect p --no-refine --top 1", fails=True)
    assert "1 proposal for 1 photo" in printed
    assert ["spoilt.ply" in errors[0], "000003.png" in errors[1], len(errors)] == [True, True, 2]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("detect nowhere", "nowhere: not a Meshpin project"),
        ("import bop nowhere q", "nowhere: not the root of a BOP data set"),
        ("import yolo set q", "the format is one of bop, bop-results, pins"),
        ("export csv p out.csv --jpeg", "csv has no option --jpeg"),
        ("export csv p set", "is a folder; name the CSV file"),
        ("import colmap set q", "set: not a COLMAP model"),
        ("import pins set/boxes.json p", "boxes.json: has no column photo"),
        ("new p", "there is a project here already"),
        ("set p --model sofa --up +y", "has no model sofa"),
        ("set p --focal -3", "positive number"),
        ("detect p --boxes set/models/models_info.json", "models_info.json: is not a list of BOP detections"),
        ("refine p", "has no proposals"),
    ],
)
def test_a_mistake_gets_one_line(meshpin, poses, command, cause):
    meshpin("import bop set p")
    [error] = meshpin(command, fails=True)[1]
    assert cause in error


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_results_as_a_spreadsheet_saves_them(tmp_path, separator):
    with (tmp_path / "r.csv").open("w", encoding="utf-8-sig", newline="") as file:
        rows = [["Run 4"], ["Scene_ID", "im_id", "obj_id", "score", "R", "t", "time"], []]
        csv.writer(file, delimiter=separator).writerows([*rows, [1, 2, 3, 0.5, "1 0 0 0 1 0 0 0 1", "4 5 6", -1]])
    [result] = read_results(tmp_path / "r.csv")
    assert (result.object_id, result.score, result.camera_from_model) == (3, 0.5, Pose(np.eye(3), [4, 5, 6]))


def test_background_statistics_are_rebuilt_in_the_shipped_form(meshpin, poses, tmp_path):
    meshpin("background set/test out.npz")
    with np.load(tmp_path / "out.npz") as arrays:
        assert arrays["autocovariance"].shape == shipped_background().autocovariance.shape
        assert 0 < arrays["mean"].min() < arrays["mean"].max() < 0.5


def test_synth_makes_a_set_of_any_mesh(meshpin, tmp_path):
    save_mesh(MESH, tmp_path / "part.ply")
    meshpin("synth rooms --models part.ply --photos 1 --width 96 --height 72")
    meshpin("import bop rooms p")
    assert Project("p").photos()[0].instances


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "meshpin", "--help"]
    ended = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in ended.stderr.splitlines()}
    assert "detect" in ended.stdout and "typer" in imported
    assert not imported & {"numpy", "numba", "scipy", "cv2", "PIL", "trimesh", "PySide6", "dask", "huggingface_hub"}


def test_a_box_with_no_category_is_searched_for_every_candidate_model(meshpin, poses, tmp_path):
    boxes = [
        {key: value for key, value in box.items() if key != "category_id"} for box in table(tmp_path / "set/boxes.json")
    ]
    (tmp_path / "any.json").write_text(json.dumps(boxes[:1]))
    meshpin("import bop set p --no-poses --views upright")
    assert "3 proposals for 1 photo" in meshpin("detect p --boxes any.json --no-refine --top 3")[0]


def test_without_the_patch_network_detect_says_so_and_the_rest_refuses(meshpin, poses, capsys):
    meshpin("import bop set p --views upright")
    meshpin("set p --split train")
    with pytest.raises(SystemExit, match="0"):
        main(["detect", "p", "--boxes", "set/boxes.json", "--no-refine"])
    assert capsys.readouterr().err.count("note: Searching with templates alone") == 1
    for command in ("detect p --method patches", "train p --output learned"):
        assert "could not be fetched" in meshpin(command, fails=True)[1][0]


def test_what_is_trained_serves_any_project_with_the_same_mesh(meshpin, poses, tmp_path, dino):
    def scores(project, options=""):
        meshpin(f"detect {project} --boxes set/boxes.json --method patches --no-refine --top 1 {options}")
        return [Project(project).proposals(photo.id).proposals[0].score for photo in Project(project).photos()]

    meshpin("import bop set p --views upright")
    assert "outside the test split" in meshpin("train p --output learned", fails=True)[1][0]
    untaught = scores("p")
    meshpin("set p --photo 000003.png --split train")
    taught = scores("p")
    assert taught[0] == untaught[0]  # its own pose is not used, nor the other photo's, which is for testing
    assert taught[1] != untaught[1]
    assert "1 accepted pose of 1 model" in meshpin("train p --output learned")[0]

    meshpin("import bop set q --views upright --no-poses")
    shutil.copytree(tmp_path / "p/cache/banks", tmp_path / "q/cache/banks")
    assert scores("q", "--trained learned") == taught
    assert "not a file from meshpin train" in meshpin("detect q --trained set/boxes.json", fails=True)[1][0]
    save_mesh(bracket(2), tmp_path / "other.ply")
    meshpin("new r --photos set --models other.ply")
    assert "none of the meshes" in meshpin("detect r --trained learned", fails=True)[1][0]


def test_boxes_as_a_data_frame_saves_them(tmp_path):
    (tmp_path / "b.json").write_text('[{"scene_id": 1.0, "image_id": "2", "category_id": 3.0, "bbox": [4, 5, 6, 7]}]')
    assert read_detections(tmp_path / "b.json") == [Detection(1, 2, (4, 5, 6, 7), 3)]
