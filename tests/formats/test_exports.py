import csv
import dataclasses
import errno
import json
import re
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image, ImageOps

import manual
from exchanging import CENTRED, CORNERS, LENS, MESH, PORTRAIT, POSE, annotate, bring, drawn_error, export, new_project
from meshpin import Camera, MeshpinError, Pose, Proposal, read_mesh, read_photo
from meshpin.formats.coco import run_lengths
from meshpin.formats.pascal3d import read_annotation
from meshpin.formats.photo import read_thumbnail
from meshpin.geometry.pose import angle_between
from meshpin.geometry.symmetry import Symmetries
from meshpin.pipeline.exchange import EXPORTERS, export_data
from meshpin.project import StoredProposals, review
from meshpin.project.records import Viewpoint
from scenes import pose_of

FOLDERS = [name for name, format in EXPORTERS.items() if format.is_folder]
ACCEPTED = [*FOLDERS, "csv"]
SQUARE = ((5.0, 5.0), (25.0, 5.0), (25.0, 15.0), (5.0, 15.0))
BEHIND = pose_of(MESH, 100, position=(0.3, -0.3, 4.6))  # partly hidden by `POSE`
AT_THE_EDGE = pose_of(MESH, position=(0.95, 1.0, 3.4))


@pytest.fixture
def project(tmp_path):
    return new_project(tmp_path)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def table(path):
    return json.loads(path.read_bytes())


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def written_photos(out):
    return [out / photo["file"] for photo in table(out / "meshpin_export.json")["photos"]]


def orange(path):
    """The pixels that show the model."""
    red, green, blue = np.moveaxis(np.array(Image.open(path), float), -1, 0)
    return (red > 2.2 * blue) & (red > 1.4 * green)


def iou(a, b):
    return (a & b).sum() / (a | b).sum()


def decoded(rle):
    runs, letters = [], iter(rle["counts"].encode())
    for letter in letters:
        groups = [letter - 48]
        while groups[-1] & 32:
            groups.append(next(letters) - 48)
        value = sum((group & 31) << 5 * n for n, group in enumerate(groups)) - (groups[-1] >> 4 << 5 * len(groups))
        runs.append(value + (runs[-2] if len(runs) > 2 else 0))
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(rle["size"][::-1]).T


@pytest.mark.parametrize("up", ["+x", "-y", "-z"])
@pytest.mark.parametrize(
    ("format", "camera", "pose"),
    [
        ("bop", PORTRAIT, POSE),
        ("pix3d", CENTRED, POSE),
        ("pascal3d", dataclasses.replace(PORTRAIT, fy=300), pose_of(MESH, position=(0, 0, 3.4))),
        ("pascal3d", CENTRED, pose_of(MESH, 70, 90, position=(0, 0, 3.4))),
    ],
)
def test_a_chiral_mesh_on_a_portrait_photo_comes_back_to_the_same_pixels(tmp_path, out, format, camera, pose, up):
    project = new_project(tmp_path, up=up, category="clamp")
    annotate(project, "a.jpg", camera, [pose], 6, ("difficult",), split="val", ignore=(SQUARE,))
    export(format, project, out)
    again, _ = bring(format, out, tmp_path / "again")
    [photo], [model] = again.photos(), again.models().values()
    assert drawn_error(again, photo, camera.project(pose.apply(MESH.vertices))) < 0.01
    [instance] = photo.instances
    keypoints = photo.camera.project(instance.camera_from_model.apply([each.point for each in model.keypoints]))
    np.testing.assert_allclose(keypoints, camera.project(pose.apply(CORNERS)), atol=0.01)
    assert (photo.split, photo.ignore, photo.complete, instance.flags) == ("val", (SQUARE,), True, ("difficult",))
    assert (model.name, model.category, photo.camera.source) == ("part", "clamp", "calibrated")
    assert read_mesh(again.file(model)).diameter * model.millimetres == pytest.approx(MESH.diameter * 10)


@pytest.mark.parametrize("camera", [PORTRAIT, LENS])
def test_results_come_back_to_the_same_pixels(project, out, camera):
    photo = annotate(project, camera=camera)
    project.save_proposals(photo.id, StoredProposals((Proposal("part", POSE, camera), Proposal("gone", POSE, camera))))
    export("bop-results", project, out, with_cameras=True, incomplete=True)
    bring("bop-results", out, project.folder)
    [back] = project.proposals(photo.id).proposals
    assert (back.camera, back.method) == (camera, "bop-results")
    np.testing.assert_allclose(back.camera_from_model.matrix, POSE.matrix)


