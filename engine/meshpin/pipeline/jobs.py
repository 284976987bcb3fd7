"""Work on one photo of a project, snapshotted as plain data so that another process can run it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from meshpin.errors import MeshpinError, naming
from meshpin.formats.mesh import read_mesh
from meshpin.formats.photo import Photo, read_photo
from meshpin.geometry import Camera, Mesh, Model, Proposal, UpAxis, ViewRange
from meshpin.pipeline.events import DetectOptions, Event, RefineOptions, Search
from meshpin.project import PhotoRecord, Project
from meshpin.project.review import focal_is_held

if TYPE_CHECKING:
    from meshpin.pipeline.engine import Engine


@dataclass(frozen=True)
class ModelFile:
    id: str
    path: Path
    up: UpAxis
    views: ViewRange

    def load(self) -> Model:
        return Model(load_mesh(self.path), self.up, self.views, self.id)


@dataclass(frozen=True)
class PhotoFile:
    path: Path
    camera: Camera
    hold_focal: bool

    def load(self) -> Photo:
        return _photo(self.path, _stamp(self.path), self.camera)


@dataclass(frozen=True)
class DetectJob:
    photo: PhotoFile
    models: tuple[ModelFile, ...]
    searches: tuple[Search, ...]
    options: DetectOptions

    def run(self, engine: "Engine") -> Iterator[Event]:
        models = [model.load() for model in self.models]
        yield from engine.detecting(
            self.photo.load(), models, self.searches, self.options, hold_focal=self.photo.hold_focal
        )


@dataclass(frozen=True)
class RefineJob:
    photo: PhotoFile
    models: tuple[ModelFile, ...]
    starts: tuple[Proposal, ...]
    options: RefineOptions

    def run(self, engine: "Engine") -> Iterator[Event]:
        models = [model.load() for model in self.models]
        yield from engine.refining(
            self.photo.load(), models, self.starts, self.options, hold_focal=self.photo.hold_focal
        )


def detect_job(project: Project, photo: PhotoRecord, searches: Sequence[Search], options: DetectOptions) -> DetectJob:
    models = _model_files(project, (search.model for search in searches))
    return DetectJob(_photo_file(project, photo, None), models, tuple(searches), options)


def refine_job(
    project: Project,
    photo: PhotoRecord,
    starts: Sequence[Proposal],
    options: RefineOptions,
    instance: str | None = None,
) -> RefineJob:
    """`instance` is the id of the instance being refined, if the start is one."""
    models = _model_files(project, (start.model for start in starts))
    return RefineJob(_photo_file(project, photo, instance), models, tuple(starts), options)


def whole_photo_searches(photo: PhotoRecord, model_ids: Iterable[str]) -> list[Search]:
    """One search for each of the photo's candidate models."""
    return [Search(model) for model in model_ids if model in photo.candidate_models or not photo.candidate_models]


def load_mesh(path: Path) -> Mesh:
    """`read_mesh`, remembered until the file changes."""
    return _mesh(path, _stamp(path))


def _photo_file(project: Project, photo: PhotoRecord, instance: str | None) -> PhotoFile:
    return PhotoFile(project.file(photo), project.camera(photo), focal_is_held(photo, instance))


def _model_files(project: Project, model_ids: Iterable[str]) -> tuple[ModelFile, ...]:
    known, wanted = project.models(), dict.fromkeys(model_ids)
    if missing := wanted.keys() - known.keys():
        raise MeshpinError(f"{project.folder}: has no model {', '.join(sorted(missing))}")
    return tuple(ModelFile(name, project.file(known[name]), known[name].up, known[name].views) for name in wanted)


def _stamp(path: Path) -> tuple[int, int]:
    with naming(path, "cannot be read"):
        status = path.stat()
    return status.st_mtime_ns, status.st_size


@lru_cache(maxsize=64)
def _mesh(path: Path, _stamp: tuple[int, int]) -> Mesh:
    return read_mesh(path)


@lru_cache(maxsize=2)
def _photo(path: Path, _stamp: tuple[int, int], camera: Camera) -> Photo:
    return read_photo(path, camera)
