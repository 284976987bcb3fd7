"""Importing a BOP data set."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from meshpin.choices import Split
from meshpin.errors import MeshpinError, naming
from meshpin.formats import bop
from meshpin.geometry.symmetry import Symmetries
from meshpin.pipeline.events import Progress
from meshpin.pipeline.exchange import Imported
from meshpin.pipeline.importing.intake import Intake
from meshpin.pipeline.side_file import read_side_file
from meshpin.project import ModelRecord
from meshpin.project.adding import ModelSettings
from meshpin.project.records import ImportedIds, Viewpoint
from meshpin.project.store import Report, refuse
from meshpin.words import some


def import_bop(
    source: Path,
    folder: Path,
    settings: ModelSettings | None = None,
    *,
    poses: bool = True,
    cameras: bool = True,
    report: Report = refuse,
) -> Iterator[Progress | Imported]:
    """Without `cameras`, poses still carry the intrinsics that they were published under."""
    images = bop.read_images(source, poses=poses, cameras=cameras or poses)
    published, side = bop.read_models(source), read_side_file(source)
    intake = Intake("bop", folder, settings, report)
    intake.restore_from(side, source)
    models = {}
    for each in published:
        yield Progress(f"Reading {each.path.name}", 0)
        unit, confirmed = "mm" if each.in_millimetres else "unknown", each.symmetries != Symmetries()
        fields = {"unit": unit, "symmetries": each.symmetries, "symmetries_confirmed": confirmed}
        if model := intake.model(each.path, object_id=each.object_id, name=each.name, **fields):
            models[each.object_id] = model
    paths = defaultdict(list)
    for image in images:
        paths[image.split, image.scene_id].append(image.path)
    scenes = {key: intake.scene_name(f"{key[0]}/{key[1]:06d}", each) for key, each in paths.items()}
    for index, image in enumerate(images):
        yield Progress("Importing photos", index / len(images))
        with intake.passing_over():
            _bring(intake, image, scenes[image.split, image.scene_id], models, cameras)
    if absent := sorted({instance.object_id for image in images for instance in image.instances or ()} - set(models)):
        numbers = some(list(map(str, absent)))
        intake.notes.append(f"Objects with no mesh, whose poses are left out and photos not complete: {numbers}.")
    yield intake.finish()


def _bring(intake: Intake, image: bop.BopImage, scene: str, models: dict[int, ModelRecord], cameras: bool) -> None:
    photo = intake.photo(image.path)
    camera, viewpoint, instances = None, None, []
    if image.intrinsics is not None:
        framing = intake.framing(photo)
        with naming(image.path.parent.parent / "scene_camera.json", f"has no valid camera for {image.path.name}"):
            given = framing.sized(image.intrinsics, image.focal_source)
        camera, turn = framing.shown(given, ignores_exif=False)
        if cameras and image.camera_from_world:
            viewpoint = Viewpoint(turn @ image.camera_from_world, metric=True)
        for each in image.instances or ():
            if model := models.get(each.object_id):
                flags = ("difficult",) * each.barely_visible
                instances.append(intake.instance(model, turn @ each.camera_from_model, camera, flags=flags))
    elif image.instances:
        raise MeshpinError(f"{image.path}: has poses, but no camera in scene_camera.json")
    intake.bring(
        image.path,
        photo,
        camera if cameras else None,
        instances,
        imported=ImportedIds(image.split, image.scene_id, image.image_id),
        scene=scene,
        viewpoint=viewpoint,
        split=next((split for split in get_args(Split) if image.split.startswith(split)), None),
        complete=image.instances is not None and len(instances) == len(image.instances),
    )