@pytest.mark.parametrize(("format", "masks"), [("bop", "*/*/mask_visib/*"), ("pix3d", "mask/*/*")])
def test_a_converted_photo_keeps_its_corners_and_still_lines_up(project, tmp_path, out, format, masks):
    annotate(project, "a.png", LENS, [AT_THE_EDGE], ignore=(SQUARE,))
    assert "stay exact: 1" in "".join(export(format, project, out).notes)
    [path], [mask] = written_photos(out), out.glob(masks)
    assert iou(orange(path), np.array(Image.open(mask)) == 255) > 0.95
    again, _ = bring(format, out, tmp_path / "again")
    [photo] = again.photos()
    assert drawn_error(again, photo, photo.camera.project(AT_THE_EDGE.apply(MESH.vertices))) < 0.01
    corners = photo.camera.project(LENS.rays([(0, 0), (179, 239)]))
    assert ((corners > -0.5) & (corners < np.array(photo.camera.size) - 0.5)).all()
    np.testing.assert_allclose(LENS.project(photo.camera.rays(photo.ignore[0][0])), SQUARE[0], atol=0.02)


def test_pascal_fits_a_pose_off_the_axis_and_reports_the_true_error(project, tmp_path, out):
    annotate(project, camera=CENTRED)
    notes = "".join(export("pascal3d", project, out).notes)
    again, _ = bring("pascal3d", out, tmp_path / "again")
    error = drawn_error(again, again.photos()[0], CENTRED.project(POSE.apply(MESH.vertices)))
    assert 0.05 < error < 1
    assert float(re.search(r"([\d.]+) px for the worst", notes)[1]) == pytest.approx(error, abs=0.01)
    viewpoint = read_annotation(out / "Annotations/a.mat").objects[0].viewpoint
    assert angle_between(viewpoint.camera_from_model.rotation, POSE.rotation) < 7


def test_pascal_turns_the_camera_towards_a_lone_object_that_it_cannot_fit(project, tmp_path, out):
    annotate(project, "a.png", LENS, [pose_of(MESH, position=(0.3, 0.55, 2.4))])
    assert "0.00 px for the worst" in "".join(export("pascal3d", project, out).notes)
    again, _ = bring("pascal3d", out, tmp_path / "again")
    export("bop", again, tmp_path / "drawn")
    [mask] = (tmp_path / "drawn").glob("*/*/mask/*")
    assert iou(orange(out / "Images/a.png"), np.array(Image.open(mask)) == 255) > 0.95


@pytest.mark.parametrize("jpeg", [False, True])
@pytest.mark.parametrize("format", ["bop", "coco", "pix3d", "pascal3d"])
def test_photos_look_the_same_whether_or_not_their_reader_honours_exif(project, out, format, jpeg):
    photos = [annotate(project, f"{n}.jpg", CENTRED, orientation=n) for n in range(1, 9)]
    export(format, project, out, jpeg=jpeg)
    paths, upright = written_photos(out), read_photo(project.file(photos[0])).pixels.astype(int)
    for path in paths:
        assert np.array_equal(Image.open(path), ImageOps.exif_transpose(Image.open(path)))
        assert np.abs(np.array(Image.open(path)) - upright).mean() < 3
    expected = {".jpg"} if jpeg else {".png"} if format == "bop" else {".jpg", ".png"}
    assert {path.suffix for path in paths} == expected


@pytest.mark.parametrize("format", ACCEPTED)
def test_any_name_survives_and_none_leads_out_of_the_folder(tmp_path, format):
    project = new_project(tmp_path, name="../../../nul", category="/../..")
    names = ["数据/椅子 é.JPG", "one/a.b.jpg", "two/a.b.jpg", "two/A.b.png"]
    for name in names:
        annotate(project, name, CENTRED, scene="../..")
    before, out = set(tmp_path.rglob("*")), tmp_path / "deep" / "er" / "out"
    assert export(format, project, out).poses == 4
    assert all(path.is_relative_to(out) or out.is_relative_to(path) for path in set(tmp_path.rglob("*")) - before)
    listed = rows(out) if format == "csv" else table(out / "meshpin_export.json")["photos"]
    assert {each.get("source") or each["photo"] for each in listed} == {f"../photos/{name}" for name in names}
    if format != "csv":
        assert len({str(path).casefold() for path in written_photos(out) if path.is_file()}) == 4
    if format in ("bop", "pix3d", "pascal3d"):
        assert [len(photo.instances) for photo in bring(format, out, tmp_path / "again")[0].photos()] == [1] * 4


