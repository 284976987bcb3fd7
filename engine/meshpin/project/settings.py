"""Changing the settings of models and photos, chosen by name."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal, TypeVar, cast, get_args

import numpy as np
from msgspec.structs import replace

from meshpin.errors import MeshpinError
from meshpin.formats.calibration import fitted_to, read_calibration
from meshpin.formats.mesh import read_mesh
from meshpin.geometry import Camera
from meshpin.geometry.symmetry import Symmetries, as_point
from meshpin.project.adding import ModelSettings
from meshpin.project.changes import has_changed, reread_model, reread_photo
from meshpin.project.glancing import Glance, glances
from meshpin.project.models import Dimension, millimetres_in, scale_from, why_needed, with_scale, without_model
from meshpin.project.records import Keypoint, ModelRecord, PhotoRecord, Split
from meshpin.project.second import models_labelled_again
from meshpin.project.store import Project, Report, refuse
from meshpin.words import some

R = TypeVar("R", ModelRecord, Glance)

MOST_FOLDS = 72


@dataclass(frozen=True)
class ModelDetails:
    """The settings that belong to one shape, in the words of `meshpin set`. None leaves one as it is."""

    name: str | None = None
    size: str | None = None  # such as height=90cm
    symmetry: str | None = None  # suggested, none, unconfirmed, or such as z=4 and z=any
    keypoints: tuple[str, ...] | None = None  # such as seat=0,0,45


@dataclass(frozen=True)
class PhotoSettings:
    """Settings to give a photo. None leaves one as it is."""

    focal: float | None = None  # in pixels; it counts as calibrated
    shared_camera: str | None = None  # an empty name ends the sharing
    split: Split | Literal["none"] | None = None
    scene: str | None = None  # an empty name takes it out of its scene, and drops its viewpoint
    candidates: tuple[str, ...] | None = None  # names of models; none stands for all
    complete: bool | None = None
    skipped: bool | None = None
    calibration: Path | None = None


def set_models(
    project: Project, names: Sequence[str], settings: ModelSettings, details: ModelDetails | None = None
) -> list[ModelRecord]:
    """Change the named models, or all of them if none is named, and return those. After an error none has changed."""
    models, details = project.models(), details or ModelDetails()
    chosen = _named(project, list(models.values()), names, "model")
    if len(chosen) > 1 and (details.name is not None or (not names and (details.size or details.keypoints))):
        raise MeshpinError(f"{project.folder}: has several models; say which one with --model")
    if details.size and settings.unit:
        raise MeshpinError("give --unit or --size, not both")
    chosen = [_detailed(project, settings.applied(model), details) for model in chosen]
    project.save_models((models | {model.id: model for model in chosen}).values(), models)
    return chosen


def remove_models(project: Project, names: Sequence[str]) -> int:
    """Take models that no pose uses out of the project. Their files stay. Returns how many."""
    models, photos = project.models(), project.photos()  # a damaged file might hold a pose, so it is an error
    chosen = _named(project, list(models.values()), names, "model")
    kept = {photo.id: photo for photo in photos}
    labelled = models_labelled_again(project)
    for model in chosen:
        if reason := why_needed(model.id, kept.values()) or ("has second labels" if model.id in labelled else ""):
            raise MeshpinError(f"{project.folder}: {model.name} cannot be removed, since it {reason}")
        kept |= {photo.id: photo for photo in without_model(model.id, kept.values())}
    for photo in photos:
        if kept[photo.id] is not photo:
            project.save_photo(kept[photo.id], photo)
    project.save_models((model for model in models.values() if model not in chosen), models)
    return len(chosen)


def set_photos(project: Project, names: Sequence[str], settings: PhotoSettings, report: Report = refuse) -> int:
    """Change the named photos, or all of them if none is named. Returns how many.

    A shared camera that is new starts as the first photo's. With one, `focal` and `calibration` change it for all
    who share it.
    """
    chosen = as_read = _named_photos(project, names, report)
    if settings.focal is not None and not 0 < settings.focal < math.inf:
        raise MeshpinError(f"a focal length is a positive number of pixels, not {settings.focal:g}")
    if settings.focal is not None and settings.calibration is not None:
        raise MeshpinError("give --focal or --calibration, not both")
    changes = {name: value for name in ("scene", "complete", "skipped") if (value := vars(settings)[name]) is not None}
    if settings.split is not None:
        changes["split"] = None if settings.split == "none" else settings.split
    if settings.complete and settings.skipped:
        raise MeshpinError("a photo is complete or skipped, not both")
    if settings.complete or settings.skipped:
        changes |= {"complete": bool(settings.complete), "skipped": bool(settings.skipped)}
    if settings.candidates is not None:
        models = _named(project, list(project.models().values()), settings.candidates, "model")
        changes["candidate_models"] = tuple(model.id for model in models) if settings.candidates else ()
    if settings.scene:
        _check_one_frame(project, chosen, settings.scene, report)
    elif settings.scene is not None:
        changes["viewpoint"] = None
    if settings.shared_camera and chosen:
        _share(project, settings.shared_camera, chosen, settings)
        changes["shared_camera"] = settings.shared_camera
    elif (settings.shared_camera, settings.focal, settings.calibration) != (None, None, None):
        own = (_camera(project, photo, project.camera(photo), settings) for photo in chosen)
        chosen = [replace(photo, camera=camera, shared_camera=None) for photo, camera in zip(chosen, own, strict=True)]
    for photo, base in zip(chosen, as_read, strict=True):
        project.save_photo(replace(photo, **changes), base)
    return len(chosen)


def reread(
    project: Project, models: Sequence[str], photos: Sequence[str], report: Report = refuse, *, review: bool = True
) -> int:
    """Take the named files that have changed as they now are, or all such if none is named. Returns how many."""
    count, everything = 0, not (models or photos)
    for model in _named(project, list(project.models().values()), models, "model") if models or everything else ():
        if has_changed(project, model):
            reread_model(project, model, report, review=review)
            count += 1
    for photo in _named_photos(project, photos, report) if photos or everything else ():
        try:
            if has_changed(project, photo):
                reread_photo(project, photo, review=review)
                count += 1
        except MeshpinError as error:
            report(error)
    return count


def _detailed(project: Project, model: ModelRecord, details: ModelDetails) -> ModelRecord:
    if details.name is not None:
        if not details.name.strip():
            raise MeshpinError("a model's name cannot be empty")
        model = replace(model, name=details.name.strip())
    if details.size is not None:
        dimension, _, length = (part.strip() for part in details.size.lower().partition("="))
        if dimension not in get_args(Dimension):
            raise MeshpinError(f"a size is height, x, y, z or diameter, then = and a length, not {details.size!r}")
        millimetres, mesh = millimetres_in(length), read_mesh(project.file(model))
        model = with_scale(model, scale_from(mesh, model.up, cast(Dimension, dimension), millimetres))
    if details.symmetry is not None:
        word = details.symmetry.lower().replace(" ", "")
        symmetries = _symmetries(project.file(model), word)
        model = replace(model, symmetries=symmetries, symmetries_confirmed=word != "unconfirmed")
    if details.keypoints is not None:
        model = replace(model, keypoints=tuple(map(_keypoint, details.keypoints)))
        if len({keypoint.name for keypoint in model.keypoints}) < len(model.keypoints):
            raise MeshpinError("two keypoints have the same name")
    return model


def _symmetries(mesh_file: Path, word: str) -> Symmetries:
    from meshpin.geometry.find_symmetry import suggest_symmetries, symmetry_about  # SciPy is half of a command's time

    if word in ("none", "unconfirmed"):
        return Symmetries()
    if word == "suggested":
        return suggest_symmetries(read_mesh(mesh_file))
    found = re.fullmatch(r"([xyz])=(?:any|(\d\d?))", word)
    if not found or not 2 <= int(found[2] or 2) <= MOST_FOLDS:
        raise MeshpinError(f"a symmetry is suggested, none, unconfirmed, or such as z=4 or z=any, not {word!r}")
    return symmetry_about(read_mesh(mesh_file), np.eye(3)["xyz".index(found[1])], int(found[2]) if found[2] else None)


def _keypoint(text: str) -> Keypoint:
    name, _, point = text.rpartition("=")
    try:
        keypoint = Keypoint(name.strip(), as_point(point.split(",")))
        if keypoint.name and math.isfinite(sum(keypoint.point)):
            return keypoint
    except ValueError:
        pass
    raise MeshpinError(f"a keypoint is NAME=X,Y,Z in the mesh file's coordinates, not {text!r}")


def _check_one_frame(project: Project, photos: list[PhotoRecord], scene: str, report: Report) -> None:
    """A viewpoint is in its scene's frame, so those of two scenes would carry poses to the wrong places."""
    if frames := {photo.scene for photo in photos if photo.viewpoint}:
        frames |= {photo.scene for photo in project.photos(report) if photo.viewpoint and photo.scene == scene}
    if len(frames) > 1:
        raise MeshpinError(
            f"{project.folder}: the viewpoints of {some(sorted(frames))} are in different frames, so they cannot share "
            'a scene; --scene "" takes photos out of theirs, and drops their viewpoints'
        )


