"""A project's folder: reading and writing its files."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

import msgspec

from meshpin.errors import MeshpinError, naming
from meshpin.files import write_atomically
from meshpin.formats.json_file import json_bytes, parse_json, read_json, write_json
from meshpin.geometry import Camera
from meshpin.project.merge import Models, merged, merged_models
from meshpin.project.records import (
    FORMAT_VERSION,
    Instance,
    ModelRecord,
    PhotoRecord,
    ProjectRecord,
    SecondLabels,
    StoredProposals,
    has_poses,
)
from meshpin.project.sharing import announce, make_folder, turn_at

PROJECT_FILE = "meshpin.json"
SECOND = "second"  # the folder of people's second labels

Report = Callable[[MeshpinError], None]  # told of each file that is passed over


def refuse(error: MeshpinError) -> None:
    """The `Report` that passes over nothing."""
    raise error


class _Version(msgspec.Struct):
    format_version: int


class Project:
    """A folder of JSON files. Every read goes to the disk, and every save is one atomic replace.

    Give a save the `base` that the record was edited from, and what others have saved since is kept too. It then
    returns a sentence for each thing that both changed. A damaged file of human work is never replaced.
    """

    def __init__(self, folder: Path | str) -> None:
        """Open the project in `folder`."""
        self.folder = Path(folder).resolve()
        if self.folder.name == PROJECT_FILE:
            self.folder = self.folder.parent
        if not (self.folder / PROJECT_FILE).is_file():
            raise MeshpinError(f"{folder}: not a Meshpin project (it has no {PROJECT_FILE})")
        self._check_version()

    @classmethod
    def create(cls, folder: Path | str) -> Self:
        folder = Path(folder)
        if (folder / PROJECT_FILE).exists():
            raise MeshpinError(f"{folder}: there is a project here already")
        with naming(folder, "cannot be written"):
            folder.mkdir(parents=True, exist_ok=True)
            with (folder / ".gitignore").open("a") as file:
                file.write("\n/cache/\n.*.tmp\n")
        with turn_at(folder, folder / PROJECT_FILE):
            if not (folder / PROJECT_FILE).exists():  # or another program has just made it, and may have filled it
                write_json(folder / PROJECT_FILE, ProjectRecord())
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
        self._check_version()
        return {model.id: model for model in read_json(self.folder / PROJECT_FILE, ProjectRecord, "is damaged").models}

    def save_models(self, models: Iterable[ModelRecord], base: Models | None = None) -> list[str]:
        ours, clashes = {model.id: model for model in models}, list[str]()
        with self._changing(self.folder / PROJECT_FILE) as path:
            theirs = self.models()
            ours = ours if base is None else merged_models(base, ours, theirs, clashes.append)
            write_record(path, ProjectRecord(models=tuple(ours.values())))
        return clashes

    def photo_ids(self) -> list[str]:
        """In no order. It reads no record."""
        return record_names(self.folder / "annotations")

    def photos(self, report: Report = refuse, ids: Iterable[str] | None = None) -> list[PhotoRecord]:
        """Every photo, or these, in the natural order of their paths. A damaged file is reported and left as it is."""
        photos = []
        for photo_id in self.photo_ids() if ids is None else ids:
            try:
                photos.append(self.photo(photo_id))
            except MeshpinError as error:
                report(error)
        return sorted(photos, key=photo_order)

    def photo(self, photo_id: str) -> PhotoRecord:
        path = self._path("annotations", photo_id)
        photo = read_json(path, PhotoRecord, "is damaged")
        if photo.id != photo_id:
            raise MeshpinError(f"{path}: is a stray copy of {photo.id}.json")
        _check_distinct(path, photo.instances)
        return photo

    def has_photo(self, photo_id: str) -> bool:
        return self._path("annotations", photo_id).exists()

    def save_photo(self, photo: PhotoRecord, base: PhotoRecord | None = None) -> list[str]:
        clashes: list[str] = []
        with self._changing(self._path("annotations", photo.id)) as path:
            theirs = self.photo(photo.id) if path.exists() else None
            if base and theirs:
                photo = merged(base, photo, theirs, clashes.append)
            self._write_photo(photo)
        return clashes

    def remove_photo(self, photo_id: str) -> list[str]:
        """Delete a photo's record and proposals, unless it has a pose, even a second one. The photo itself stays."""
        with self._changing(self._path("annotations", photo_id)) as path:
            if path.exists():
                photo, seconds = Project.photo(self, photo_id), self.folder.glob(f"{SECOND}/*/{photo_id}.json")
                if has_poses(photo.instances):
                    return [f"{photo.name}: has poses, so it stays in the project."]
                if any(has_poses(read_second_labels(file).instances) for file in seconds):
                    return [f"{photo.name}: has second labels, so it stays in the project."]
            for each in (path, self._path("proposals", photo_id)):
                with naming(each, "cannot be removed"):
                    each.unlink(missing_ok=True)
        return []

    def proposals(self, photo_id: str) -> StoredProposals:
        path = self._path("proposals", photo_id)
        return read_json(path, StoredProposals, "is damaged") if path.exists() else StoredProposals()

    def has_proposals(self, photo_id: str) -> bool:
        return self._path("proposals", photo_id).exists()

    def save_proposals(self, photo_id: str, proposals: StoredProposals) -> None:
        with self._changing(self._path("proposals", photo_id)) as path:
            write_json(path, proposals)

    def camera(self, photo: PhotoRecord) -> Camera:
        """The camera in force: the shared one, or else the photo's own."""
        return photo.camera if photo.shared_camera is None else self.shared_camera(photo.shared_camera)

    def shared_camera(self, name: str) -> Camera:
        return read_json(self._path("cameras", name), Camera)

    def save_shared_camera(self, name: str, camera: Camera, base: Camera | None = None) -> list[str]:
        with self._changing(self._path("cameras", name)) as path:
            theirs = self.shared_camera(name) if path.exists() else None
            write_json(path, camera)
        if base and theirs and theirs not in (base, camera):
            return [f"The camera {name} was also changed elsewhere, to a focal length of {theirs.fx:g}. Yours stands."]
        return []

    def has_shared_camera(self, name: str) -> bool:
        return self._path("cameras", name).exists()

    def _write_photo(self, photo: PhotoRecord) -> None:
        write_record(self._path("annotations", photo.id), photo)

    def _check_version(self) -> None:
        self._refuse_newer(read_json(self.folder / PROJECT_FILE, _Version, "is damaged"))

    def _refuse_newer(self, stored: _Version) -> None:
        if (version := stored.format_version) > FORMAT_VERSION:
            raise MeshpinError(f"{self.folder}: saved in format {version} by a newer Meshpin; upgrade to open it")

    @contextmanager
    def _changing(self, path: Path) -> Iterator[Path]:
        """Read and write `path` inside. Nothing goes into a project that has since moved, or become newer."""
        with naming(path, "cannot be written"):
            if not (self.folder / PROJECT_FILE).is_file():
                raise MeshpinError(f"{self.folder}: the project is no longer there")
            with suppress(ValueError):  # a conflict in the project file is no reason to leave a photo unsaved
                self._refuse_newer(parse_json((self.folder / PROJECT_FILE).read_bytes(), _Version))
            with turn_at(self.folder, path):
                make_folder(path.parent)
                yield path
                announce(self.folder, path)

    def _path(self, kind: str, name: str) -> Path:
        if not re.fullmatch(r"[\w-]+", name):
            raise MeshpinError(f"{name!r} cannot name a file in {self.folder / kind}: use letters, digits, - and _")
        return self.folder.joinpath(kind, f"{name}.json")


