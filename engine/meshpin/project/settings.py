"""Changing the settings of models and photos, chosen by name."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from meshpin.errors import MeshpinError
from meshpin.project.adding import ModelSettings
from meshpin.project.records import ModelRecord, PhotoRecord, Split
from meshpin.project.store import Project, Report, refuse

R = TypeVar("R", ModelRecord, PhotoRecord)


@dataclass(frozen=True)
class PhotoSettings:
    """Settings to give a photo. None leaves one as it is."""

    focal: float | None = None  # in pixels; it counts as calibrated
    shared_camera: str | None = None
    split: Split | None = None
    scene: str | None = None
    candidates: tuple[str, ...] | None = None  # names of models
    complete: bool | None = None


def set_models(project: Project, names: Sequence[str], settings: ModelSettings) -> int:
    """Change the named models, or all of them if none is named. Returns how many."""
    models = project.models()
    chosen = _named(project, list(models.values()), names, "model")
    project.save_models((models | {model.id: settings.applied(model) for model in chosen}).values())
    return len(chosen)


def set_photos(project: Project, names: Sequence[str], settings: PhotoSettings, report: Report = refuse) -> int:
    """Change the named photos, or all of them if none is named. Returns how many.

    A shared camera that is new starts as the first photo's. With one, `focal` changes it for all who share it.
    """
    chosen = _named(project, project.photos(report), names, "photo")
    if settings.focal is not None and not 0 < settings.focal < float("inf"):
        raise MeshpinError(f"a focal length is a positive number of pixels, not {settings.focal:g}")
    changes = {name: getattr(settings, name) for name in ("shared_camera", "split", "scene", "complete")}
    if settings.candidates is not None:
        models = _named(project, list(project.models().values()), settings.candidates, "model")
        changes["candidate_models"] = tuple(model.id for model in models)
    if settings.shared_camera is not None and chosen:
        _share(project, settings.shared_camera, chosen, settings.focal)
    for photo in chosen:
        if settings.focal is not None and settings.shared_camera is None:
            own = project.camera(photo).with_focal(settings.focal, "calibrated")
            photo = replace(photo, camera=own, shared_camera=None)
        project.save_photo(replace(photo, **{name: value for name, value in changes.items() if value is not None}))
    return len(chosen)


def _share(project: Project, name: str, photos: list[PhotoRecord], focal: float | None) -> None:
    camera = project.shared_camera(name) if project.has_shared_camera(name) else project.camera(photos[0])
    for photo in photos:
        if photo.camera.size != camera.size:
            raise MeshpinError(f"{project.file(photo)}: is not {camera.width} x {camera.height}, as camera {name} is")
    project.save_shared_camera(name, camera if focal is None else camera.with_focal(focal, "calibrated"))


def _named(project: Project, records: list[R], names: Sequence[str], kind: str) -> list[R]:
    """The records with one of these ids, names, file names or paths, or whose name matches one as a pattern."""
    chosen: dict[str, R] = {} if names else {record.id: record for record in records}
    for name in names:
        path = project.relative(Path(name))
        exact = [r for r in records if name in (r.id, r.name, Path(r.path).name) or r.path == path]
        matching = exact or [record for record in records if fnmatchcase(record.name, name)]
        if not matching:
            raise MeshpinError(f"{project.folder}: has no {kind} {name}")
        chosen |= {record.id: record for record in matching}
    return list(chosen.values())
