"""A project's finished annotations: which count as finished, for exports too, and reading them into a program."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from meshpin.choices import Split, check_choice
from meshpin.errors import MeshpinError
from meshpin.formats.photo import Photo, read_photo
from meshpin.geometry import Camera, Mesh
from meshpin.pipeline.sources import load_mesh
from meshpin.project import Instance, ModelRecord, PhotoRecord, Project
from meshpin.project.changes import check_unchanged
from meshpin.project.review import instance_as_shown


@dataclass(frozen=True, eq=False)
class Annotated:
    record: PhotoRecord
    photo: Photo
    instances: tuple[Instance, ...]  # the accepted ones, under the photo's camera
    meshes: dict[str, Mesh]  # theirs, by model id


@dataclass(frozen=True)
class Settled:
    """What a photo's instances come to under its camera, a change of which may have sent some back for review."""

    camera: Camera
    accepted: tuple[Instance, ...]
    waiting: int  # for review
    complete: bool  # it is marked so, and none is waiting


def annotated(project: Project, split: Split | None = None) -> Iterator[Annotated]:
    """The photos of a split, or of all, in which every instance is annotated. Each is read as it is reached."""
    if split is not None:
        check_choice("the split", split, Split)
    models = project.models()
    for record in project.photos():
        if record.complete and not record.skipped and split in (None, record.split):
            check_unchanged(project, record)
            if (its := settled(project, record, models)).complete:
                meshes = {each.model: unchanged_mesh(project, models[each.model]) for each in its.accepted}
                yield Annotated(record, read_photo(project.file(record), its.camera), its.accepted, meshes)


def settled(project: Project, photo: PhotoRecord, models: Mapping[str, ModelRecord]) -> Settled:
    camera, standing = project.camera(photo), [each for each in photo.instances if each.state != "rejected"]
    if camera.size != photo.camera.size:
        raise MeshpinError(f"{photo.path}: is not the size of its camera, {photo.shared_camera}")
    if gone := {each.model for each in standing} - models.keys():
        raise MeshpinError(f"{photo.path}: has a pose of the model {min(gone)}, which is not in the project")
    meshes = {model: unchanged_mesh(project, models[model]) for model in dict.fromkeys(each.model for each in standing)}
    shown = (instance_as_shown(each, photo, camera, meshes[each.model]) for each in standing)
    accepted = tuple(each for each in shown if each.is_accepted)
    waiting = len(standing) - len(accepted)
    return Settled(camera, accepted, waiting, photo.complete and not waiting)


def unchanged_mesh(project: Project, model: ModelRecord) -> Mesh:
    """Poses fit no other than the one that they were made with."""
    check_unchanged(project, model)
    return load_mesh(project.file(model))
