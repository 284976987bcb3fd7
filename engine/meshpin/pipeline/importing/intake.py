"""What every import does: adding models and photos without harming the work that is there, and keeping count."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from meshpin.errors import MeshpinError
from meshpin.formats.framing import Framing
from meshpin.geometry import Camera, Mesh, Pose
from meshpin.geometry.refit import refit
from meshpin.pipeline.exchange import Imported
from meshpin.pipeline.side_file import ModelOrigin, PhotoOrigin, SideFile
from meshpin.pipeline.sources import load_mesh
from meshpin.project import Instance, ModelRecord, PhotoRecord, Project, Provenance
from meshpin.project.adding import ModelSettings, model_record, photo_record
from meshpin.project.records import new_id
from meshpin.project.review import REVIEW_SHIFT
from meshpin.project.settings import set_models
from meshpin.project.store import Report
from meshpin.words import counted

NEGLIGIBLE = 0.01  # pixels


class Intake:
    """One import into the project in `folder`, which it creates if needed."""

    def __init__(self, format: str, folder: Path, settings: ModelSettings | None, report: Report) -> None:
        self.project = Project.open_or_create(folder)
        self.models = self.project.models()
        self.photos = {photo.path: photo for photo in self.project.photos(report)}
        self.notes: list[str] = []
        self._provenance = Provenance.now("import", format)
        self._settings, self._report = settings or ModelSettings(), report
        self._tried: dict[Path, ModelRecord | None] = {}
        self._photo_origins: dict[Path, PhotoOrigin] = {}
        self._model_origins: dict[Path, ModelOrigin] = {}
        self._shifts: list[float] = []
        self._saved: set[str] = set()
        self._poses = self._new_models = self._left_alone = 0

    def restore_from(self, side: SideFile, root: Path) -> None:
        """Have the files under `root` get back what their format had no field for."""
        self._photo_origins = {root / origin.file: origin for origin in side.photos}
        self._model_origins = {root / origin.file: origin for origin in side.models}

    @contextmanager
    def passing_over(self) -> Iterator[None]:
        """Report what goes wrong inside, and go on."""
        try:
            yield
        except MeshpinError as error:
            self._report(error)

    def model(self, path: Path, **published: Any) -> ModelRecord | None:
        """The project's model of this file, added with the `published` fields if it is new. None if unreadable."""
        if path not in self._tried:
            self._tried[path] = model = None
            with self.passing_over():
                model = self._settings.applied(self._known_or_new(path, published))
            if model and model != self.models.get(model.id):
                self._new_models += model.id not in self.models
                before, self.models = self.models, self.models | {model.id: model}
                self.notes += self.project.save_models(self.models.values(), before)
            self._tried[path] = model
        return self._tried[path]

    def set_all_models(self) -> None:
        """For imports that bring no models to give the settings to."""
        if self._settings != ModelSettings():
            set_models(self.project, [], self._settings)

    def mesh(self, model_id: str) -> Mesh:
        return load_mesh(self.project.file(self.models[model_id]))

    def photo(self, path: Path) -> PhotoRecord:
        """The project's record of this file, or a new one that is not saved yet."""
        return self.photos.get(self.project.relative(path)) or photo_record(self.project, path)

    def framing(self, photo: PhotoRecord) -> Framing:
        return Framing(self.project.file(photo), photo.camera.size)

    def instance(self, model: ModelRecord, camera_from_model: Pose, camera: Camera, **fields: Any) -> Instance:
        return Instance(new_id(), model.id, camera_from_model, camera, self._provenance, "accepted", **fields)

    def scene_name(self, wanted: str, paths: Iterable[Path]) -> str:
        """A name that no photos but these have, so that viewpoints in different frames never share a scene."""
        own = set(map(self.project.relative, paths))
        taken = {photo.scene for photo in self.photos.values() if photo.path not in own}
        return next(name for n in count(1) if (name := f"{wanted}-{n}" if n > 1 else wanted) not in taken)

    def bring(
        self, path: Path, photo: PhotoRecord, camera: Camera | None, instances: Sequence[Instance], **published: Any
    ) -> None:
        """Save a photo with what a data set says of it. It only fills in: whatever a person has settled stays."""
        if photo.instances or photo.complete or photo.skipped:
            self._left_alone += 1
            return
        if origin := self._photo_origins.get(path):
            camera, instances, published = _restored(origin, camera, instances, published)
        if camera and not (photo.camera.is_known or photo.shared_camera):
            photo = replace(photo, camera=camera)
        if photo.scene and photo.scene != published.get("scene"):
            published = published | {"viewpoint": None}  # it is in the frame of another scene
        photo = replace(photo, **{name: value for name, value in published.items() if not getattr(photo, name)})
        in_force = self.project.camera(photo)
        for instance in instances:
            if not instance.camera.same_intrinsics(in_force):
                mesh = self.mesh(instance.model)
                self._shifts.append(refit(instance.camera_from_model, instance.camera, in_force, mesh)[1])
        self.save(replace(photo, instances=tuple(instances)), len(instances))

    def save(self, photo: PhotoRecord, new_poses: int = 0) -> None:
        if photo != self.photos.get(photo.path):
            self.notes += self.project.save_photo(photo, self.photos.get(photo.path))
            self.photos[photo.path] = photo
            self._saved.add(photo.id)
            self._poses += new_poses

    def note(self, what: str, how_many: int) -> None:
        if how_many:
            self.notes.append(f"{what}: {how_many}.")

    def finish(self) -> Imported:
        self.note("Photos left as they were, because they already hold work", self._left_alone)
        if shifts := [shift for shift in self._shifts if shift > NEGLIGIBLE]:
            self.notes.append(
                f"Poses fitted to their photo's camera from one of their own: {len(shifts)}. "
                f"No outline moved more than {max(shifts):.2f} px."
            )
            far = sum(shift > REVIEW_SHIFT for shift in shifts)
            self.note(f"Of those, moved more than {REVIEW_SHIFT:g} px and returned for review", far)
        parts = counted(len(self._saved), "photo"), counted(self._new_models, "model"), counted(self._poses, "pose")
        return Imported(f"{', '.join(parts)} imported", len(self._saved), self._poses, tuple(self.notes))

    def _known_or_new(self, path: Path, published: dict[str, Any]) -> ModelRecord:
        number, relative = published.get("object_id"), self.project.relative(path)
        known = next((model for model in self.models.values() if model.path == relative), None)
        if known is None:
            new = model_record(self.project, path, self.models)
            same = (m for m in self.models.values() if m.sha256 == new.sha256 and m.object_id in (None, number))
            if origin := self._model_origins.get(path):
                published = published | _restored_model(origin)
            name = published.get("name")
            known = next((m for m in same if number is not None or name in (None, m.name)), None)
            if known is None:
                return replace(new, **{field: value for field, value in published.items() if value != ""})
        missing = (field for field in ("object_id", "category", "keypoints") if not getattr(known, field))
        return replace(known, **{field: published[field] for field in missing if field in published})


def _restored_model(origin: ModelOrigin) -> dict[str, Any]:
    size = {"unit": "mm"} if origin.millimetres == 1 else {"scale": origin.millimetres}
    return {"name": origin.name, "category": origin.category, "up": origin.up, "keypoints": origin.keypoints} | size


def _restored(
    origin: PhotoOrigin, camera: Camera | None, instances: Sequence[Instance], published: dict[str, Any]
) -> tuple[Camera | None, Sequence[Instance], dict[str, Any]]:
    if len(origin.flags) == len(instances):
        flagged = zip(instances, origin.flags, strict=True)
        instances = [replace(instance, flags=tuple(sorted({*instance.flags, *flags}))) for instance, flags in flagged]
    if all(instance.provenance.how == "import" for instance in instances):  # and not solved afresh
        camera = camera and dataclasses.replace(camera, source=origin.focal_source)
        instances = [replace(i, camera=dataclasses.replace(i.camera, source=origin.focal_source)) for i in instances]
    known = {"split": origin.split, "scene": origin.scene, "ignore": origin.ignore}
    published = known | {name: value for name, value in published.items() if value}
    return camera, instances, published | {"complete": origin.complete and published.get("complete", False)}
