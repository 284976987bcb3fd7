"""`version_1/` is a project as format 1 stores it, with every field in use. Every release must open it whole."""

import shutil
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from meshpin import Box, Camera, Pose, Project, Proposal, Uncertainty, read_mesh, read_photo
from meshpin.files import content_hash
from meshpin.geometry import Pin
from meshpin.geometry.symmetry import Symmetries, SymmetryAxis
from meshpin.project.records import ImportedIds, Keypoint, Provenance, Viewpoint
from meshpin.project.second import SecondLabelling

STORED = Path(__file__).parent / "version_1"
ROTATION = np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]])
RIG = Camera(320, 240, 400, 401, 163.5, 117, "calibrated", (-0.125, 0.03125))
SPREAD = Uncertainty(1.5, 0.02, 0.125)
WHEN = datetime(2027, 1, 2, 12, 30, tzinfo=UTC)


def test_its_model():
    project = Project(STORED)
    model = project.models()["bracket"]
    assert (model.object_id, model.category, model.unit, model.up, model.views) == (7, "fitting", "cm", "-y", "upright")
    half_turn, axis = Pose(np.diag([-1, -1, 1]), [1, 2, 0]), SymmetryAxis((0, 0, 1), (0.5, 1, 0))
    assert (model.scale, model.symmetries_confirmed) == (12.5, True)
    assert model.symmetries == Symmetries((half_turn,), (axis,))
    assert model.keypoints == (Keypoint("toe", (50, -30, 0)), Keypoint("heel", (-50, -30, 0)))
    assert model.sha256 == content_hash(project.file(model))
    assert len(read_mesh(project.file(model)).faces) == 48


def test_its_photos():
    project = Project(STORED)
    desk, shelf = project.photos()
    assert (desk.id, desk.imported) == ("3f2a9c0d51e7", ImportedIds("train_real", 2, 17))
    assert (desk.scene, desk.split, desk.candidate_models, desk.complete) == ("workshop", "train", ("bracket",), True)
    assert desk.ignore == (((0, 0), (40, 0), (40, 25.5)),)
    assert (project.camera(desk), project.camera(shelf)) == (RIG, Camera.centred(320, 240, 380, "exif"))
    assert (shelf.split, shelf.complete, shelf.sha256) == (None, False, content_hash(project.file(shelf)))
    assert (desk.viewpoint, shelf.viewpoint) == (Viewpoint(Pose(ROTATION, [1, 2, 300]), True), None)
    assert (desk.skipped, shelf.skipped) == (False, True)
    assert read_photo(project.file(desk), project.camera(desk)).pixels[0, 0].tolist() == [90, 120, 150]


def test_its_instances():
    instances = [instance for photo in Project(STORED).photos() for instance in photo.instances]
    assert [i.state for i in instances] == ["accepted", "approved", "rejected", "returned", "draft"]
    assert [i.provenance.how for i in instances] == ["engine", "pins", "carried", "import", "hand"]
    assert [i.camera_from_model for i in instances] == [Pose(ROTATION, [x, 40, 500]) for x in range(10, 60, 10)]
    assert {(i.model, i.camera) for i in instances} == {("bracket", RIG)}
    assert instances[0].provenance == Provenance("tests", WHEN, "engine", "nzwho+mcmc", "0.1.0", True, True)
    assert instances[0].flags == ("occluded", "truncated", "difficult")
    assert (instances[4].confidence, instances[4].uncertainty, instances[0].confidence) == (0.875, SPREAD, None)
    assert instances[1].pins == (Pin((50, -30, 0), (199.75, 146.25)),)
    assert instances[3].note == "Too far left: 左"


def test_its_team():
    desk, shelf = Project(STORED).photos()
    assert (desk.assignee, shelf.assignee) == ("tests", "")
    assert [(i.approver, i.provenance.blind) for i in desk.instances[:2]] == [("", False), ("checks", True)]
    again = SecondLabelling(STORED, "checks").photo(shelf.id)
    assert (again.camera.fx, again.complete, again.skipped, [i.id for i in again.instances]) == (
        390,
        True,
        False,
        ["i6"],
    )


def test_its_proposals():
    stored = Project(STORED).proposals("b81c44e09a36")
    pose, camera = Pose(ROTATION, [5, 40, 520]), Camera.centred(320, 240, 390, "estimated")
    assert stored.proposals == (
        Proposal(
            "bracket", pose, camera, 6.5, Box(100, 60, 90.5, 80), "nzwho+mcmc", "0.1.0", 0.875, SPREAD, 0.75, True
        ),
    )
    assert stored.seconds == 1.25


def test_saving_it_again_changes_no_byte(tmp_path):
    project = Project(shutil.copytree(STORED, tmp_path / "copy"))
    second = SecondLabelling(project.folder, "checks")
    project.save_models(project.models().values())
    project.save_shared_camera("rig", project.shared_camera("rig"))
    project.save_proposals("b81c44e09a36", project.proposals("b81c44e09a36"))
    for photo in project.photos():
        project.save_photo(photo)
        second.save_photo(second.photo(photo.id))
    for path in STORED.rglob("*.json"):
        assert (project.folder / path.relative_to(STORED)).read_bytes() == path.read_bytes()
