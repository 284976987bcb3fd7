"""Making records of photo and mesh files."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from meshpin.errors import MeshpinError, naming
from meshpin.files import content_hash, visible_under, write_atomically
from meshpin.formats.mesh import MESH_SUFFIXES, read_mesh_file, textures_named_in
from meshpin.formats.photo import PHOTO_SUFFIXES, read_camera
from meshpin.formats.video import VIDEO_SUFFIXES, read_frames
from meshpin.geometry import UpAxis, ViewRange
from meshpin.project.changes import has_changed, reread_model, reread_photo
from meshpin.project.glancing import glances, missing
from meshpin.project.models import with_scale
from meshpin.project.records import ModelRecord, PhotoRecord, Unit, new_id
from meshpin.project.store import Project, Report, natural_order, refuse

USUALLY_Y_UP = frozenset({".obj", ".glb", ".gltf", ".dae"})
PHOTO_AND_VIDEO_SUFFIXES = PHOTO_SUFFIXES | VIDEO_SUFFIXES
FRAMES = "frames"  # the folder in a project that holds the frames of videos


@dataclass(frozen=True)
class ModelSettings:
    """Settings to give a model. None leaves one as it is."""

    up: UpAxis | None = None
    views: ViewRange | None = None
    unit: Unit | None = None
    category: str | None = None

    def applied(self, model: ModelRecord) -> ModelRecord:
        model = model if self.unit is None else replace(model, scale=None)
        return replace(model, **{name: value for name, value in vars(self).items() if value is not None})


def files_under(paths: Iterable[Path], suffixes: frozenset[str]) -> Iterator[Path]:
    """Each path that is not a folder, and each folder's files with these suffixes.

    Left out are hidden files, textures, and the clip that a phone keeps beside a live photo.
    """
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        files = visible_under(path)
        named = map(textures_named_in, files if suffixes & PHOTO_SUFFIXES else ())
        textures = {texture.resolve() for each in named for texture in each}
        stills = {file.with_suffix("") for file in files if file.suffix.lower() in PHOTO_SUFFIXES}
        clips = {file for file in files if file.suffix.lower() in VIDEO_SUFFIXES and file.with_suffix("") in stills}
        wanted = (file for file in files if file.suffix.lower() in suffixes and file not in clips)
        wanted = (file for file in wanted if not textures or file.resolve() not in textures)
        yield from sorted(wanted, key=lambda file: natural_order(str(file)))


def usual_up(mesh_file: Path) -> UpAxis:
    return "+y" if mesh_file.suffix.lower() in USUALLY_Y_UP else "+z"


def photo_record(project: Project, path: Path) -> PhotoRecord:
    camera = read_camera(path)
    with naming(path, "cannot be read"):
        return PhotoRecord(new_id(), project.relative(path), content_hash(path), camera)


def model_record(project: Project, path: Path, taken_ids: Iterable[str]) -> ModelRecord:
    said = read_mesh_file(path)  # refuse now what could never be shown
    stem = re.sub(r"[^\w-]+", "_", path.stem)
    taken = set(taken_ids)
    model_id = next(name for name in (stem, *(f"{stem}-{n + 2}" for n in range(len(taken)))) if name not in taken)
    name = path.stem + model_id.removeprefix(stem)
    model = ModelRecord(model_id, name, project.relative(path), content_hash(path), up=said.up or usual_up(path))
    return with_scale(model, said.millimetres)


def add_photos(project: Project, paths: Iterable[Path | str], report: Report = refuse) -> Iterator[PhotoRecord]:
    """Add photos, videos and folders of them, yielding each photo as it is saved.

    A known photo is skipped, or read again if its file has changed. A photo with the content of one whose file has
    gone is that photo, renamed: it keeps its id and annotations.
    """
    photos = glances(project, report)
    known = {photo.path: photo.id for photo in photos}
    lost = {photo.sha256: photo.id for photo in missing(project, photos)}

    def add(path: Path, scene: str = "") -> Iterator[PhotoRecord]:
        if known_id := known.get(project.relative(path)):
            if not has_changed(project, photo := project.photo(known_id)):
                return
            photo = reread_photo(project, photo)
        else:
            photo = replace(photo_record(project, path), scene=scene)
            renamed = project.photo(lost.pop(photo.sha256)) if photo.sha256 in lost else None
            photo = replace(renamed or photo, path=photo.path)
            project.save_photo(photo, renamed)
        known[photo.path] = photo.id
        yield photo

    for path in files_under(map(Path, paths), PHOTO_AND_VIDEO_SUFFIXES):
        try:
            if path.suffix.lower() in VIDEO_SUFFIXES:
                for file in _frame_files(project, path):
                    yield from add(file, scene=file.parent.name)
            else:
                yield from add(path)
        except MeshpinError as error:
            report(error)


def _frame_files(project: Project, video: Path) -> Iterator[Path]:
    """Saved in a folder named by the video and its content, so that adding it again only fills in what is missing."""
    with naming(video, "cannot be read as a video"):
        folder = project.folder / FRAMES / f"{video.stem[:60]}-{content_hash(video)[:6]}"
    for frame in read_frames(video):
        path = folder / f"{video.stem[:60]}-{frame.number:06d}.jpg"
        if not path.exists():
            with naming(path, "cannot be written"):
                write_atomically(path, frame.jpeg())
        yield path


def add_models(
    project: Project, paths: Iterable[Path | str], settings: ModelSettings | None = None, report: Report = refuse
) -> Iterator[ModelRecord]:
    """Add meshes and folders of meshes, as `add_photos` does photos."""
    for path in files_under(map(Path, paths), MESH_SUFFIXES):
        models = project.models()
        same = next((model for model in models.values() if model.path == project.relative(path)), None)
        try:
            if same:
                yield from [reread_model(project, same, report)] if has_changed(project, same) else []
                continue
            model = model_record(project, path, models)
        except MeshpinError as error:
            report(error)
            continue
        lost = {known.sha256: known for known in models.values() if not project.file(known).exists()}
        model = (settings or ModelSettings()).applied(replace(lost.get(model.sha256, model), path=model.path))
        project.save_models((models | {model.id: model}).values(), models)
        yield model