@pytest.mark.parametrize("format", ACCEPTED)
def test_only_accepted_poses_of_complete_photos_unless_asked(project, tmp_path, format):
    draft = review.draft(Proposal("part", BEHIND, PORTRAIT))
    project.save_photo(review.reject(annotate(project, "done.jpg"), draft))
    project.save_photo(review.with_instance(annotate(project, "open.jpg"), draft))
    annotate(project, "skipped.jpg", skipped=True, complete=False)
    plain = export(format, project, tmp_path / "plain")
    assert (plain.photos, plain.poses) == (1, 1)
    assert re.search("not complete: 1.*skipped: 1", "".join(plain.notes))
    more = export(format, project, tmp_path / "more", incomplete=True)
    assert (more.poses, "not accepted: 1" in "".join(more.notes)) == (2, True)
    assert export(format, project, tmp_path / "skipped", skipped=True).poses == 2
    assert export(format, project, tmp_path / "all", incomplete=True, skipped=True).poses == 3
    if format in ("bop", "pix3d", "pascal3d"):
        assert [p.complete for p in bring(format, tmp_path / "more", tmp_path / "again")[0].photos()] == [True, False]


def test_bop_has_masks_visibilities_symmetries_and_viewpoints(tmp_path, out):
    half_turn, viewpoint = Pose(np.diag([-1, -1, 1]), [6, 0, 0]), Viewpoint(BEHIND, metric=True)
    project = new_project(tmp_path, symmetries=Symmetries((half_turn,)))
    poses = [POSE, BEHIND, AT_THE_EDGE, pose_of(MESH, position=(0, 0, -3))]
    annotate(project, "a.png", poses=poses, viewpoint=viewpoint)
    annotate(project, "b.png", poses=[], viewpoint=replace(viewpoint, metric=False))
    assert "not in millimetres: 1" in "".join(export("bop", project, out).notes)
    scene = out / "test/000001"
    infos, empty = table(scene / "scene_gt_info.json").values()
    whole, seen = ([np.array(Image.open(p)) > 0 for p in sorted(scene.glob(f"{n}/*"))] for n in ("mask", "mask_visib"))
    assert (whole[1] & whole[0]).any()
    assert np.array_equal(seen[1], whole[1] & ~whole[0])
    assert iou(np.any(seen, 0), orange(scene / "rgb/000000.png")) > 0.95
    assert [info["px_count_visib"] for info in infos] == [mask.sum() for mask in seen]
    assert [0 < info["visib_fract"] < 1 for info in infos] == [False, True, True, False]
    outline = PORTRAIT.project(AT_THE_EDGE.apply(MESH.vertices))
    np.testing.assert_allclose(infos[2]["bbox_obj"], [*outline.min(0), *np.ptp(outline, axis=0)], atol=2.5)
    assert (infos[3]["bbox_obj"], empty) == ([-1] * 4, [])
    assert table(out / "models/models_info.json")["1"]["symmetries_discrete"][0][3] == 60
    assert table(out / "test_targets_bop19.json") == [{"scene_id": 1, "im_id": 0, "obj_id": 1, "inst_count": 3}]
    photos = bring("bop", out, tmp_path / "again")[0].photos()
    assert [(photo.scene, photo.viewpoint) for photo in photos] == [("test/000001", viewpoint), ("test/000001", None)]
    assert [instance.flags for instance in photos[0].instances] == [(), (), (), ("difficult",)]


