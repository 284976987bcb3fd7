import dataclasses
import json
import os
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from exchanging import (
    CENTRED,
    LENS,
    MESH,
    PORTRAIT,
    POSE,
    annotate,
    bring,
    drawn_error,
    export,
    new_project,
    opencv_pixels,
    pascal_object,
    save_photo,
    write_colmap,
    write_pascal,
    write_sixd_pat,
)
from meshpin import Camera, MeshpinError, read_mesh
from meshpin.geometry.pose import angle_between
from meshpin.render.silhouettes import nearest, silhouette
from scenes import bop_set, bracket, pose_of

STORED = Camera(240, 180, 304.0, 300.0, 116.5, 93.25, distortion=LENS.distortion)  # on its side
SHOWN_FROM_STORED = {
    1: lambda x, y: (x, y),
    3: lambda x, y: (239 - x, 179 - y),
    6: lambda x, y: (179 - y, x),
    8: lambda x, y: (y, 239 - x),
}


def shown(pixels, orientation):
    return np.transpose(SHOWN_FROM_STORED[orientation](*pixels.T))


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("orientation", SHOWN_FROM_STORED)
def test_colmap_gives_a_scene_whose_pixels_are_those_of_the_photos_as_shown(tmp_path, binary, orientation):
    poses = {"left/a.jpg": POSE, "right/a.jpg": pose_of(MESH, 100), "椅子 é.jpg": pose_of(MESH, 200)}
    for name in poses:
        save_photo(tmp_path / "desk/images" / name, PORTRAIT if orientation > 4 else STORED, [], orientation)
    write_colmap(tmp_path / "desk/sparse/0", STORED, poses, binary)
    project, _ = bring("colmap", tmp_path / "desk", tmp_path / "p")
    for photo, pose in zip(project.photos(), poses.values(), strict=True):
        pixels = project.camera(photo).project(photo.viewpoint.camera_from_scene.apply(MESH.vertices))
        np.testing.assert_allclose(pixels, shown(opencv_pixels(MESH.vertices, pose, STORED), orientation), atol=1e-6)
        assert (photo.scene, photo.shared_camera, photo.viewpoint.metric) == ("desk", "desk-7", False)


def test_colmap_keeps_work_and_never_joins_two_reconstructions(tmp_path):
    project = new_project(tmp_path)
    before = [annotate(project, name, CENTRED) for name in ("a.jpg", "b.jpg")]
    for name, photo in (("0", "a.jpg"), ("1", "b.jpg")):
        write_colmap(tmp_path / "sparse" / name, LENS.window(-0.5, -0.5, 0.5, 90, 120), {photo: POSE}, binary=False)
        assert "fitted to the new camera" in bring("colmap", tmp_path / "sparse" / name, project.folder, scene="s")[1]
    assert [(p.scene, p.camera) for p in project.photos()] == [("s", LENS), ("s-2", LENS)]
    assert [photo.instances for photo in project.photos()] == [photo.instances for photo in before]
    (tmp_path / "sparse/0/cameras.txt").write_text("7 OPENCV_FISHEYE 180 240 1 1 1 1 0 0 0 0")
    with pytest.raises(MeshpinError, match=r"line 1 .*OPENCV_FISHEYE; run COLMAP's image_undistorter"):
        bring("colmap", tmp_path, project.folder)


def test_colmap_tells_a_copy_of_a_photo_from_another_of_the_same_name(tmp_path):
    project = new_project(tmp_path)
    original = project.file(annotate(project, "a.jpg"))
    save_photo(tmp_path / "other/images/a.jpg", poses=[])
    shutil.copytree(original.parent, tmp_path / "copy/images")
    for name in ("copy", "other"):
        write_colmap(tmp_path / name / "sparse", LENS, {"a.jpg": POSE}, binary=True)
        bring("colmap", tmp_path / name, project.folder)
    assert {p.path: p.scene for p in project.photos()} == {"../photos/a.jpg": "copy", "../other/images/a.jpg": "other"}


def test_a_calibration_goes_to_the_photos_of_its_size_however_they_were_held(tmp_path):
    def calibrate(camera, **options):
        file = cv2.FileStorage(str(tmp_path / "my rig.yaml"), cv2.FILE_STORAGE_WRITE)
        entries = {"image_width": camera.width, "image_height": camera.height, "camera_matrix": camera.matrix}
        for name, value in (entries | {"dist_coeffs": np.array(camera.distortion)}).items():
            file.write(name, value)
        file.release()
        return bring("opencv", tmp_path / "my rig.yaml", project.folder, **options)[1]

    project = new_project(tmp_path)
    assert "no photos yet" in calibrate(STORED)
    annotate(project, "a.jpg", Camera.guess(240, 180), [])
    annotate(project, "b.jpg", Camera.guess(180, 240), [], orientation=6)
    annotate(project, "c.jpg", Camera.guess(120, 90), [])
    assert "keep their cameras: 1" in calibrate(STORED)
    a, b, c = map(project.camera, project.photos())
    assert (a, b.size, b.cx, c.source) == (STORED, (180, 240), 179 - STORED.cy, "guessed")
    assert "resized from 240 x 180" in calibrate(STORED, only="c*")
    assert [photo.shared_camera for photo in project.photos()] == ["my_rig", "my_rig-2", "my_rig-3"]
    with pytest.raises(MeshpinError, match="is for photos of 240 x 100, and none has that shape"):
        calibrate(dataclasses.replace(STORED, height=100))


