"""Exporting viewpoints as PASCAL3D+ and ObjectNet3D hold them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from meshpin.errors import MeshpinError
from meshpin.formats import pascal3d
from meshpin.geometry import Camera, Pose
from meshpin.pipeline.events import Progress
from meshpin.pipeline.exchange import Exported
from meshpin.pipeline.exporting.cameras import NO_TURN, aimed, straightened
from meshpin.pipeline.exporting.destination import write_file
from meshpin.pipeline.exporting.masks import Masks
from meshpin.pipeline.exporting.models import Reframed, category_folders
from meshpin.pipeline.exporting.outgoing import Labelled, Outgoing
from meshpin.pipeline.exporting.photos import Written, write_photo
from meshpin.project import Project
from meshpin.project.review import REVIEW_SHIFT
from meshpin.project.store import Report, refuse


def export_pascal3d(
    project: Project,
    dest: Path,
    *,
    incomplete: bool = False,
    skipped: bool = False,
    jpeg: bool = False,
    report: Report = refuse,
) -> Iterator[Progress | Exported]:
    """Its cameras look straight at each object, so a pose off the optical axis is fitted, and the error reported.

    Where that is visibly off and the photo has no other object, the photo is converted instead.
    """
    outgoing = Outgoing(project, dest, report)
    yield from outgoing.choose(incomplete, skipped)
    models = {m.id: Reframed.normalised(m, outgoing.mesh(m.id), "+z") for m in outgoing.used_models()}
    categories, indices, counts = category_folders(outgoing.used_models()), {}, Counter[str]()
    for key, category in categories.items():
        indices[key] = counts[category] = counts[category] + 1

    def write(photo: Labelled) -> tuple[Written, list[float]]:
        camera, turn = straightened(photo.camera), NO_TURN
        fits = [_fit(models[i.model], i.camera_from_model, camera, photo.path) for i in photo.instances]
        if len(fits) == 1 and fits[0][2] > REVIEW_SHIFT:
            model, pose = models[photo.instances[0].model], photo.instances[0].camera_from_model
            camera, turn = aimed(photo.camera, pose.apply(model.source.centre)) or (camera, turn)
            fits = [_fit(model, turn @ pose, camera, photo.path)]
        written = write_photo(photo, root / "Images" / photo.name, camera, jpeg, turn)
        masks = Masks.of(outgoing, written)
        objects = [
            pascal3d.Object(categories[i.model], indices[i.model], fitted, i.flags, masks.pictured(index).box, true)
            for index, (i, (true, fitted, _)) in enumerate(zip(photo.instances, fits, strict=True))
        ]
        content = pascal3d.annotation_bytes(pascal3d.Annotation(written.path.name, objects), camera.size)
        write_file(root / "Annotations" / f"{photo.name}.mat", content)
        return written, [error for _, _, error in fits]

    with outgoing.destination.staged() as root:
        origins = []
        for key, model in models.items():
            yield Progress(f"Writing {model.model.name}", 0)
            origins.append(model.origin(f"CAD/{categories[key]}/{pascal3d.cad_name(indices[key])}"))
            write_file(root / origins[-1].file, pascal3d.off_bytes(model.mesh))
        results = yield from outgoing.each(write)
        lists = defaultdict(list)
        for photo in outgoing.photos:
            lists[photo.split].append(f"{photo.name}\n")
        for split, lines in lists.items():
            write_file(root / "Image_sets" / f"{split}.txt", "".join(lines).encode())
        converted = sum(written.is_converted for written, _ in results)
        outgoing.note("Photos undistorted, or redrawn as if the camera had looked at their one object", converted)
        if errors := [error for _, its in results for error in its]:
            outgoing.notes.append(
                "Poses were fitted to cameras that look straight at each object. The furthest that an outline moved: "
                f"{np.median(errors):.2f} px for the median pose, and {max(errors):.2f} px for the worst."
            )
        outgoing.note_depths()
        outgoing.note_ignored()
        photos = (replace(written.origin(root), fit_errors=tuple(its)) for written, its in results)
        outgoing.write_side_file(root, "pascal3d", photos, origins)
    yield outgoing.finish()


def _fit(
    model: Reframed, camera_from_source: Pose, camera: Camera, photo: Path
) -> tuple[pascal3d.Viewpoint, pascal3d.Viewpoint, float]:
    """The true viewpoint; the one whose outline is nearest the pose's; and how far that is at most, in pixels."""
    pose, points = model.pose(camera_from_source), model.points(model.source.extremes)
    points = points[pose.apply(points)[:, 2] > 0.1 * pose.translation[2]]
    if pose.translation[2] <= 0 or len(points) < 3:
        raise MeshpinError(f"{photo}: its {model.model.name} is behind the camera, and so has no viewpoint")
    pixels, true = camera.project(pose.apply(points)), pascal3d.Viewpoint.aimed(pose, camera)
    fitted = true.fitted(points, pixels)
    shown = fitted.camera(camera.size).project(fitted.camera_from_model.apply(points))
    return true, fitted, round(float(np.linalg.norm(shown - pixels, axis=1).max()), 4)
