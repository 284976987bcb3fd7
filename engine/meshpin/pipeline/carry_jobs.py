"""Which photos of a project a pose is carried from and by, as a job for one photo and as a batch for all."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from meshpin.errors import MeshpinError
from meshpin.geometry import Pose, Proposal
from meshpin.pipeline.events import DeviceName, Event, Found, Progress
from meshpin.pipeline.jobs import model_files
from meshpin.pipeline.sources import ModelFile, PhotoFile, load_mesh
from meshpin.project import Instance, PhotoRecord, Project
from meshpin.project.review import instance_as_shown, is_carried
from meshpin.project.store import Report, refuse

if TYPE_CHECKING:  # the window builds jobs, and should not wait for the engine to load
    from meshpin.compute import Device
    from meshpin.pipeline.carry import Accepted, Steps
    from meshpin.pipeline.engine import Engine
    from meshpin.refine.scene import View

SOURCES = 3  # photos that poses are carried from at once
FURTHER_VIEWS = 4  # in which a source's instances are snapped with it
CARRYING = "Carrying poses from other views"


@dataclass(frozen=True)
class Shot:
    """A photo, where it was taken from if that is known, and its accepted instances."""

    photo: PhotoFile
    camera_from_scene: Pose | None
    accepted: tuple[tuple[ModelFile, Pose, float | None], ...] = ()  # each with the millimetres in its mesh's unit

    def view(self) -> "View":
        from meshpin.features.straighten import straightened
        from meshpin.refine.scene import View

        return View(straightened(self.photo.load()), self.camera_from_scene or Pose(np.eye(3), np.zeros(3)))

    def instances(self) -> "list[Accepted]":
        from meshpin.pipeline.carry import Accepted

        return [Accepted(model.load(), pose, millimetres) for model, pose, millimetres in self.accepted]


@dataclass(frozen=True)
class Source:
    shot: Shot
    further: tuple[Shot, ...]  # none: there are no viewpoints to go by
    metric: bool = False

    def locating(self, accepted: "list[Accepted]", device: "Device") -> "Steps":
        """The photos are read only once this is started, which it is not if its result is remembered."""
        from meshpin.pipeline.carry import locate

        views = [shot.view() for shot in (self.shot, *self.further)]
        return (yield from locate(accepted, views, device, metric=self.metric))


@dataclass(frozen=True)
class CarryJob:
    target: Shot
    sources: tuple[Source, ...]

    def run(self, engine: "Engine") -> Iterator[Event]:
        from meshpin.detect.interface import telling

        found = yield from telling(self._carrying(engine.device), lambda _: Progress(CARRYING, 0.5))
        yield Found(tuple(replace(proposal, camera=self.target.photo.camera) for proposal in found))

    def _carrying(self, device: "Device") -> Generator[object, None, list[Proposal]]:
        from meshpin.detect.interface import telling
        from meshpin.pipeline.carry import LOCATED, land, locate_by_anchor

        view, anchors = self.target.view(), self.target.instances()
        known = [Proposal(each.model.id, each.camera_from_model, view.photo.camera) for each in anchors]
        for source in self.sources:
            accepted = source.shot.instances()
            if source.further:
                work = telling(source.locating(accepted, device), str)
                standing = yield from LOCATED.get((source, *(each.model.mesh for each in accepted)), work)
                known += yield from land(standing, view, known, device)
            else:
                standing, guess = yield from locate_by_anchor(
                    source.shot.view().photo, accepted, view.photo, anchors, device
                )
                landed = yield from land(standing, guess, known, device)
                known += [each for each in landed if each.score >= 0]  # the scene may not have stood still
        return known[len(anchors) :]


@dataclass(frozen=True)
class Carried:
    """The last event of a batch."""

    photos: int
    proposals: int


def carry_sources(target: PhotoRecord, scene: Sequence[PhotoRecord]) -> list[PhotoRecord]:
    """Of the photos of its scene, in order, those that the target can take poses from.

    With viewpoints, these are the nearest in which a pose began. Without, it is the one with the most to carry.
    """
    others = [photo for photo in scene if photo.id != target.id and _accepted(photo)]
    if target.viewpoint and (placed := [photo for photo in others if photo.viewpoint]):
        first_hand = [photo for photo in placed if any(each.provenance.how != "carried" for each in _accepted(photo))]
        return _nearest_first(first_hand or placed, target)[:SOURCES]
    anchors, places = {each.model for each in _accepted(target)}, {photo.id: n for n, photo in enumerate(scene)}
    others = [p for p in others if len(_accepted(p)) > 1 and anchors & {each.model for each in _accepted(p)}]
    return sorted(others, key=lambda photo: (-len(_accepted(photo)), abs(places[photo.id] - places[target.id])))[:1]


def carry_job(project: Project, target: PhotoRecord, scene: Sequence[PhotoRecord]) -> CarryJob:
    """`scene` is the photos of the target's scene, in order, the target among them."""
    sources = []
    for photo in carry_sources(target, scene):
        shot = _shot(project, photo)
        if photo.viewpoint and target.viewpoint:
            further = tuple(_shot(project, each, instances=False) for each in _further_views(photo, scene))
            sources.append(Source(shot, further, photo.viewpoint.metric))
        else:
            sources.append(Source(shot, ()))
    if not sources:
        needs = "a pose in another photo of this scene"
        if not target.viewpoint:
            needs = "two or more instances in another photo of this scene, and one of those in this photo"
        raise MeshpinError(f"There is nothing to carry yet. First accept {needs}.")
    return CarryJob(_shot(project, target), tuple(sources))


