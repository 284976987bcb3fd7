"""Making records of photo and mesh files."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from meshpin.errors import MeshpinError, naming
from meshpin.files import content_hash
from meshpin.formats.mesh import MESH_SUFFIXES, read_mesh, textures_named_in
from meshpin.formats.photo import PHOTO_SUFFIXES, read_camera
from meshpin.geometry import UpAxis, ViewRange
from meshpin.project.records import ModelRecord, PhotoRecord, Unit, new_id
from meshpin.project.store import Project, Report, natural_order, refuse

USUALLY_Y_UP = frozenset({".obj", ".glb", ".gltf"})


@dataclass(frozen=True)
class ModelSettings:
    """Settings to give a model. None leaves one as it is."""

    up: UpAxis | None = None
    views: ViewRange | None = None
    unit: Unit | None = None
    category: str | None = None

    def applied(self, model: ModelRecord) -> ModelRecord:
        return replace(model, **{name: value for name, value in vars(self).items() if value is not None})


def files_under(paths: Iterable[Path], suffixes: frozenset[str]) -> Iterator[Path]:
    """Each path that is not a folder, and each folder's files with these suffixes, but for hidden ones and textures."""
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        files = [file for file in path.rglob("*") if not any(part[0] == "." for part in file.relative_to(path).parts)]
        textures = {texture for file in files for texture in textures_named_in(file)}
        wanted = (file for file in files if file.suffix.lower() in suffixes and file not in textures)
        yield from sorted((file for file in wanted if not file.is_dir()), key=lambda file: natural_order(str(file)))


def usual_up(mesh_file: Path) -> UpAxis:
    return "+y" if mesh_file.suffix.lower() in USUALLY_Y_UP else "+z"


def photo_record(project: Project, path: Path) -> PhotoRecord:
    camera = read_camera(path)
    with naming(path, "cannot be read"):
        return PhotoRecord(new_id(), project.relative(path), content_hash(path), camera)


def model_record(project: Project, path: Path, taken_ids: Iterable[str]) -> ModelRecord:
    read_mesh(path)  # refuse now what could never be shown
    stem = re.sub(r"[^\w-]+", "_", path.stem)
    taken = set(taken_ids)
    model_id = next(name for name in (stem, *(f"{stem}-{n + 2}" for n in range(len(taken)))) if name not in taken)
    name = path.stem + model_id.removeprefix(stem)
    return ModelRecord(model_id, name, project.relative(path), content_hash(path), up=usual_up(path))


def add_photos(project: Project, paths: Iterable[Path | str], report: Report = refuse) -> Iterator[PhotoRecord]:
    """Add photos and folders of photos, yielding each as it is saved. Known ones are skipped.

    A photo with the content of one whose file has gone is that photo, renamed: it keeps its id and annotations.
    """
    photos = project.photos(report)
    known = {photo.path for photo in photos}
    lost = {photo.sha256: photo for photo in photos if not project.file(photo).exists()}
    for path in files_under(map(Path, paths), PHOTO_SUFFIXES):
        if project.relative(path) in known:
            continue
        try:
            photo = photo_record(project, path)
        except MeshpinError as error:
            report(error)
            continue
        photo = replace(lost.pop(photo.sha256, photo), path=photo.path)
        project.save_photo(photo)
        known.add(photo.path)
        yield photo


def add_models(
    project: Project, paths: Iterable[Path | str], settings: ModelSettings | None = None, report: Report = refuse
) -> Iterator[ModelRecord]:
    """Add meshes and folders of meshes, as `add_photos` does photos."""
    for path in files_under(map(Path, paths), MESH_SUFFIXES):
        models = project.models()
        if any(model.path == project.relative(path) for model in models.values()):
            continue
        try:
            model = model_record(project, path, models)
        except MeshpinError as error:
            report(error)
            continue
        lost = {known.sha256: known for known in models.values() if not project.file(known).exists()}
        model = (settings or ModelSettings()).applied(replace(lost.get(model.sha256, model), path=model.path))
        project.save_models((models | {model.id: model}).values())
        yield model
