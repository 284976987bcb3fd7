"""Importing a calibration as a camera that photos share."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from statistics import mode

from meshpin.errors import MeshpinError
from meshpin.formats.calibration import fitted_to, read_calibration
from meshpin.geometry import Camera
from meshpin.pipeline.events import Progress
from meshpin.pipeline.exchange import Imported
from meshpin.pipeline.importing.cameras import Sharing
from meshpin.pipeline.importing.intake import Intake
from meshpin.project import PhotoRecord
from meshpin.project.adding import ModelSettings
from meshpin.project.store import Report, refuse


def import_calibration(
    source: Path,
    folder: Path,
    settings: ModelSettings | None = None,
    *,
    only: str | None = None,
    report: Report = refuse,
) -> Iterator[Progress | Imported]:
    """For the photos of its size, as shown or as stored. If there are none, for resized ones of its shape."""
    intake = Intake("opencv", folder, settings, report)
    photos = [p for p in intake.photos.values() if fnmatchcase(p.name, only or "*") or fnmatchcase(p.path, f"*/{only}")]
    if only and not photos:
        raise MeshpinError(f"{folder}: has no photos named like {only}")
    commonest = mode(photo.camera.size for photo in photos) if photos else None
    camera, sharing, sizes = read_calibration(source, commonest), Sharing(intake), []
    intake.set_all_models()
    if not photos:
        name = sharing.saved(camera, source.stem)
        intake.notes.append(f"There are no photos yet. Add some, and give them the camera {name}.")
    for photo in photos:
        with intake.passing_over():
            framing = intake.framing(photo)
            sizes.append((photo, {framing.size, framing.stored_size}))
    chosen = [photo for photo, its in sizes if camera.size in its] or _resized(intake, camera, sizes)
    if commonest and not chosen:
        raise MeshpinError(
            f"{source}: is for photos of {camera.width} x {camera.height}, and none has that shape; "
            f"most are {commonest[0]} x {commonest[1]}"
        )
    for index, photo in enumerate(chosen):
        yield Progress("Setting cameras", index / len(chosen))
        with intake.passing_over():
            shown, _ = intake.framing(photo).shown(camera, ignores_exif=False)
            intake.save(sharing.given(photo, shown, source.stem))
    intake.note("Photos of another size, which keep their cameras", len(photos) - len(chosen))
    sharing.finish()
    yield intake.finish()


def _resized(
    intake: Intake, camera: Camera, sizes: list[tuple[PhotoRecord, set[tuple[int, int]]]]
) -> list[PhotoRecord]:
    chosen = [photo for photo, its in sizes if any(fitted_to(camera, size) for size in its)]
    intake.note(f"Photos taken to be resized from {camera.width} x {camera.height}, and not cropped", len(chosen))
    return chosen
