"""Importing Pix3D, with its published poses or with poses solved from its keypoints."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from meshpin.errors import MeshpinError, naming
from meshpin.formats import pix3d
from meshpin.geometry import Camera, Pin, Pose
from meshpin.geometry.pins import DOUBTS, ENOUGH
from meshpin.geometry.symmetry import as_point
from meshpin.pipeline.events import Progress
from meshpin.pipeline.exchange import Imported
from meshpin.pipeline.importing.intake import Intake
from meshpin.pipeline.importing.pins import solve_together
from meshpin.pipeline.side_file import read_side_file
from meshpin.project import Instance, ModelRecord, PhotoRecord, Provenance
from meshpin.project.adding import ModelSettings
from meshpin.project.records import Flag, Keypoint
from meshpin.project.review import focal_is_held
from meshpin.project.store import Report, refuse


def import_pix3d(
    source: Path,
    folder: Path,
    settings: ModelSettings | None = None,
    *,
    poses: bool = True,
    cameras: bool = True,
    from_keypoints: bool = False,
    report: Report = refuse,
) -> Iterator[Progress | Imported]:
    """`from_keypoints` uses nothing of the published poses and focal lengths."""
    table, records = pix3d.read_records(source)
    root, side = table.parent, read_side_file(table.parent)
    intake = Intake("pix3d", folder, settings, report)
    intake.restore_from(side, root)
    models: dict[str, ModelRecord | None] = {}
    photos = defaultdict(list)
    for record in records:
        photos[root / record.img].append(record)
        if record.model not in models:
            yield Progress(f"Reading {record.model}", 0)
            models[record.model] = _model(intake, root, record)
    for index, (path, its) in enumerate(photos.items()):
        yield Progress("Importing photos", index / len(photos))
        with intake.passing_over():
            photo, instances, cameras_of = intake.photo(path), [], []
            for record in its:
                with naming(table, f"has no valid pose for {record.img}"):
                    camera, turn = intake.framing(photo).shown(record.camera, ignores_exif=True)
                    cameras_of.append(camera)
                    if poses and (model := models[record.model]):
                        instance = intake.instance(model, turn @ record.camera_from_model, camera, flags=_flags(record))
                        pins = _pins(intake, record, model, camera, turn) if from_keypoints else ()
                        instances.append(replace(instance, pins=pins))
            if from_keypoints:
                with naming(table, f"the keypoints of {photo.name} cannot be solved"):
                    instances = _solved(intake, photo, instances)
                cameras_of = [instance.camera for instance in instances]
            kept = cameras_of[0] if cameras_of and (cameras or from_keypoints) else None
            intake.bring(path, photo, kept, instances, complete=len(instances) == len(its))
    yield intake.finish()


def _model(intake: Intake, root: Path, record: pix3d.Record) -> ModelRecord | None:
    path, points = root / record.model, np.empty((0, 3))
    with intake.passing_over():
        points = pix3d.read_keypoints(root / record.keypoints_3d) if record.keypoints_3d else points
    keypoints = tuple(Keypoint(str(number), as_point(point)) for number, point in enumerate(points, 1))
    name = path.parent.name + path.stem.removeprefix("model") if path.stem.startswith("model") else path.stem
    fields = {"category": record.category, "up": "+y", "keypoints": keypoints}
    return intake.model(path, name=name, unit="unknown", scale=None, **fields)  # normalised, whatever the file says


def _flags(record: pix3d.Record) -> tuple[Flag, ...]:
    raised: dict[Flag, bool] = {"occluded": record.occluded or record.slightly_occluded, "truncated": record.truncated}
    return tuple(flag for flag in raised if raised[flag])


def _pins(intake: Intake, record: pix3d.Record, model: ModelRecord, shown: Camera, turn: Pose) -> tuple[Pin, ...]:
    """One for each keypoint that any labeller saw, at the median of their clicks."""
    clicks = record.clicks(len(model.keypoints))
    seen = np.flatnonzero(np.isfinite(clicks).all(-1).any(0))
    pixels = [shown.project(turn.apply(record.camera.rays(np.nanmedian(clicks[:, n], 0)))).tolist() for n in seen]
    return tuple(Pin(model.keypoints[n].point, (u, v)) for n, (u, v) in zip(seen, pixels, strict=True))


def _solved(intake: Intake, photo: PhotoRecord, instances: Sequence[Instance]) -> list[Instance]:
    usable = []
    for instance in instances:
        with intake.passing_over():
            if len(instance.pins) < ENOUGH:
                path, seen = intake.project.file(photo), len(instance.pins)
                raise MeshpinError(f"{path}: a pose needs {ENOUGH} keypoints, and it has {seen}")
            usable.append(instance)
    groups = [(instance.pins, intake.mesh(instance.model)) for instance in usable]
    fits, solved = solve_together(groups, intake.project.camera(photo), focal_is_held(photo)), []
    for instance, fit in zip(usable, fits, strict=True):
        if fit.wrong:
            intake.notes.append(f"{photo.name}: keypoints that the others contradict, and not used: {len(fit.wrong)}.")
        if fit.doubt:
            intake.notes.append(f"{photo.name}: {DOUBTS[fit.doubt]}")
        fitted = replace(instance, camera_from_model=fit.camera_from_model, camera=fit.camera)
        solved.append(replace(fitted, provenance=Provenance.now("pins", "pix3d"), uncertainty=fit.uncertainty))
    return solved
