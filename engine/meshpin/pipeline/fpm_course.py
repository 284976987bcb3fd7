"""Which photos and poses FPM may learn each model from, and whether they are enough."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from meshpin.geometry import Box, Camera
from meshpin.pipeline.fpm_events import TooFew
from meshpin.pipeline.jobs import candidate_models, model_files
from meshpin.pipeline.sources import ModelFile
from meshpin.project import Instance, PhotoRecord, Project

FEWEST_PHOTOS = 5  # with an accepted pose of the model: one for each fold
FEWEST_COMPLETE = 2  # so that no fold holds them all
MOST_PHOTOS, MOST_WITHOUT = 50, 10  # with a pose of the model; and complete ones with none


@dataclass(frozen=True)
class Exercise:
    """One photo, for one model."""

    photo: Path
    sha256: str
    camera: Camera
    accepted: tuple[Instance, ...]
    unsure: tuple[Instance, ...]  # difficult, or not yet accepted: neither right nor wrong
    ignore: tuple[Box, ...]
    complete: bool


@dataclass(frozen=True)
class Course:
    model: ModelFile
    exercises: tuple[Exercise, ...]  # in the order that deals them into folds


def courses(project: Project, photos: Iterable[PhotoRecord]) -> list[Course | TooFew]:
    """One for each model. Nothing in the test split is used, nor any copy of a photo that is."""
    photos = list(photos)
    tested = {photo.sha256 for photo in photos if photo.split == "test"}
    usable = {photo.sha256: photo for photo in photos if photo.sha256 not in tested}
    models = model_files(project, project.models())
    ordered = [usable[sha] for sha in sorted(usable)]
    posed: dict[str, list[PhotoRecord]] = defaultdict(list)
    for photo in sorted(ordered, key=lambda photo: not photo.complete):
        for model_id in {each.model for each in photo.instances if _teaches(each)}:
            posed[model_id].append(photo)
    complete = [photo for photo in ordered if photo.complete]
    return [_course(project, model, posed[model.id], complete) for model in models]


def _teaches(instance: Instance) -> bool:
    return instance.is_accepted and "difficult" not in instance.flags


def _is_complete(photo: PhotoRecord, model: str) -> bool:
    own = any(each.model == model and each.state != "rejected" for each in photo.instances)
    return photo.complete and (own or bool(candidate_models(photo, [model])))


def _exercise(project: Project, photo: PhotoRecord, model: str) -> Exercise:
    own = [each for each in photo.instances if each.model == model and each.state != "rejected"]
    accepted = tuple(filter(_teaches, own))
    unsure = tuple(each for each in own if each not in accepted)
    complete = _is_complete(photo, model)
    ignore = tuple(Box.around(polygon) for polygon in photo.ignore if polygon)
    return Exercise(project.file(photo), photo.sha256, project.camera(photo), accepted, unsure, ignore, complete)


def _course(
    project: Project, model: ModelFile, posed: list[PhotoRecord], complete: list[PhotoRecord]
) -> Course | TooFew:
    ids = {photo.id for photo in posed}
    without = islice(
        (photo for photo in complete if photo.id not in ids and _is_complete(photo, model.id)), MOST_WITHOUT
    )
    chosen = dealt(_exercise(project, photo, model.id) for photo in (*posed[:MOST_PHOTOS], *without))
    return too_few(model.id, chosen) or Course(model, chosen)


def dealt(exercises: Iterable[Exercise]) -> tuple[Exercise, ...]:
    """So that complete photos lie in a row, as do those with poses, and each kind is spread over the folds."""
    return tuple(sorted(exercises, key=lambda each: (bool(each.accepted), not each.complete)))


def too_few(model: str, exercises: Iterable[Exercise]) -> TooFew | None:
    counts = [(bool(each.accepted), each.complete) for each in exercises]
    posed, complete = sum(pair[0] for pair in counts), sum(pair[1] for pair in counts)
    if posed < FEWEST_PHOTOS:
        return TooFew(
            model, f"it needs accepted poses in {FEWEST_PHOTOS} photos outside the test split, and has them in {posed}"
        )
    if complete < FEWEST_COMPLETE:
        return TooFew(
            model, f"it needs {FEWEST_COMPLETE} photos marked complete, to learn what is wrong, and has {complete}"
        )
    return None
