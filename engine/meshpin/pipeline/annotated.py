"""A project's finished annotations, read straight into a program."""

from collections.abc import Iterator
from dataclasses import dataclass

from meshpin.choices import Split, check_choice
from meshpin.errors import MeshpinError
from meshpin.formats.photo import Photo, read_photo
from meshpin.geometry import Mesh
from meshpin.pipeline.sources import load_mesh
from meshpin.project import Instance, PhotoRecord, Project
from meshpin.project.changes import check_unchanged
from meshpin.project.review import instance_as_shown


@dataclass(frozen=True, eq=False)
class Annotated:
    record: PhotoRecord
    photo: Photo
    instances: tuple[Instance, ...]  # the accepted ones, under the photo's camera
    meshes: dict[str, Mesh]  # theirs, by model id


def annotated(project: Project, split: Split | None = None) -> Iterator[Annotated]:
    """The photos of a split, or of all, in which every instance is annotated. Each is read as it is reached."""
    if split is not None:
        check_choice("the split", split, Split)
    models = project.models()
    for record in project.photos():
        if not record.complete or record.skipped or split not in (None, record.split):
            continue
        standing = [each for each in record.instances if each.state != "rejected"]
        if gone := {each.model for each in standing} - models.keys():
            raise MeshpinError(f"{record.path}: has a pose of the model {min(gone)}, which is not in the project")
        check_unchanged(project, record)
        for instance in standing:
            check_unchanged(project, models[instance.model])
        camera = project.camera(record)
        meshes = {each.model: load_mesh(project.file(models[each.model])) for each in standing}
        instances = tuple(instance_as_shown(each, record, camera, meshes[each.model]) for each in standing)
        if all(each.is_accepted for each in instances):  # a change of camera may have sent one back for review
            yield Annotated(record, read_photo(project.file(record), camera), instances, meshes)