def record_names(folder: Path) -> list[str]:
    """Of the JSON files in a folder that are not hidden, without the suffix."""
    with naming(folder, "cannot be read"), suppress(FileNotFoundError, NotADirectoryError):
        return [name[:-5] for name in os.listdir(folder) if name.endswith(".json") and name[0] != "."]  # noqa: PTH208
    return []


def read_second_labels(path: Path) -> SecondLabels:
    labels = read_json(path, SecondLabels, "is damaged")
    _check_distinct(path, labels.instances)
    return labels


def write_record(path: Path, record: ProjectRecord | PhotoRecord | SecondLabels) -> None:
    """Only if it can be read back. A number that is not finite, for one, cannot."""
    if not isinstance(record, ProjectRecord):
        _check_distinct(path, record.instances, "cannot be written")
    content = json_bytes(record)
    parse_json(content, type(record))
    write_atomically(path, content)


def _check_distinct(path: Path, instances: tuple[Instance, ...], trouble: str = "is damaged") -> None:
    """Resolving a conflict by keeping both sides can leave two of one id, and an edit would drop either."""
    if len({instance.id for instance in instances}) < len(instances):
        raise MeshpinError(f"{path}: {trouble} (two instances have the same id)")


def photo_order(photo: PhotoRecord) -> tuple[list[str | int], str]:
    return natural_order(photo.path), photo.id


def natural_order(text: str) -> list[str | int]:
    """A sort key that puts `photo 9` before `photo 10`."""
    return [int(part) if index % 2 else part.casefold() for index, part in enumerate(re.split(r"(\d+)", text))]