@pytest.mark.parametrize(("camera", "orientation"), [(PORTRAIT, 1), (STORED.pinhole, 6)])
def test_sixd_pat(tmp_path, camera, orientation):
    project, _ = bring("6d-pat", write_sixd_pat(tmp_path, camera, POSE, orientation), tmp_path / "p")
    [photo] = project.photos()
    assert drawn_error(project, photo, shown(opencv_pixels(MESH.vertices, POSE, camera), orientation)) < 0.01
    assert (photo.complete, photo.instances[0].state) == (True, "accepted")
    assert "already hold work: 1" in bring("6d-pat", tmp_path, tmp_path / "p")[1]
    assert project.photos() == [photo]


def pascal_pixels(points, azimuth, elevation, theta, distance, px, py, **_):
    """From a camera placed on a sphere, whose picture is then turned anticlockwise."""
    a, e, t = np.radians([azimuth, elevation, theta])
    back = np.array([np.cos(e) * np.sin(a), -np.cos(e) * np.cos(a), np.sin(e)])
    right = np.array([np.cos(a), np.sin(a), 0])
    x, y = (3000 * points @ axis / (distance - points @ back) for axis in (right, np.cross(back, right)))
    return np.transpose([px + x * np.cos(t) - y * np.sin(t), py - x * np.sin(t) - y * np.cos(t)])


@pytest.mark.parametrize("hdf5", [False, True])
def test_pascal3d_and_objectnet3d(tmp_path, hdf5):
    write_pascal(tmp_path / "one", [pascal_object()], hdf5)
    project, notes = bring("objectnet3d" if hdf5 else "pascal3d", tmp_path / "one", tmp_path / "p")
    [photo], [model] = project.photos(), project.models().values()
    assert drawn_error(project, photo, pascal_pixels(bracket().vertices, **pascal_object()["viewpoint"])) < 0.01
    assert (photo.split, photo.complete, photo.camera.source, notes) == ("val", True, "guessed", "")
    assert (model.name, model.unit, photo.instances[0].flags) == ("chair 02", "unknown", ("truncated",))

    second = pascal_object(px=130, py=60, azimuth=(), distance=2e3)
    others = [pascal_object(distance=0), pascal_object("person") | {"viewpoint": ()}]
    write_pascal(tmp_path / "several", [pascal_object(), second, *others], hdf5)
    project, notes = bring("pascal3d", tmp_path / "several", tmp_path / "q")
    [photo] = project.photos()
    pixels = photo.instances[1].camera.project(photo.instances[1].camera_from_model.apply(bracket().vertices))
    np.testing.assert_allclose(pixels, pascal_pixels(bracket().vertices, **second["viewpoint"] | {"azimuth": 45}))
    assert not photo.complete
    assert "not complete: 1" in notes
    assert "from one of their own: 1. No outline moved more than 0.0" in notes


def test_pix3d_is_solved_from_its_keypoints_alone(tmp_path):
    source = new_project(tmp_path)
    annotate(source, camera=CENTRED)
    export("pix3d", source, tmp_path / "set")
    [record] = json.loads((tmp_path / "set/pix3d.json").read_text())
    wrong = {"rot_mat": np.eye(3).tolist(), "focal_length": 5}
    (tmp_path / "set/pix3d.json").write_text(json.dumps([record | wrong]))
    project, _ = bring("pix3d", tmp_path / "set", tmp_path / "p", from_keypoints=True)
    [photo] = project.photos()
    assert drawn_error(project, photo, CENTRED.project(POSE.apply(MESH.vertices))) < 0.1
    assert (len(photo.instances[0].pins) >= 4, photo.camera.source) == (True, "estimated")


def test_two_bop_sets_do_not_share_a_scene_and_poses_can_follow_later(tmp_path):
    bop_set(tmp_path / "a")
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    bring("bop", tmp_path / "a", tmp_path / "p", poses=False)
    for name in "ab":
        project, _ = bring("bop", tmp_path / name, tmp_path / "p")
    assert [(p.scene, len(p.instances)) for p in project.photos()[::2]] == [("test/000002", 1), ("test/000002-2", 1)]
    assert len(project.models()) == 1


@pytest.mark.skipif("MESHPIN_DATA" not in os.environ, reason="MESHPIN_DATA does not name the folder of real data")
def test_real_pix3d_gives_its_own_masks_and_its_keypoints_give_its_rotations(tmp_path):
    root = Path(os.environ["MESHPIN_DATA"], "native", "pix3d")
    project, _ = bring("pix3d", root, tmp_path / "published")
    solved, _ = bring("pix3d", root, tmp_path / "solved", from_keypoints=True)
    assert len(project.photos()) == 3
    for photo, other in zip(project.photos(), solved.photos(), strict=True):
        pose, model = photo.instances[0].camera_from_model, project.models()[photo.instances[0].model]
        ours = nearest([silhouette(read_mesh(project.file(model)), pose, photo.camera)], photo.camera) > 0
        theirs = np.array(Image.open(root / "mask/bed" / photo.name)) > 127
        assert (ours & theirs).sum() / (ours | theirs).sum() >= 0.98
        assert angle_between(pose.rotation, other.instances[0].camera_from_model.rotation) < 3