def with_carried(stored: Sequence[Proposal], carried: Sequence[Proposal]) -> tuple[Proposal, ...]:
    """A photo's proposals with its carried ones replaced."""
    return (*carried, *(proposal for proposal in stored if not is_carried(proposal)))


def carry_project(
    project: Project, *, device: DeviceName = "auto", report: Report = refuse
) -> Iterator[Progress | Carried]:
    """Carry poses into every photo of a named scene that is not complete or skipped."""
    from meshpin.pipeline.engine import Engine

    scenes: dict[str, list[PhotoRecord]] = {}
    for photo in project.photos(report):
        scenes.setdefault(photo.scene, []).append(photo)
    targets = [
        photo for name, scene in scenes.items() if name for photo in scene if not (photo.complete or photo.skipped)
    ]
    posed = {name: [photo for photo in scene if _accepted(photo)] for name, scene in scenes.items()}
    targets = [photo for photo in targets if carry_sources(photo, [*posed[photo.scene], photo])]
    if not targets:
        raise MeshpinError(
            f"{project.folder}: has nothing to carry; an unfinished photo needs a scene in which another has "
            "accepted poses, and either viewpoints or one of those instances accepted in itself"
        )
    engine, photos, proposals = Engine(device, project.cache), 0, 0
    for index, photo in enumerate(targets):
        yield Progress(photo.name, index / len(targets))
        try:
            *_, last = carry_job(project, photo, scenes[photo.scene]).run(engine)
            assert isinstance(last, Found)
            stored = project.proposals(photo.id)
            merged = with_carried(stored.proposals, last.proposals)
            project.save_proposals(photo.id, msgspec.structs.replace(stored, proposals=merged))
            photos, proposals = photos + 1, proposals + len(last.proposals)
        except MeshpinError as error:
            report(error)
    yield Carried(photos, proposals)


def _accepted(photo: PhotoRecord) -> list[Instance]:
    return [each for each in photo.instances if each.is_accepted]


def _nearest_first(photos: Sequence[PhotoRecord], to: PhotoRecord) -> list[PhotoRecord]:
    def eye(photo: PhotoRecord) -> np.ndarray:
        assert photo.viewpoint
        pose = photo.viewpoint.camera_from_scene
        return pose.translation @ pose.rotation  # its opposite, which is as far from another's

    here = eye(to)
    return sorted(photos, key=lambda photo: float(np.linalg.norm(eye(photo) - here)))


def _further_views(source: PhotoRecord, scene: Sequence[PhotoRecord]) -> list[PhotoRecord]:
    """Near ones are sure to see what the source does, and far ones tell most of its distance."""
    others = _nearest_first([photo for photo in scene if photo.viewpoint and photo.id != source.id], source)
    if len(others) <= FURTHER_VIEWS:
        return others
    ranks = np.geomspace(max(len(others) / 12, 1), 0.8 * len(others), FURTHER_VIEWS)
    return [others[rank] for rank in np.unique(np.rint(ranks).astype(int) - 1)]


def _shot(project: Project, photo: PhotoRecord, *, instances: bool = True) -> Shot:
    camera, records, accepted = project.camera(photo), project.models(), []
    for each in _accepted(photo) if instances else ():
        [model] = model_files(project, [each.model])
        pose = each.camera_from_model
        if each.camera != camera:
            pose = instance_as_shown(each, photo, camera, load_mesh(model.path)).camera_from_model
        accepted.append((model, pose, records[each.model].millimetres))
    viewpoint = photo.viewpoint.camera_from_scene if photo.viewpoint else None
    return Shot(PhotoFile(project.file(photo), camera, True), viewpoint, tuple(accepted))
