"""Importing other methods' poses as proposals."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from meshpin.errors import MeshpinError, naming
from meshpin.formats.bop_results import read_results
from meshpin.geometry import Camera, Pose, Proposal
from meshpin.pipeline.bop_ids import object_ids, photos_by_number
from meshpin.pipeline.events import Progress
from meshpin.pipeline.exchange import Imported
from meshpin.project import Project, StoredProposals
from meshpin.project.adding import ModelSettings
from meshpin.project.settings import set_models
from meshpin.project.store import Report, refuse
from meshpin.words import counted


def import_bop_results(
    source: Path, folder: Path, settings: ModelSettings | None = None, *, report: Report = refuse
) -> Iterator[Progress | Imported]:
    """Replace the proposals of the photos that a results file names. `settings` go to all the project's models."""
    project, results = Project(folder), read_results(source)
    if settings and settings != ModelSettings():
        set_models(project, [], settings)
    photos, models = photos_by_number(project.photos(report)), project.models()
    model_ids = {number: model for model, number in object_ids(models.values()).items()}
    usable = [r for r in results if (r.scene_id, r.image_id) in photos and r.object_id in model_ids]
    proposals, seconds = defaultdict(list), {}
    for result in sorted(usable, key=lambda result: (result.object_id, -result.score)):
        photo, model = photos[result.scene_id, result.image_id], models[model_ids[result.object_id]]
        camera = project.camera(photo)
        if result.intrinsics is not None:
            with naming(source, "has a K that is no camera"):
                own = Camera.from_matrix(result.intrinsics, *camera.size, "estimated")
            camera = camera if own.same_intrinsics(camera.pinhole) else own
        pose = result.camera_from_model
        pose = Pose(pose.rotation, pose.translation / (model.millimetres or 1))
        proposals[photo.id].append(Proposal(model.id, pose, camera, result.score, method="bop-results", version=""))
        seconds[photo.id] = result.seconds if result.seconds >= 0 else None
    for index, (photo_id, found) in enumerate(proposals.items()):
        yield Progress("Importing proposals", index / len(proposals))
        project.save_proposals(photo_id, StoredProposals(tuple(found), seconds=seconds[photo_id]))
    if strangers := len(results) - len(usable):
        report(
            MeshpinError(
                f"{source}: {strangers} of its {len(results)} results name a photo or model not in the project"
            )
        )
    yield Imported(f"{counted(len(usable), 'proposal')} imported", len(proposals), len(usable), ())
