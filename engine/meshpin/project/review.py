"""The rules for turning proposals into accepted poses. Each returns new records and saves nothing."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
from msgspec.structs import replace

from meshpin.geometry import Camera, Mesh, Pose, Proposal
from meshpin.geometry.refit import refit
from meshpin.project.records import Flag, Instance, PhotoRecord, Provenance, new_id

REVIEW_SHIFT = 1.0  # pixels that an outline may move, when the camera changes, without going back for review

PhotoState = Literal["untouched", "proposed", "in progress", "complete", "skipped"]


def photo_state(photo: PhotoRecord, has_proposals: bool) -> PhotoState:
    if photo.complete:
        return "complete"
    if photo.skipped:
        return "skipped"
    return "in progress" if photo.instances else "proposed" if has_proposals else "untouched"


def is_carried(proposal: Proposal) -> bool:
    """Whether it is a pose that a person accepted in another view of the scene."""
    return proposal.method.startswith("carried")


def focal_is_held(photo: PhotoRecord, apart_from: str | None = None) -> bool:
    """Whether new poses must use the photo's focal length: it is calibrated or shared, or accepted poses rest on it.

    `apart_from` is the id of the instance being worked on, which does not hold itself.
    """
    return (
        photo.camera.is_known
        or photo.shared_camera is not None
        or any(instance.is_accepted and instance.id != apart_from for instance in photo.instances)
    )


def instance_as_shown(instance: Instance, photo: PhotoRecord, camera: Camera, mesh: Mesh) -> Instance:
    """A stored instance under the photo's `camera`. An accepted one that moves too far is returned for review.

    While the focal length is open, an instance not yet accepted keeps its own.
    """
    if instance.camera == camera or not (instance.is_accepted or focal_is_held(photo)):
        return instance
    pose, shift = refit(instance.camera_from_model, instance.camera, camera, mesh)
    return _reviewed(replace(instance, camera_from_model=pose, camera=camera), shift)


def proposal_under(proposal: Proposal, camera: Camera, mesh: Mesh) -> Proposal:
    pose, _ = refit(proposal.camera_from_model, proposal.camera, camera, mesh)
    return dataclasses.replace(proposal, camera_from_model=pose, camera=camera)


def proposal_as_shown(proposal: Proposal, photo: PhotoRecord, camera: Camera, mesh: Mesh) -> Proposal:
    """A stored proposal under the photo's `camera`, or under its own while the focal length is open."""
    return proposal_under(proposal, camera, mesh) if focal_is_held(photo) else proposal


def draft(proposal: Proposal, replacing: Instance | None = None) -> Instance:
    """A proposal as an instance that awaits a person's word: a new one, or `replacing` with this pose."""
    provenance = Provenance.now("carried" if is_carried(proposal) else "engine", proposal.method, proposal.version)
    pose = proposal.model, proposal.camera_from_model, proposal.camera
    new = Instance(new_id(), *pose, provenance, confidence=proposal.confidence, uncertainty=proposal.uncertainty)
    if proposal.viewpoint_unknown:
        new = replace(new, note="Viewpoint unknown: the box stands, but the pose is in doubt.")
    if replacing is None:
        return new
    return replace(
        new, id=replacing.id, flags=replacing.flags, pins=replacing.pins if replacing.model == proposal.model else ()
    )


def corrected(instance: Instance, camera_from_model: Pose) -> Instance:
    """The instance as a person moved it. It stays accepted if it was, but is no longer approved."""
    provenance = replace(_restamped(instance.provenance), corrected=True)
    state = "accepted" if instance.is_accepted else instance.state
    return replace(
        instance,
        camera_from_model=camera_from_model,
        provenance=provenance,
        state=state,
        approver="",
        confidence=None,
        uncertainty=None,
    )


def with_instance(photo: PhotoRecord, instance: Instance) -> PhotoRecord:
    """The photo with `instance` added or replaced. While it awaits review, the photo is not complete."""
    instances = {known.id: known for known in photo.instances} | {instance.id: instance}
    return replace(photo, instances=tuple(instances.values()), complete=photo.complete and not instance.awaits_review)


def accept(photo: PhotoRecord, instance: Instance, *, bulk: bool = False) -> PhotoRecord:
    """Accept an instance as shown. A photo whose focal length is open adopts the instance's."""
    if not focal_is_held(photo, apart_from=instance.id):
        photo = replace(photo, camera=instance.camera)
    provenance = replace(_restamped(instance.provenance), bulk=bulk)
    accepted = replace(instance, state="accepted", note="", approver="", provenance=provenance)
    return with_instance(replace(photo, skipped=False), accepted)


def accept_together(photo: PhotoRecord, camera: Camera, shown: Iterable[tuple[Instance, Mesh]]) -> PhotoRecord:
    """Accept instances in bulk. If the focal length is open the first settles it, and the others are refitted."""
    for instance, mesh in shown:
        in_force = photo.camera if photo.shared_camera is None else camera
        photo = accept(photo, instance_as_shown(instance, photo, in_force, mesh), bulk=True)
    return photo


def with_flag(instance: Instance, flag: Flag, raised: bool) -> Instance:
    others = set(instance.flags) - {flag}
    return replace(instance, flags=tuple(sorted(others | {flag} if raised else others)))


def reject(photo: PhotoRecord, instance: Instance) -> PhotoRecord:
    rejected = replace(instance, state="rejected", approver="", provenance=_restamped(instance.provenance))
    return with_instance(photo, rejected)


def under_one_focal(photo: PhotoRecord, solved: Sequence[tuple[Instance, Proposal, Mesh]]) -> PhotoRecord:
    """The photo with instances as they were solved together. An accepted one that moved too far is returned."""
    for instance, found, mesh in solved:
        before, after = (each.camera.project(each.camera_from_model.apply(mesh.extremes)) for each in (instance, found))
        moved = replace(instance, camera_from_model=found.camera_from_model, camera=found.camera)
        shift = float(np.linalg.norm(after - before, axis=1).max())
        photo = with_instance(replace(photo, camera=found.camera), _reviewed(moved, shift))
    return photo


def _reviewed(instance: Instance, shift: float) -> Instance:
    if instance.is_accepted and shift > REVIEW_SHIFT:
        note = f"The camera changed, and the outline moved {shift:.1f} px."
        return instance.returned(note)
    return instance


def _restamped(provenance: Provenance) -> Provenance:
    now = Provenance.now(provenance.how)
    return replace(provenance, who=now.who, when=now.when)