def _share(project: Project, name: str, photos: list[PhotoRecord], settings: PhotoSettings) -> None:
    camera = project.shared_camera(name) if project.has_shared_camera(name) else project.camera(photos[0])
    for photo in photos:
        if photo.camera.size != camera.size:
            raise MeshpinError(f"{project.file(photo)}: is not {camera.width} x {camera.height}, as camera {name} is")
    project.save_shared_camera(name, _camera(project, photos[0], camera, settings))


def _camera(project: Project, photo: PhotoRecord, camera: Camera, settings: PhotoSettings) -> Camera:
    if settings.calibration is None:
        return camera if settings.focal is None else camera.with_focal(settings.focal, "calibrated")
    calibrated = read_calibration(settings.calibration, camera.size)
    if (fitted := fitted_to(calibrated, camera.size)) is None:
        raise MeshpinError(
            f"{settings.calibration}: is for {calibrated.width} x {calibrated.height}, but {project.file(photo)} is "
            f"{camera.width} x {camera.height}; name the photos that it is for with --photo"
        )
    return fitted


def _named_photos(project: Project, names: Sequence[str], report: Report) -> list[PhotoRecord]:
    if not names:
        return project.photos(report)
    ids = [glance.id for glance in _named(project, glances(project, report), names, "photo")]
    return [photo for each in ids for photo in project.photos(report, [each])]


def _named(project: Project, records: list[R], names: Sequence[str], kind: str) -> list[R]:
    """The records with one of these ids, names, file names or paths, or whose name or path matches one as a pattern."""
    chosen: dict[str, R] = {} if names else {record.id: record for record in records}
    by_name, by_path = defaultdict(list), defaultdict(list)
    for record in records:
        by_path[record.path].append(record)
        for name in {record.id, record.name, record.path.rpartition("/")[2]}:
            by_name[name].append(record)
    for name in names:
        path = project.relative(Path(name))
        exact = by_name[name] + by_path[path]
        matching = exact or [r for r in records if fnmatchcase(r.name, name) or r.path.startswith(f"{path}/")]
        matching = matching or [r for r in records if "/" in name and fnmatchcase(r.path, path)]
        if not matching:
            raise MeshpinError(f"{project.folder}: has no {kind} {name}")
        chosen |= {record.id: record for record in matching}
    return list(chosen.values())
