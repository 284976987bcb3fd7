"""Writing a project's poses as BOP data."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from meshpin.errors import MeshpinError, naming
from meshpin.files import write_atomically
from meshpin.formats import bop
from meshpin.formats.bop_results import Result, results_bytes
from meshpin.formats.json_file import write_json
from meshpin.formats.photo import plain_copy
from meshpin.geometry import Pose
from meshpin.pipeline.bop_ids import ImageKey, image_keys, object_ids, photos_by_number
from meshpin.pipeline.events import Progress
from meshpin.pipeline.sources import load_mesh
from meshpin.project import Instance, ModelRecord, PhotoRecord, Project
from meshpin.project.review import instance_as_shown, proposal_as_shown, proposal_under
from meshpin.project.store import Report, refuse
from meshpin.version import VERSION

SIDE_FILE = "meshpin_export.json"


@dataclass(frozen=True)
class Exported:
    """The last event of an export. `notes` are sentences for the user: what was left out, moved or unsure."""

    photos: int
    poses: int
    notes: tuple[str, ...]


def export_bop(
    project: Project, dest: Path, *, incomplete: bool = False, report: Report = refuse
) -> Iterator[Progress | Exported]:
    """Write the accepted poses of complete photos, and of the others too if `incomplete`, as a BOP data set."""
    models, photos = project.models(), project.photos(report)
    _check_destination(project, dest, [*models.values(), *photos])
    numbers, keys = object_ids(models.values()), image_keys(photos)
    notes: list[str] = []
    images, origins, unfinished = [], [], 0
    with _staged(dest, notes) as root:
        _write_models(project, root, models, numbers, report)
        for index, photo in enumerate(photos):
            yield Progress("Exporting photos", index / len(photos))
            try:
                instances = _instances(project, photo, models)
                accepted = [instance for instance in instances if instance.is_accepted]
                finished = photo.complete and not any(instance.awaits_review for instance in instances)
                if not (finished or incomplete):
                    unfinished += 1
                    continue
                content, suffix = plain_copy(project.file(photo))
                camera = project.camera(photo)
            except MeshpinError as error:
                report(error)
                continue
            path = bop.image_path(root, *keys[photo.id], suffix)
            with naming(dest, "cannot be written"):
                write_atomically(path, content)
            poses = [bop.BopInstance(numbers[i.model], _in_mm(i.camera_from_model, models[i.model])) for i in accepted]
            images.append(bop.BopImage(*keys[photo.id], path, camera.matrix, tuple(poses), camera.source))
            origins.append(_origin(photo, keys[photo.id], finished, accepted))
        if not images:
            reason = "no photo is marked complete; mark some, or include incomplete photos (--incomplete)"
            raise MeshpinError(f"{project.folder}: nothing to export{': ' + reason if unfinished else ''}")
        bop.write_scene_tables(images)
        write_json(root / SIDE_FILE, {"meshpin": VERSION, "photos": origins})
    if unfinished:
        notes.append(f"Photos left out because they are not complete: {unfinished}.")
    if unmeasured := sum(image.focal_source != "calibrated" for image in images):
        notes.append(f"Photos whose focal length is not calibrated, so that depths are estimates: {unmeasured}.")
    notes += _unit_notes(list(models.values()))
    yield Exported(len(images), sum(len(image.instances or ()) for image in images), tuple(notes))


def export_bop_results(
    project: Project, dest: Path, *, with_cameras: bool = False, report: Report = refuse
) -> Iterator[Progress | Exported]:
    """Write the proposals as a BOP results CSV: under each photo's camera, or with their own in the column `K`."""
    models, photos = project.models(), project.photos(report)
    if dest.is_dir():
        raise MeshpinError(f"{dest}: is a folder; name the CSV file to write")
    _check_destination(project, dest, [*models.values(), *photos])
    numbers, numbered = object_ids(models.values()), photos_by_number(photos)
    results: list[Result] = []
    for index, ((scene_id, image_id), photo) in enumerate(sorted(numbered.items())):
        yield Progress("Exporting proposals", index / len(numbered))
        try:
            stored, camera = project.proposals(photo.id), project.camera(photo)
            for proposal in stored.proposals:
                model = _model(models, proposal.model, photo)
                if not proposal.camera.same_intrinsics(camera):
                    mesh = load_mesh(project.file(model))
                    shown = proposal_as_shown(proposal, photo, camera, mesh)
                    proposal = shown if with_cameras else proposal_under(shown, camera, mesh)
                pose, seconds = _in_mm(proposal.camera_from_model, model), stored.seconds or -1
                results.append(
                    Result(scene_id, image_id, numbers[model.id], proposal.score, pose, seconds, proposal.camera.matrix)
                )
        except MeshpinError as error:
            report(error)
    notes: list[str] = []
    with _staged(dest, notes) as path, naming(dest, "cannot be written"):
        write_atomically(path, results_bytes(results, with_cameras=with_cameras))
    if shadowed := len(photos) - len(numbered):
        notes.append(f"Photos left out because a photo of another split has the same numbers: {shadowed}.")
    notes += _unit_notes(list(models.values()))
    yield Exported(len({(result.scene_id, result.image_id) for result in results}), len(results), tuple(notes))


