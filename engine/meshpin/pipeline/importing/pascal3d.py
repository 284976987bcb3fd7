"""Importing PASCAL3D+ and ObjectNet3D."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from meshpin.errors import MeshpinError, naming
from meshpin.formats import pascal3d
from meshpin.formats.photo import PHOTO_SUFFIXES
from meshpin.geometry import Camera
from meshpin.geometry.refit import refit
from meshpin.pipeline.events import Progress
from meshpin.pipeline.exchange import Imported
from meshpin.pipeline.importing.intake import Intake
from meshpin.pipeline.side_file import read_side_file
from meshpin.project import Instance, ModelRecord
from meshpin.project.adding import ModelSettings, files_under
from meshpin.project.store import Report, refuse


def import_pascal3d(
    source: Path,
    folder: Path,
    settings: ModelSettings | None = None,
    *,
    poses: bool = True,
    cameras: bool = True,
    report: Report = refuse,
) -> Iterator[Progress | Imported]:
    """Each pose keeps its own camera. The photo gets the one that suits them all best."""
    annotations, images = source / "Annotations", source / "Images"
    files = list(files_under([annotations], frozenset({".mat"}))) if annotations.is_dir() else []
    if not files:
        raise MeshpinError(f"{source}: not the root of PASCAL3D+ or ObjectNet3D (it has no .mat files in Annotations)")
    splits, side = pascal3d.read_splits(source), read_side_file(source)
    paths = {path.with_suffix(""): path for path in files_under([images], PHOTO_SUFFIXES)}
    intake = Intake("pascal3d", folder, settings, report)
    intake.restore_from(side, source)
    coarse = 0
    for index, file in enumerate(files):
        yield Progress("Importing photos", index / len(files))
        with intake.passing_over():
            annotation, beside = pascal3d.read_annotation(file), images / file.relative_to(annotations)
            stems = beside.with_suffix(""), beside.parent / Path(annotation.filename).stem
            if (path := paths.get(stems[0]) or paths.get(stems[1])) is None:
                raise MeshpinError(f"{file}: its photo is not in {beside.parent}")
            photo, instances = intake.photo(path), []
            framing = intake.framing(photo)
            with naming(file, "has a viewpoint that is not valid"):
                objects = [each for each in annotation.objects if each.viewpoint or _has_models(source, each)]
                for each in objects:
                    coarse += each.viewpoint is None
                    if each.viewpoint and (model := _model(intake, source, each)):
                        camera, turn = framing.shown(each.viewpoint.camera(framing.stored_size), ignores_exif=True)
                        pose = turn @ each.viewpoint.camera_from_model
                        instances.append(intake.instance(model, pose, camera, flags=tuple(sorted(each.flags))))
            common = _common_camera(intake, instances) if cameras and instances else None
            complete = poses and len(instances) == len(objects)
            intake.bring(path, photo, common, instances * poses, complete=complete, split=splits.get(path.stem))
    intake.note("Objects with no fine pose, whose photos are not complete", coarse * poses)
    yield intake.finish()


def _has_models(root: Path, each: pascal3d.Object) -> bool:
    """Photos from PASCAL VOC also list people and animals."""
    return pascal3d.cad_folder(root, each.category).is_dir()


def _model(intake: Intake, root: Path, each: pascal3d.Object) -> ModelRecord | None:
    path = pascal3d.cad_folder(root, each.category) / pascal3d.cad_name(each.cad_index)
    return intake.model(path, name=f"{each.category} {path.stem}", category=each.category, up="+z")


def _common_camera(intake: Intake, instances: Sequence[Instance]) -> Camera:
    """Of the instances' own cameras and one midway between them, that under which the worst outline moves least."""
    own = [instance.camera for instance in instances]
    focal, cx, cy = np.mean([(camera.fx, camera.cx, camera.cy) for camera in own], 0)
    midway = Camera(*own[0].size, focal, focal, cx, cy, own[0].source)

    def worst(camera: Camera) -> float:
        return max(refit(i.camera_from_model, i.camera, camera, intake.mesh(i.model))[1] for i in instances)

    return min([*own[:8], midway], key=worst) if len(own) > 1 else own[0]
