"""Photos and meshes whose files have changed since they were added."""

from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace

from meshpin.errors import MeshpinError, naming
from meshpin.files import content_hash
from meshpin.formats.mesh import read_mesh
from meshpin.formats.photo import read_camera
from meshpin.geometry.symmetry import Symmetries
from meshpin.project.records import ModelRecord, PhotoRecord, has_poses
from meshpin.project.store import Project, Report


def has_changed(project: Project, record: PhotoRecord | ModelRecord) -> bool:
    """A file is hashed once, until its time or size changes. One that cannot be read is left to its reader to name."""
    try:
        return bool(record.sha256) and _hash_now(project.file(record)) != record.sha256
    except OSError:
        return False


def check_unchanged(project: Project, record: PhotoRecord | ModelRecord) -> None:
    if has_changed(project, record):
        raise MeshpinError(
            f"{project.file(record)}: has changed since it was added, so its poses may not fit. "
            "Restore it, or take it as it is: add it again, or run meshpin set --reread"
        )


def reread_photo(project: Project, photo: PhotoRecord, *, review: bool = True) -> PhotoRecord:
    """Take a changed photo as it now is. With `review`, its accepted poses go back for review."""
    path, base = project.file(photo), photo
    camera = read_camera(path)
    if camera.size != photo.camera.size:
        if has_poses(photo.instances):
            raise MeshpinError(
                f"{path}: is now {camera.width} x {camera.height}, but its poses are for {photo.camera.width} x "
                f"{photo.camera.height}. Restore it, or reject them first"
            )
        photo = replace(photo, camera=camera, shared_camera=None, viewpoint=None, ignore=(), instances=())
    if review:
        photo = replace(_returned(photo, None, "The photo's file changed."), complete=False)
    with naming(path, "cannot be read"):
        photo = replace(photo, sha256=_hash_now(path))
    project.save_photo(photo, base)
    return photo


def reread_model(project: Project, model: ModelRecord, report: Report, *, review: bool = True) -> ModelRecord:
    """Take a changed mesh as it now is. With `review`, its accepted poses and its symmetries go back for review."""
    path, base = project.file(model), model
    read_mesh(path)
    if review:
        model = replace(model, symmetries=Symmetries(), symmetries_confirmed=False)
        for photo in project.photos(report):
            if (returned := _returned(photo, model.id, "The model's file changed.")) != photo:
                project.save_photo(replace(returned, complete=False), photo)
    with naming(path, "cannot be read"):
        model = replace(model, sha256=_hash_now(path))
    models = project.models() | {base.id: base}
    project.save_models((models | {model.id: model}).values(), models)  # last, so that a stopped run is run again
    return model


def _returned(photo: PhotoRecord, model_id: str | None, note: str) -> PhotoRecord:
    instances = (
        each.returned(note) if each.is_accepted and model_id in (None, each.model) else each for each in photo.instances
    )
    return replace(photo, instances=tuple(instances))


def _hash_now(path: Path) -> str:
    status = path.stat()
    return _hash(path, (status.st_mtime_ns, status.st_ctime_ns, status.st_size))


@lru_cache(maxsize=100_000)
def _hash(path: Path, _stamp: tuple[int, ...]) -> str:
    return content_hash(path)