def _check_destination(project: Project, dest: Path, records: list[ModelRecord | PhotoRecord]) -> None:
    target = dest.resolve()
    own = [project.folder / name for name in ("meshpin.json", "annotations", "proposals", "cameras")]
    inputs = own + [project.file(record) for record in records]
    if any(path.is_relative_to(target) for path in inputs) or any(target.is_relative_to(path) for path in own):
        raise MeshpinError(f"{dest}: holds files of this project; export somewhere else")
    if dest.is_dir() and any(dest.iterdir()) and not (dest / SIDE_FILE).exists():
        raise MeshpinError(f"{dest}: is not empty; export to a new folder")


@contextmanager
def _staged(dest: Path, notes: list[str]) -> Iterator[Path]:
    """A path to write to, which becomes `dest` only when all is written. What was there is kept beside it."""
    dest = dest.resolve()
    stage = dest.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        yield stage / dest.name
        with naming(dest, "cannot be written"):
            if dest.is_dir() and not any(dest.iterdir()):
                for entry in (stage / dest.name).iterdir():
                    entry.rename(dest / entry.name)
                return
            if dest.exists():
                kept = next(path for n in count(1) if not (path := dest.with_name(f"{dest.name}.old{n}")).exists())
                dest.rename(kept)
                notes.append(f"What was at {dest.name} is kept as {kept.name}.")
            (stage / dest.name).rename(dest)
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def _write_models(
    project: Project, root: Path, models: dict[str, ModelRecord], numbers: dict[str, int], report: Report
) -> None:
    infos = {}
    for model in models.values():
        try:
            mesh = load_mesh(project.file(model))
        except MeshpinError as error:
            report(error)
            continue
        info = bop.write_model(root, numbers[model.id], mesh, model.millimetres, model.symmetries)
        infos[numbers[model.id]] = info | {"name": model.name}
    bop.write_models_info(root, infos)


def _instances(project: Project, photo: PhotoRecord, models: dict[str, ModelRecord]) -> list[Instance]:
    camera = project.camera(photo)
    return [
        instance_as_shown(instance, photo, camera, load_mesh(project.file(_model(models, instance.model, photo))))
        for instance in photo.instances
        if instance.state != "rejected"
    ]


def _model(models: dict[str, ModelRecord], model_id: str, photo: PhotoRecord) -> ModelRecord:
    if model_id not in models:
        raise MeshpinError(f"{photo.path}: has a pose of the model {model_id}, which is not in the project")
    return models[model_id]


def _in_mm(pose: Pose, model: ModelRecord) -> Pose:
    return Pose(pose.rotation, pose.translation * (model.millimetres or 1))


def _origin(photo: PhotoRecord, key: ImageKey, complete: bool, accepted: list[Instance]) -> dict[str, object]:
    provenances = [instance.provenance for instance in accepted]
    return key._asdict() | {"id": photo.id, "name": photo.name, "complete": complete, "provenance": provenances}


def _unit_notes(models: list[ModelRecord]) -> list[str]:
    names = ", ".join(model.name for model in models if not model.millimetres)
    return [f"Models of unknown unit, written in their own and not in millimetres: {names}."] if names else []
