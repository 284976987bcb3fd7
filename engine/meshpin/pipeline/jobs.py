"""Work on a project, snapshotted as plain data so that another process can run it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from meshpin.errors import MeshpinError
from meshpin.geometry import Pin, Proposal
from meshpin.pipeline.events import DetectOptions, Event, RefineOptions, Search
from meshpin.pipeline.sources import ModelFile, PhotoFile
from meshpin.pipeline.teaching import Teaching
from meshpin.project import Instance, PhotoRecord, Project
from meshpin.project.review import focal_is_held

if TYPE_CHECKING:
    from meshpin.pipeline.engine import Engine

UNTAUGHT = Teaching()


@dataclass(frozen=True)
class DetectJob:
    photo: PhotoFile
    models: tuple[ModelFile, ...]
    searches: tuple[Search, ...]
    options: DetectOptions
    teaching: Teaching

    def run(self, engine: "Engine") -> Iterator[Event]:
        photo, models, held = self.photo.load(), [model.load() for model in self.models], self.photo.hold_focal
        yield from engine.detecting(photo, models, self.searches, self.options, hold_focal=held, lessons=self.teaching)


@dataclass(frozen=True)
class RefineJob:
    photo: PhotoFile
    models: tuple[ModelFile, ...]
    starts: tuple[Proposal, ...]
    options: RefineOptions
    teaching: Teaching
    pins: tuple[Pin, ...] = ()

    def run(self, engine: "Engine") -> Iterator[Event]:
        photo, models, held = self.photo.load(), [model.load() for model in self.models], self.photo.hold_focal
        yield from engine.refining(
            photo, models, self.starts, self.options, hold_focal=held, lessons=self.teaching, pins=self.pins
        )


@dataclass(frozen=True)
class FocalJob:
    """Ends with the instances, in order, under the one focal length that suits them all."""

    photo: PhotoFile
    instances: tuple[tuple[ModelFile, Proposal, tuple[Pin, ...]], ...]

    def run(self, engine: "Engine") -> Iterator[Event]:
        from meshpin.pipeline.focal import solving_focal

        instances = [(model.load().mesh, start, pins) for model, start, pins in self.instances]
        yield from solving_focal(self.photo.load(), instances, engine.device)


@dataclass(frozen=True)
class PrepareJob:
    """Background work that makes later jobs quicker, and changes none of their results. It resumes if stopped."""

    models: tuple[ModelFile, ...]
    teaching: Teaching

    def run(self, engine: "Engine") -> Iterator[Event]:
        models = []
        for model in self.models:
            with suppress(MeshpinError):  # the job that needs this mesh will say what is wrong with it
                models.append(model.load())
        yield from engine.preparing(models, self.teaching)


def detect_job(
    project: Project,
    photo: PhotoRecord,
    searches: Sequence[Search],
    options: DetectOptions,
    teaching: Teaching = UNTAUGHT,
) -> DetectJob:
    models = model_files(project, (search.model for search in searches))
    teaching = teaching.about(photo.id, (model.id for model in models))
    return DetectJob(_photo_file(project, photo, None), models, tuple(searches), options, teaching)


def refine_job(
    project: Project,
    photo: PhotoRecord,
    starts: Sequence[Proposal],
    options: RefineOptions,
    instance: str | None = None,
    teaching: Teaching = UNTAUGHT,
) -> RefineJob:
    """`instance` is the id of the instance being refined, if the start is one. Its pins hold."""
    pins = next((each.pins for each in photo.instances if each.id == instance), ())
    wanted = [start.model for start in starts]
    if options.method == "mcmc":  # its chains move between the models of a category
        known = project.models()
        categories = {known[name].category for name in wanted if name in known} - {""}
        wanted += [name for name in candidate_models(photo, known) if known[name].category in categories]
    models = model_files(project, wanted)
    teaching = teaching.about(photo.id, (model.id for model in models))
    return RefineJob(_photo_file(project, photo, instance), models, tuple(starts), options, teaching, pins)


def focal_job(project: Project, photo: PhotoRecord, instances: Sequence[Instance]) -> FocalJob:
    if photo.shared_camera or photo.camera.is_known:
        raise MeshpinError("The camera is calibrated or shared, so its focal length is not solved for.")
    if not instances:
        raise MeshpinError("The focal length is solved from a photo's instances, and this one has none yet.")
    models = {model.id: model for model in model_files(project, (each.model for each in instances))}
    starts = [(models[i.model], Proposal(i.model, i.camera_from_model, i.camera), i.pins) for i in instances]
    return FocalJob(_photo_file(project, photo, None), tuple(starts))


def prepare_job(project: Project, model_ids: Iterable[str], teaching: Teaching) -> PrepareJob:
    return PrepareJob(model_files(project, model_ids), teaching)


def candidate_models(photo: PhotoRecord, model_ids: Iterable[str]) -> list[str]:
    return [model for model in model_ids if model in photo.candidate_models or not photo.candidate_models]


def whole_photo_searches(photo: PhotoRecord, model_ids: Iterable[str]) -> list[Search]:
    return [Search(model) for model in candidate_models(photo, model_ids)]


def _photo_file(project: Project, photo: PhotoRecord, instance: str | None) -> PhotoFile:
    return PhotoFile(project.file(photo), project.camera(photo), focal_is_held(photo, instance))


def model_files(project: Project, model_ids: Iterable[str]) -> tuple[ModelFile, ...]:
    known, wanted = project.models(), dict.fromkeys(model_ids)
    if missing := wanted.keys() - known.keys():
        raise MeshpinError(f"{project.folder}: has no model {', '.join(sorted(missing))}")
    return tuple(
        ModelFile(m.id, project.file(m), m.up, m.views, m.symmetries if m.symmetries_confirmed else None, m.category)
        for m in (known[name] for name in wanted)
    )
