"""A project's folder: reading and writing its files."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Self

import msgspec

from meshpin.errors import MeshpinError, naming
from meshpin.formats.json_file import read_json, write_json
from meshpin.geometry import Camera
from meshpin.project.records import FORMAT_VERSION, ModelRecord, PhotoRecord, ProjectRecord, StoredProposals

PROJECT_FILE = "meshpin.json"

Report = Callable[[MeshpinError], None]  # told of each file that is passed over


def refuse(error: MeshpinError) -> None:
    """The `Report` that passes over nothing."""
    raise error


class _Version(msgspec.Struct):
    format_version: int


class Project:
    """A folder of JSON files. Every read goes to the disk, and every save is one atomic replace."""

    def __init__(self, folder: Path | str) -> None:
        """Open the project in `folder`."""
        self.folder = Path(folder).resolve()
        if self.folder.name == PROJECT_FILE:
            self.folder = self.folder.parent
        if not (self.folder / PROJECT_FILE).is_file():
            raise MeshpinError(f"{folder}: not a Meshpin project (it has no {PROJECT_FILE})")
        version = read_json(self.folder / PROJECT_FILE, _Version, "is damaged").format_version
        if version > FORMAT_VERSION:
            raise MeshpinError(f"{folder}: saved in format {version} by a newer Meshpin; upgrade to open it")

    @classmethod
    def create(cls, folder: Path | str) -> Self:
        folder = Path(folder)
        if (folder / PROJECT_FILE).exists():
            raise MeshpinError(f"{folder}: there is a project here already")
        write_json(folder / PROJECT_FILE, ProjectRecord())
        with naming(folder, "cannot be written"), (folder / ".gitignore").open("a") as file:
            file.write("\n/cache/\n")
        return cls(folder)

    @classmethod
    def open_or_create(cls, folder: Path | str) -> Self:
        return cls(folder) if (Path(folder) / PROJECT_FILE).exists() else cls.create(folder)

    @property
    def cache(self) -> Path:
        return self.folder / "cache"

    def file(self, record: PhotoRecord | ModelRecord) -> Path:
        """Where a record's photo or mesh lies."""
        return Path(os.path.normpath(self.folder / record.path))

    def relative(self, path: Path) -> str:
        """How a record refers to a file. A link keeps its own name."""
        path = path.parent.resolve() / path.name
        return (Path(os.path.relpath(path, self.folder)) if path.anchor == self.folder.anchor else path).as_posix()

    def models(self) -> dict[str, ModelRecord]:
        return {model.id: model for model in read_json(self.folder / PROJECT_FILE, ProjectRecord, "is damaged").models}

    def save_models(self, models: Iterable[ModelRecord]) -> None:
        write_json(self.folder / PROJECT_FILE, ProjectRecord(models=tuple(models)))

    def photos(self, report: Report = refuse) -> list[PhotoRecord]:
        """Every photo, in the natural order of their paths. A damaged file is reported and left as it is."""
        photos = []
        for path in (self.folder / "annotations").glob("[!.]*.json"):
            try:
                photos.append(self.photo(path.stem))
            except MeshpinError as error:
                report(error)
        return sorted(photos, key=lambda photo: (natural_order(photo.path), photo.id))

    def photo(self, photo_id: str) -> PhotoRecord:
        path = self._path("annotations", photo_id)
        photo = read_json(path, PhotoRecord, "is damaged")
        if photo.id != photo_id:
            raise MeshpinError(f"{path}: is a stray copy of {photo.id}.json")
        return photo

    def save_photo(self, photo: PhotoRecord) -> None:
        write_json(self._path("annotations", photo.id), photo)

    def remove_photo(self, photo_id: str) -> None:
        """Delete a photo's annotations and proposals. The photo itself stays."""
        for path in (self._path("annotations", photo_id), self._path("proposals", photo_id)):
            with naming(path, "cannot be removed"):
                path.unlink(missing_ok=True)

    def proposals(self, photo_id: str) -> StoredProposals:
        path = self._path("proposals", photo_id)
        return read_json(path, StoredProposals, "is damaged") if path.exists() else StoredProposals()

    def has_proposals(self, photo_id: str) -> bool:
        return self._path("proposals", photo_id).exists()

    def save_proposals(self, photo_id: str, proposals: StoredProposals) -> None:
        write_json(self._path("proposals", photo_id), proposals)

    def camera(self, photo: PhotoRecord) -> Camera:
        """The camera in force: the shared one, or else the photo's own."""
        return photo.camera if photo.shared_camera is None else self.shared_camera(photo.shared_camera)

    def shared_camera(self, name: str) -> Camera:
        return read_json(self._path("cameras", name), Camera)

    def save_shared_camera(self, name: str, camera: Camera) -> None:
        write_json(self._path("cameras", name), camera)

    def has_shared_camera(self, name: str) -> bool:
        return self._path("cameras", name).exists()

    def _path(self, kind: str, name: str) -> Path:
        if not re.fullmatch(r"[\w-]+", name):
            raise MeshpinError(f"{name!r} cannot name a file in {self.folder / kind}: use letters, digits, - and _")
        return self.folder / kind / f"{name}.json"


def natural_order(text: str) -> list[str | int]:
    """A sort key that puts `photo 9` before `photo 10`."""
    return [int(part) if index % 2 else part.casefold() for index, part in enumerate(re.split(r"(\d+)", text))]
