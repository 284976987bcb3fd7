"""What every export of accepted poses does: choosing the photos, working through them, and saying what it did."""

import os
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import TypeVar

from meshpin.errors import MeshpinError
from meshpin.formats.json_file import json_bytes
from meshpin.geometry import Camera, Mesh
from meshpin.pipeline.annotated import settled, unchanged_mesh
from meshpin.pipeline.events import Progress
from meshpin.pipeline.exchange import Exported
from meshpin.pipeline.exporting.destination import Destination, Names, write_file
from meshpin.pipeline.side_file import SIDE_FILE, ModelOrigin, PhotoOrigin, SideFile
from meshpin.project import Instance, ModelRecord, PhotoRecord, Project
from meshpin.project.changes import check_unchanged
from meshpin.project.store import Report
from meshpin.version import VERSION
from meshpin.words import counted, some

T = TypeVar("T")

MOST_THREADS = 8
PIXELS_AT_ONCE = 100_000_000


@dataclass(frozen=True, eq=False)
class Labelled:
    """A photo on its way out, with its accepted poses under its camera."""

    record: PhotoRecord
    path: Path
    camera: Camera
    instances: Sequence[Instance]
    complete: bool
    name: str  # for its files, without a suffix; no other photo of the export has it

    @property
    def split(self) -> str:
        return self.record.split or "test"


class Outgoing:
    """One export. `photos` are those that it should write, and once `each` has run, those that it did."""

    def __init__(self, project: Project, dest: Path, report: Report, *, is_folder: bool = True) -> None:
        self.project, self.destination = project, Destination(dest, report)
        self.models, self.records = project.models(), project.photos(self.destination.report)
        self.destination.check(project, [*self.models.values(), *self.records], is_folder=is_folder)
        self.photos: list[Labelled] = []
        self.notes: list[str] = []
        self._meshes: dict[str, Mesh] = {}

    def choose(self, incomplete: bool, skipped: bool) -> Generator[Progress, None, None]:
        """Complete photos that are not skipped, so that no unlabelled object passes as background; or more."""
        names, stems = Names(), Counter(PurePosixPath(photo.path).stem.casefold() for photo in self.records)
        unfinished = set_aside = unaccepted = 0
        for index, photo in enumerate(self.records):
            if index % 50 == 0:
                yield Progress("Reading poses", 0)
            if photo.skipped and not skipped:
                set_aside += 1
                continue
            wanted_anyway = incomplete or photo.skipped
            try:
                its = settled(self.project, photo, self.models) if photo.complete or wanted_anyway else None
            except MeshpinError as error:
                self.destination.report(error)
                continue
            if its and (its.complete or wanted_anyway):
                path = self.project.file(photo)
                name = names.take(f"{path.parent.name}_{path.stem}" if stems[path.stem.casefold()] > 1 else path.stem)
                self.photos.append(Labelled(photo, path, its.camera, its.accepted, its.complete, name))
                unaccepted += its.waiting
            else:
                unfinished += 1
        self.note("Photos left out because they are not complete", unfinished)
        self.note("Photos left out because they are skipped", set_aside)
        self.note("Poses left out because they are not accepted", unaccepted)
        if unfinished and not self.photos:
            raise self.nothing("no photo is marked complete; mark some, or include incomplete photos (--incomplete)")
        if set_aside and not self.photos:
            raise self.nothing("every photo is skipped; include them (--skipped)")

    def keep_those_with_poses(self) -> None:
        """For formats that list instances, and not photos."""
        self.note("Photos left out because they have no poses", sum(not photo.instances for photo in self.photos))
        self.photos = [photo for photo in self.photos if photo.instances]

    def each(self, write: Callable[[Labelled], T]) -> Generator[Progress, None, list[T]]:
        """Run `write` for every photo, several at a time, passing over those that cannot be read."""

        def checked(photo: Labelled) -> T:
            check_unchanged(self.project, photo.record)
            try:
                return write(photo)
            except ValueError as error:  # a pose or a camera of absurd size; a full disk must still stop the export
                raise MeshpinError(f"{photo.path}: cannot be exported ({error})") from error

        largest = max((photo.camera.width * photo.camera.height for photo in self.photos), default=1)
        threads = max(1, min(MOST_THREADS, os.cpu_count() or 1, PIXELS_AT_ONCE // largest))
        done, results = [], []
        with ThreadPoolExecutor(threads) as pool:
            jobs = ((photo, pool.submit(checked, photo)) for photo in self.photos)
            running = deque(islice(jobs, threads))
            for index in range(len(self.photos)):
                yield Progress("Exporting photos", index / len(self.photos))
                running.extend(islice(jobs, 1))
                photo, job = running.popleft()
                try:
                    results.append(job.result())
                    done.append(photo)
                except MeshpinError as error:
                    self.destination.report(error)
        if not done:
            raise self.nothing("its photos cannot be read" if self.photos else "it has no accepted poses")
        self.photos = done
        return results

    def mesh(self, model_id: str) -> Mesh:
        if model_id not in self._meshes:
            self._meshes[model_id] = unchanged_mesh(self.project, self.models[model_id])
        return self._meshes[model_id]

    def used_models(self) -> list[ModelRecord]:
        used = {instance.model for photo in self.photos for instance in photo.instances}
        return [model for model in self.models.values() if model.id in used]

    def note(self, what: str, how_many: int) -> None:
        if how_many:
            self.notes.append(f"{what}: {how_many}.")

    def note_depths(self) -> None:
        unmeasured = sum(photo.camera.source != "calibrated" and bool(photo.instances) for photo in self.photos)
        self.note("Photos whose focal length is not calibrated, so that depths are estimates", unmeasured)

    def note_units(self, models: Iterable[ModelRecord]) -> None:
        if names := [model.name for model in models if not model.millimetres]:
            self.notes.append(f"Models of unknown unit, written in their own and not in millimetres: {some(names)}.")

    def note_hiding(self) -> None:
        sets = [{instance.model for instance in photo.instances} for photo in self.photos]
        unsure = sum(len(ids) > 1 and not all(self.models[each].millimetres for each in ids) for ids in sets)
        self.note("Photos where a model's unit is unknown, so that which model hides which may be wrong", unsure)

    def note_ignored(self) -> None:
        regions = sum(bool(photo.record.ignore) for photo in self.photos)
        self.note(f"Photos with regions to ignore, which only {SIDE_FILE} holds", regions)

    def write_side_file(
        self, root: Path, format: str, photos: Iterable[PhotoOrigin], models: Iterable[ModelOrigin] = ()
    ) -> None:
        write_file(root / SIDE_FILE, json_bytes(SideFile(VERSION, format, tuple(self.notes), (*models,), (*photos,))))

    def nothing(self, why: str) -> MeshpinError:
        return MeshpinError(f"{self.project.folder}: nothing to export: {why}")

    def finish(self, photos: int | None = None, poses: int | None = None) -> Exported:
        photos = len(self.photos) if photos is None else photos
        poses = sum(len(photo.instances) for photo in self.photos) if poses is None else poses
        path, notes = self.destination.path, (*self.notes, *self.destination.notes)
        return Exported(f"{path}: {counted(poses, 'pose')} in {counted(photos, 'photo')}", photos, poses, notes, path)
