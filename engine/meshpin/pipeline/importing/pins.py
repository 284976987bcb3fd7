"""Importing pins from a table, and solving them as the window does."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from meshpin.errors import MeshpinError, naming
from meshpin.formats.pins_table import PinGroup, read_pins
from meshpin.geometry import Camera, Mesh, Pin
from meshpin.geometry.pins import DOUBTS, ENOUGH, PinFit, shared_focal, solve_pins
from meshpin.pipeline.events import Progress
from meshpin.pipeline.exchange import Imported
from meshpin.pipeline.importing.finding import Finder
from meshpin.pipeline.importing.intake import Intake
from meshpin.project import Instance, ModelRecord, PhotoRecord, Provenance
from meshpin.project.adding import ModelSettings
from meshpin.project.records import new_id
from meshpin.project.review import focal_is_held
from meshpin.project.store import Report, refuse

METHOD = "table"
MOST_PINS = 200  # of one instance
REACH = 1.0  # how far a pin may lie beyond its photo or its model, in that one's own size


def import_pins(
    source: Path,
    folder: Path,
    settings: ModelSettings | None = None,
    *,
    photo_folder: Path | None = None,
    model_folder: Path | None = None,
    report: Report = refuse,
) -> Iterator[Progress | Imported]:
    """Each group of pins becomes an accepted pose. It replaces one that an earlier form of the group gave."""
    table = read_pins(source)
    intake = Intake("pins", folder, settings, report)
    photos = Finder.of_photos(intake, source, [source.parent], photo_folder)
    models = Finder.of_models(intake, source, [source.parent], model_folder)
    found: dict[Path, dict[tuple[str, str], PinGroup]] = defaultdict(dict)
    for name, groups in table.items():
        for group in groups:
            with intake.passing_over():
                path = photos.find(name)
                if model := intake.model(models.find(group.model)):  # two spellings may name the same files
                    merged = PinGroup(model.id, group.instance, {})
                    found[path].setdefault((model.id, group.instance), merged).pins.update(group.pins)
    known = 0
    for index, (path, merged_groups) in enumerate(found.items()):
        yield Progress("Solving pins", index / len(found))
        with intake.passing_over():
            known += _bring(intake, source, intake.photo(path), list(merged_groups.values()))
    intake.note("Groups of pins that the project had already", known)
    yield intake.finish()


def solve_together(groups: Sequence[tuple[Sequence[Pin], Mesh]], camera: Camera, hold_focal: bool) -> list[PinFit]:
    """The instances of one photo, which share a focal length."""
    if len(groups) > 1 and not hold_focal:
        camera, hold_focal = shared_focal(groups, camera), True
    return [solve_pins(pins, mesh, camera, hold_focal=hold_focal) for pins, mesh in groups]


def _bring(intake: Intake, source: Path, photo: PhotoRecord, groups: list[PinGroup]) -> int:
    """Returns how many of the groups the photo had already."""
    known = 0
    usable: list[tuple[PinGroup, Instance | None]] = []
    for group in groups:
        with intake.passing_over():
            _check(source, group, photo, intake.models[group.model], intake.mesh(group.model))
            pins = set(group.pins.values())
            free = [i for i in photo.instances if i.model == group.model and i not in (each for _, each in usable)]
            alike = [i for i in free if 2 * len(pins & set(i.pins)) >= len(pins)]
            earlier = max(alike, key=lambda i: len(pins & set(i.pins)), default=None)
            if earlier and set(earlier.pins) != pins and not _as_imported(earlier):
                intake.notes.append(
                    f"{_title(intake, photo, group)}: was changed in the project, and is left as it is."
                )
            elif not earlier or set(earlier.pins) != pins:
                usable.append((group, earlier))
            else:
                known += 1
    if usable:
        _solve(intake, source, photo, usable)
    return known


def _solve(intake: Intake, source: Path, photo: PhotoRecord, usable: list[tuple[PinGroup, Instance | None]]) -> None:
    replaced = {earlier.id for _, earlier in usable if earlier}
    photo = replace(photo, instances=tuple(i for i in photo.instances if i.id not in replaced))
    problems = [(list(group.pins.values()), intake.mesh(group.model)) for group, _ in usable]
    with naming(source, f"the pins of {photo.name} cannot be solved"):
        fits = solve_together(problems, intake.project.camera(photo), focal_is_held(photo))
    if not focal_is_held(photo):
        photo = replace(photo, camera=fits[0].camera)
    instances = []
    for (group, earlier), fit in zip(usable, fits, strict=True):
        intake.notes += _findings(_title(intake, photo, group), list(group.pins), fit)
        identity = earlier.id if earlier else new_id(), group.model
        pinned = Instance(*identity, fit.camera_from_model, fit.camera, Provenance.now("pins", METHOD), "accepted")
        flags = earlier.flags if earlier else ()
        instances.append(replace(pinned, pins=tuple(group.pins.values()), flags=flags, uncertainty=fit.uncertainty))
    intake.save(replace(photo, instances=(*photo.instances, *instances)), len(instances))


def _as_imported(instance: Instance) -> bool:
    return instance.provenance.method == METHOD and not instance.provenance.corrected and instance.state == "accepted"


def _title(intake: Intake, photo: PhotoRecord, group: PinGroup) -> str:
    return f"{photo.name}, {intake.models[group.model].name} {group.instance}".rstrip()


def _check(source: Path, group: PinGroup, photo: PhotoRecord, model: ModelRecord, mesh: Mesh) -> None:
    pins, where = list(group.pins.values()), f"{source}: line {min(group.pins)}: {model.name} in {photo.name}"
    points, pixels = np.array([pin.point for pin in pins]), np.array([pin.pixel for pin in pins])
    if (count := len(np.unique(points, axis=0))) < ENOUGH:
        raise MeshpinError(f"{where} needs pins on {ENOUGH} different points, and has {count}")
    if len(pins) > MOST_PINS:
        raise MeshpinError(f"{where} has {len(pins)} pins, and the limit is {MOST_PINS}")
    far = np.abs(points - mesh.centre).max(1) > (0.5 + REACH) * mesh.diameter
    if far.mean() > 0.5 or np.ptp(points, axis=0).max() < 0.02 * mesh.diameter:
        raise MeshpinError(f"{where}: x, y and z are not points of the mesh, in its file's own unit and origin")
    outside = np.abs(pixels / photo.camera.size - 0.5).max(1) > 0.5 + REACH
    if outside.mean() > 0.5 or np.ptp(pixels, axis=0).max() <= 1:
        width, height = photo.camera.size
        raise MeshpinError(f"{where}: u and v are not pixels of this {width} x {height} photo")


def _findings(title: str, lines: list[int], fit: PinFit) -> Iterator[str]:
    for index in fit.wrong:
        miss = f"{fit.residuals[index]:.1f} px"
        yield f"{title}: the pin on line {lines[index]} is {miss} from where the others put it, and is not used."
    if fit.doubt:
        yield f"{title}: {DOUBTS[fit.doubt]}"
