"""Bringing BOP data into a project."""

import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from itertools import count
from pathlib import Path

import platformdirs
from msgspec.structs import replace

from meshpin.errors import MeshpinError, naming
from meshpin.formats import bop
from meshpin.formats.bop_detections import read_detections
from meshpin.formats.bop_results import read_results
from meshpin.geometry import Camera, Pose, Proposal
from meshpin.geometry.symmetry import Symmetries
from meshpin.pipeline.bop_ids import object_ids, photos_by_number
from meshpin.pipeline.events import Progress, Search
from meshpin.pipeline.jobs import candidate_models
from meshpin.project import Instance, ModelRecord, PhotoRecord, Project, Provenance, StoredProposals
from meshpin.project.adding import ModelSettings, model_record, photo_record
from meshpin.project.records import ImportedIds, Split, new_id
from meshpin.project.store import Report, refuse

SPLITS: tuple[Split, ...] = ("train", "val", "test")


def import_bop(
    source: Path,
    folder: Path,
    settings: ModelSettings | None = None,
    *,
    poses: bool = True,
    cameras: bool = True,
    report: Report = refuse,
) -> Iterator[Progress]:
    """Add a BOP data set to the project in `folder`, creating it if needed. Photos it already has are left alone.

    Without `cameras`, poses still carry the intrinsics that they were published under.
    """
    images = bop.read_images(source, poses=poses, cameras=cameras or poses)
    published = bop.read_models(source)
    project = Project.open_or_create(folder)
    model_ids = {}
    for model in published:
        yield Progress(f"Reading {model.path.name}", 0)
        try:
            model_ids[model.object_id] = _import_model(project, model, settings or ModelSettings())
        except MeshpinError as error:
            report(error)
    known = {photo.path for photo in project.photos(report)}
    for index, image in enumerate(images):
        yield Progress("Importing photos", index / len(images))
        if project.relative(image.path) not in known:
            try:
                photo = _photo(project, image, model_ids, cameras)
            except MeshpinError as error:
                report(error)
                continue
            project.save_photo(photo)


def import_bop_results(source: Path, project: Project, report: Report = refuse) -> int:
    """Replace the proposals of the photos that a results file names. Returns how many it brought."""
    photos, models = photos_by_number(project.photos(report)), project.models()
    model_ids = {number: model for model, number in object_ids(models.values()).items()}
    results = read_results(source)
    usable = [r for r in results if (r.scene_id, r.image_id) in photos and r.object_id in model_ids]
    proposals, seconds = defaultdict(list), {}
    for result in sorted(usable, key=lambda result: (result.object_id, -result.score)):
        photo, model = photos[result.scene_id, result.image_id], models[model_ids[result.object_id]]
        camera = project.camera(photo)
        if result.intrinsics is not None:
            with naming(source, "has a K that is no camera"):
                own = Camera.from_matrix(result.intrinsics, *camera.size, "estimated")
            camera = camera if own.same_intrinsics(camera) else own
        pose = result.camera_from_model
        pose = Pose(pose.rotation, pose.translation / (model.millimetres or 1))
        proposals[photo.id].append(Proposal(model.id, pose, camera, result.score, method="bop-results", version=""))
        seconds[photo.id] = result.seconds if result.seconds >= 0 else None
    for photo_id, found in proposals.items():
        project.save_proposals(photo_id, StoredProposals(tuple(found), seconds=seconds[photo_id]))
    _report_strangers(source, len(results), len(usable), "results", report)
    return len(usable)


def searches_from_boxes(
    source: Path, records: Sequence[PhotoRecord], models: Iterable[ModelRecord], report: Report = refuse
) -> dict[str, list[Search]]:
    """The searches that a BOP detections file asks for, by photo id."""
    photos = photos_by_number(records)
    model_ids = {number: model for model, number in object_ids(models).items()}
    detections = read_detections(source)
    usable = [d for d in detections if (d.scene_id, d.image_id) in photos and d.category_id in (*model_ids, None)]
    _report_strangers(source, len(detections), len(usable), "boxes", report)
    searches: dict[str, list[Search]] = defaultdict(list)
    for detection in usable:
        if tuple(detection.bbox) != (-1, -1, -1, -1):  # BOP's box for an object that does not show
            photo = photos[detection.scene_id, detection.image_id]
            named = detection.category_id
            wanted = candidate_models(photo, model_ids.values()) if named is None else [model_ids[named]]
            searches[photo.id] += [Search(model, detection.bbox) for model in wanted]
    return dict(searches)


def fresh_demo_folder() -> Path:
    """An unused name among the user's data, where work on the demo is as safe as any other."""
    demos = platformdirs.user_data_path("meshpin") / "demos"
    return next(folder for number in count(1) if not (folder := demos / f"Demo {number}").exists())


def copy_demo(folder: Path) -> Project:
    """Make a project in the new `folder` from the bundled synthetic rooms, with their cameras and poses withheld."""
    with naming(folder, "cannot be written"):
        shutil.copytree(str(files("meshpin_resources") / "demo"), folder / "files", copy_function=shutil.copyfile)
    for _ in import_bop(folder / "files", folder, ModelSettings("+z", "upright"), poses=False, cameras=False):
        pass
    return Project(folder)


def _report_strangers(source: Path, total: int, usable: int, what: str, report: Report) -> None:
    if usable < total:
        report(
            MeshpinError(f"{source}: {total - usable} of its {total} {what} name a photo or model not in the project")
        )


def _import_model(project: Project, published: bop.BopModel, settings: ModelSettings) -> str:
    models = project.models()
    new = model_record(project, published.path, models)
    same = (m for m in models.values() if m.sha256 == new.sha256 and m.object_id in (None, published.object_id))
    model = next(same, None) or replace(
        new,
        name=published.name or new.name,
        unit="mm" if published.in_millimetres else "unknown",
        symmetries=published.symmetries,
        symmetries_confirmed=published.symmetries != Symmetries(),
    )
    model = settings.applied(replace(model, object_id=published.object_id))
    project.save_models((models | {model.id: model}).values())
    return model.id


def _photo(project: Project, image: bop.BopImage, model_ids: dict[int, str], keep_camera: bool) -> PhotoRecord:
    photo = photo_record(project, image.path)
    camera = photo.camera
    if image.intrinsics is not None:
        with naming(image.path.parent.parent / "scene_camera.json", f"has no valid camera for {image.path.name}"):
            camera = Camera.from_matrix(image.intrinsics, *camera.size, image.focal_source)
    elif image.instances:
        raise MeshpinError(f"{image.path}: has poses, but no camera in scene_camera.json")
    instances = tuple(
        Instance(new_id(), model, instance.camera_from_model, camera, Provenance.now("import", "bop"), "accepted")
        for instance in image.instances or ()
        if (model := model_ids.get(instance.object_id))
    )
    return replace(
        photo,
        camera=camera if keep_camera else photo.camera,
        imported=ImportedIds(image.split, image.scene_id, image.image_id),
        scene=f"{image.split}/{image.scene_id:06d}",
        split=next((split for split in SPLITS if image.split.startswith(split)), None),
        complete=image.instances is not None and len(instances) == len(image.instances),
        instances=instances,
    )
