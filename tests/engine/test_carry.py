"""Poses carried between views of a still scene."""

from dataclasses import replace

import msgspec
import numpy as np
import pytest
from PIL import Image

from meshpin import MeshpinError, Project
from meshpin.cli import main
from meshpin.geometry import Pose, Proposal
from meshpin.geometry.pose import rotation_from_vector
from meshpin.geometry.views import view_rotation
from meshpin.pipeline.carry_jobs import carry_job, carry_project
from meshpin.project import Instance, Provenance, StoredProposals
from meshpin.project.adding import add_models, add_photos
from meshpin.project.records import Viewpoint
from scenes import CAMERA, bracket, photograph, pixel_error, save_mesh

changed = msgspec.structs.replace
MESH = bracket()
STANDING = [Pose(np.eye(3), [-75, 30, 0]), Pose(rotation_from_vector([0, 0, 2.0]), [75, -30, 0])]
VIEWS = [
    Pose.placing(np.array([0, 0, 35]), np.array([0, 0, 560]), view_rotation("+z", a, 35)) for a in (-110, -85, -55)
]


def scene_project(folder, viewpoint, camera=CAMERA, last=STANDING):
    """The first photo is annotated, with distances that are 2% off."""
    project = Project.create(folder / "project")
    list(add_models(project, [save_mesh(MESH, folder / "bracket.ply")]))
    [model] = project.models().values()
    project.save_models([changed(model, unit="mm")])
    for number, view in enumerate(VIEWS):
        poses = [view @ each for each in (last if view is VIEWS[-1] else STANDING)]
        Image.fromarray(photograph(MESH, poses, camera, number)).save(folder / f"{number}.png")
    list(add_photos(project, sorted(folder.glob("*.png"))))
    for photo, view in zip(project.photos(), VIEWS, strict=True):
        instances = tuple(accepted(model.id, view @ each, camera, 1.02) for each in STANDING) * (view is VIEWS[0])
        photo = changed(photo, camera=camera, scene="desk", viewpoint=viewpoint(view), instances=instances)
        project.save_photo(changed(photo, complete=bool(instances)))
    return project


def accepted(model, pose, camera=CAMERA, distance=1.0):
    pose = Pose.placing(MESH.centre, pose.apply(MESH.centre) * distance, pose.rotation)
    return Instance(f"i{abs(hash(pose))}", model, pose, camera, Provenance.now("hand"), "accepted")


def errors(project, number, camera=CAMERA):
    found = project.proposals(project.photos()[number].id).proposals
    return [min(pixel_error(MESH, each, VIEWS[number] @ pose, camera) for pose in STANDING) for each in found]


def metric(view):
    return Viewpoint(view, metric=True)


@pytest.mark.parametrize(
    ("viewpoint", "camera"),
    [
        (metric, replace(CAMERA, distortion=(-0.25,))),
        (lambda view: Viewpoint(Pose(view.rotation, view.translation / 317), metric=False), CAMERA),
    ],
    ids=["through a lens", "at an unknown scale"],
)
def test_poses_accepted_in_one_view_are_proposed_in_all(tmp_path, viewpoint, camera):
    project = scene_project(tmp_path, viewpoint, camera)
    *_, done = carry_project(project, device="cpu")
    assert (done.photos, done.proposals) == (2, 4)
    assert max(errors(project, 1, camera) + errors(project, 2, camera)) < 1


def test_without_viewpoints_one_instance_carries_the_other(tmp_path):
    project = scene_project(tmp_path, lambda _: None)
    photos = project.photos()
    with pytest.raises(MeshpinError, match="one of those in this photo"):
        carry_job(project, photos[2], photos)
    [model] = project.models()
    project.save_photo(changed(photos[2], instances=(accepted(model, VIEWS[2] @ STANDING[1]),)))
    list(carry_project(project, device="cpu"))
    [found] = project.proposals(photos[2].id).proposals
    assert pixel_error(MESH, found, VIEWS[2] @ STANDING[0]) < 1
    assert found.confidence >= 0.5


def test_an_instance_that_was_taken_away_is_not_carried_by_an_anchor(tmp_path):
    project = scene_project(tmp_path, lambda _: None, last=STANDING[1:])
    [model], photo = project.models(), project.photos()[2]
    project.save_photo(changed(photo, instances=(accepted(model, VIEWS[2] @ STANDING[1]),)))
    *_, done = carry_project(project, device="cpu")
    assert (done.photos, done.proposals) == (1, 0)


def test_the_command_replaces_carried_proposals_and_keeps_the_others(tmp_path, capsys):
    project = scene_project(tmp_path, metric)
    [model], photo = project.models(), project.photos()[1]
    old = [Proposal(model, VIEWS[0], CAMERA, method=method) for method in ("carried", "nzwho")]
    project.save_proposals(photo.id, StoredProposals(tuple(old)))
    with pytest.raises(SystemExit, match="0"):
        main(["carry", str(project.folder), "--device", "cpu"])
    assert "4 poses carried to 2 photos" in capsys.readouterr().out
    stored = project.proposals(photo.id).proposals
    assert [each for each in stored if each in old] == old[1:]
    assert len(stored) == 3
