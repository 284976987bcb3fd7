"""Reading a project for the window: its first photos, all of it, or the files that have changed."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from meshpin.errors import MeshpinError, naming
from meshpin.geometry import Camera
from meshpin.project import ModelRecord, PhotoRecord, Project
from meshpin.project.glancing import missing
from meshpin.project.second import SecondLabelling
from meshpin.project.store import PROJECT_FILE, Report, photo_order
from meshpin.project.watching import Watcher
from meshpin_app.model.first_photos import around_first_open
from meshpin_app.model.outlook import Outlook, read_outlook
from meshpin_app.model.preferences import Mode, Preferences

Models = dict[str, ModelRecord]
Pace = Callable[[Sequence[str]], Iterable[str]]
FEW = 200  # photos, which are read in a tenth of a second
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
    is_whole: bool = True  # or else these are only the first few photos

    @classmethod
    def read(cls, folder: Path, report: Report, earlier: Self | None = None) -> Self:
        """In the mode that the user last chose for this project. What is as `earlier` found it is not read."""
        begun = cls._without_photos(folder)
        if earlier and earlier.project.folder == begun.project.folder and earlier.mode == begun.mode:
            begun = replace(earlier, project=begun.project, models=begun.models)
        return begun.whole(report)

    @classmethod
    def begin(cls, folder: Path, report: Report) -> Self:
        """A small project whole. Of a large one, the photos round the one last shown, or else the first to review."""
        begun = cls._without_photos(folder)
        project = begun.project
        if len(ids := project.photo_ids()) <= FEW:
            return begun.whole(report)
        first = list(filter(set(ids).__contains__, Preferences().place(project.folder)))
        return begun._with_photos(first or around_first_open(project), lambda _: None)  # `whole` reports

    def whole(self, report: Report, pace: Pace = iter) -> Self:
        """With every photo. `pace` is given the ids of those to read, and hands them on as they are wanted."""
        project, models, ids = self.project, self.models, []
        watched = [*KINDS, *([project.own_folder] if isinstance(project, SecondLabelling) else [])]
        watcher = Watcher(project.folder, watched)
        try:
            ids = project.photo_ids()
            models = project.models()
        except MeshpinError as error:
            report(error)
        stale = {key_of(file).partition("/")[2] for file in watcher.differences(self.watcher)}
        kept = (self.photos.keys() - stale) & set(ids) if self.is_whole else set()
        read = self._with_photos(pace([each for each in ids if each not in kept]), report, kept)
        gone = [*missing(project, read.photos.values()), *missing(project, models.values())]
        return replace(read, watcher=watcher, models=models, missing=len(gone), is_whole=True)

    @classmethod
    def _without_photos(cls, folder: Path) -> Self:
        project = Project(folder)
        mode = Preferences().mode(project.folder)
        project = SecondLabelling(folder, mode.second) if mode.second else project
        return cls(project, mode, Watcher(project.folder, ()), project.models(), {}, {}, {}, 0, is_whole=False)

    def _with_photos(self, ids: Iterable[str], report: Report, kept: Collection[str] = ()) -> Self:
        """With the photos `ids` from the disk, and those `kept` as they are here."""
        project, photos, cameras = self.project, {}, {}
        outlooks = {each: self.outlooks[each] for each in kept if each in self.outlooks}

        def with_outlooks() -> Iterator[str]:
            for photo_id in ids:
                if not self.mode.blind and (found := read_outlook(project, photo_id)):
                    outlooks[photo_id] = found
                yield photo_id

        read = project.photos(report, with_outlooks())
        for photo in sorted([*read, *map(self.photos.__getitem__, kept)], key=photo_order) if kept else read:
            try:
                if photo.shared_camera is not None and photo.shared_camera not in cameras:
                    cameras[photo.shared_camera] = project.camera(photo)
            except MeshpinError as error:
                report(error)
            else:
                photos[photo.id] = photo
        return replace(self, photos=photos, shared_cameras=cameras, outlooks=outlooks)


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
