"""Reading a project for the window: all of it, or the files that have changed."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from meshpin.errors import MeshpinError, naming
from meshpin.geometry import Camera
from meshpin.project import ModelRecord, PhotoRecord, Project
from meshpin.project.relink import missing
from meshpin.project.second import SecondLabelling
from meshpin.project.store import PROJECT_FILE, Report
from meshpin.project.watching import Watcher
from meshpin_app.model.outlook import Outlook, read_outlook, read_outlooks
from meshpin_app.model.preferences import Mode, Preferences

Models = dict[str, ModelRecord]
KINDS = {"annotations": "photo", "cameras": "camera", "proposals": "proposals"}  # by folder, as in the saver's keys


@dataclass(frozen=True)
class Contents:
    """What a project's files held at one moment."""

    project: Project
    mode: Mode
    watcher: Watcher  # of what has changed since
    models: Models
    photos: dict[str, PhotoRecord]
    shared_cameras: dict[str, Camera]
    outlooks: dict[str, Outlook]
    missing: int  # photos and meshes whose files have gone

    @classmethod
    def read(cls, folder: Path, report: Report) -> Self:
        """In the mode that the user last chose for this project."""
        project = Project(folder)
        mode, watched = Preferences().mode(project.folder), list(KINDS)
        if mode.second:
            project = SecondLabelling(folder, mode.second)
            watched.append(project.own_folder)
        watcher, photos, cameras = Watcher(project.folder, watched), {}, {}
        for photo in project.photos(report):
            try:
                if photo.shared_camera is not None and photo.shared_camera not in cameras:
                    cameras[photo.shared_camera] = project.camera(photo)
            except MeshpinError as error:
                report(error)
            else:
                photos[photo.id] = photo
        models = project.models()
        gone = missing(project, [*photos.values(), *models.values()])
        outlooks = {} if mode.blind else read_outlooks(project)
        return cls(project, mode, watcher, models, photos, cameras, outlooks, len(gone))


def key_of(file: str) -> str:
    """The saver's name for a file that a watcher names."""
    folder, _, name = file.rpartition("/")
    return "models" if file == PROJECT_FILE else f"{KINDS.get(folder, 'photo')}/{name.removesuffix('.json')}"


@dataclass
class Arrivals:
    """What some files hold now. None is a photo's record, or its proposals, that has gone."""

    models: Models | None = None
    photos: dict[str, PhotoRecord | None] = field(default_factory=dict)
    cameras: dict[str, Camera] = field(default_factory=dict)
    outlooks: dict[str, Outlook | None] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, project: Project, keys: Iterable[str]) -> Self:
        arrivals = cls()
        for key in keys:
            try:
                with naming(project.folder, "cannot be read"):
                    arrivals._read(project, *key.partition("/")[::2])
            except MeshpinError as error:
                arrivals.problems.append(str(error))
        return arrivals

    def _read(self, project: Project, kind: str, name: str) -> None:
        if kind == "models":
            self.models = project.models()
        elif kind == "camera":
            self.cameras[name] = project.shared_camera(name)
        elif kind == "proposals":
            self.outlooks[name] = read_outlook(project, name)
        else:
            photo = project.photo(name) if project.has_photo(name) else None
            if photo and photo.shared_camera is not None and photo.shared_camera not in self.cameras:
                self.cameras[photo.shared_camera] = project.camera(photo)
            self.photos[name] = photo