def test_coco_masks_follow_the_lens_and_keypoints_know_what_hides_them(project, out):
    annotate(project, "a.png", LENS, [POSE, BEHIND, AT_THE_EDGE], flags=("occluded",), split="train", ignore=(SQUARE,))
    export("coco", project, out)
    document = table(out / "annotations/instances_train.json")
    *objects, crowd = document["annotations"]
    masks = [decoded(each["segmentation"]) for each in objects]
    assert iou(np.any(masks, 0), orange(out / "train" / document["images"][0]["file_name"])) > 0.95
    y, x = np.nonzero(masks[1])
    assert (objects[1]["bbox"], objects[1]["area"]) == ([x.min(), y.min(), np.ptp(x) + 1, np.ptp(y) + 1], len(x))
    front, behind, edge = (np.reshape(each["keypoints"], (-1, 3)) for each in objects)
    np.testing.assert_allclose(front[:, :2], LENS.project(POSE.apply(CORNERS)), atol=0.001)
    assert (front[0, 2], front[-1, 2], 0 in edge[:, 2]) == (1, 2, True)  # the far bottom corner, and the top one
    assert all(seen == 1 for u, v, seen in behind if masks[0][round(v) - 1 : round(v) + 2, round(u)].all())
    assert (crowd["iscrowd"], crowd["bbox"], objects[0]["attributes"]["occluded"]) == (1, [5, 5, 21, 11], True)


def test_run_lengths_of_masks_that_touch_every_edge():
    for mask in (np.random.default_rng(0).random((40, 7)) < 0.6, np.ones((40, 7), bool)):
        assert np.array_equal(decoded(run_lengths(mask, 0, 0, (7, 40))), mask)
    assert run_lengths(np.ones((2, 2), bool), 1, 1, (4, 40))["counts"] == "Y12V10W1"  # as pycocotools encodes it


def test_the_table_keeps_text_as_text_and_says_what_is_unknown(tmp_path, out):
    project = new_project(tmp_path, name="=1+1", category='@a, "b"\nc', unit="unknown")
    annotate(project, camera=PORTRAIT.with_focal(300, "guessed"), orientation=6, scene="-x")
    assert re.search("upright.*estimates", "".join(export("csv", project, out).notes))
    [row] = rows(out)
    assert (row["model"], row["category"], row["scene"]) == ("'=1+1", '\'@a, "b"\nc', "'-x")
    assert (row["mm_per_unit"], row["focal_source"], row["exif_orientation"]) == ("", "guessed", "6")


def test_the_examples_in_the_docs_run_and_opencv_agrees_with_the_overlay(project, tmp_path, monkeypatch):
    annotate(project, camera=LENS, orientation=8)
    monkeypatch.chdir(tmp_path)
    names = manual.run_python("formats.md")
    np.testing.assert_allclose(names["pixels"], LENS.project(POSE.apply(MESH.vertices)), atol=0.01)
    assert names["photo"].shape == (240, 180, 3)


def test_overlays_draw_on_the_object_and_nowhere_else(project, out):
    photo = annotate(project, camera=LENS, orientation=6)
    export("overlays", project, out)
    changed = np.abs(np.array(Image.open(out / "a.jpg"), int) - read_photo(project.file(photo)).pixels).max(-1) > 60
    outline, pixels = LENS.project(POSE.apply(MESH.vertices)), np.argwhere(changed)[:, ::-1]
    np.testing.assert_allclose([pixels.min(0), pixels.max(0)], [outline.min(0), outline.max(0)], atol=2.5)


@pytest.mark.parametrize("format", ACCEPTED)
def test_a_failed_or_stopped_export_leaves_the_last_one_as_it_was(project, tmp_path, out, monkeypatch, format):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def full(path, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    photos = [annotate(project, name) for name in ("a.jpg", "b.jpg")]
    if format in FOLDERS:
        out.mkdir()
    export(format, project, out)
    before, events = contents(), export_data(format, project, out)
    next(event for event in events if event.fraction > 0)
    events.close()
    with monkeypatch.context() as patch, pytest.raises(MeshpinError, match=r"out: cannot be written \(No space"):
        patch.setattr(Path, "write_bytes", full)
        export(format, project, out)
    assert contents() == before

    Image.new("RGB", PORTRAIT.size).save(spoilt := project.file(photos[1]))
    errors = []
    partial = export(format, project, out, report=errors.append)
    assert (partial.path.name, partial.photos, "b.jpg: has changed" in str(errors[0])) == ("out.partial1", 1, True)
    assert before.items() - contents().items() == {(spoilt, before[spoilt])}


def test_a_line_scan_photo_is_copied(project, out):
    photo = annotate(project, camera=Camera.centred(800, 20, 300))
    export("coco", project, out)
    assert (out / "test/a.jpg").read_bytes() == project.file(photo).read_bytes()
    assert read_thumbnail(project.file(photo), 8).shape == (1, 8, 3)
