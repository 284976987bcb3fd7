"""Importing 6D-PAT's annotations."""

from collections.abc import Iterator
from pathlib import Path

from meshpin.errors import MeshpinError, naming
from meshpin.formats import sixd_pat
from meshpin.pipeline.events import Progress
from meshpin.pipeline.exchange import Imported
from meshpin.pipeline.importing.finding import Finder
from meshpin.pipeline.importing.intake import Intake
from meshpin.project.adding import ModelSettings
from meshpin.project.store import Report, refuse


def import_sixd_pat(
    source: Path,
    folder: Path,
    settings: ModelSettings | None = None,
    *,
    poses: bool = True,
    cameras: bool = True,
    photo_folder: Path | None = None,
    model_folder: Path | None = None,
    report: Report = refuse,
) -> Iterator[Progress | Imported]:
    """`source` is the poses file, or a folder with a `poses.json`."""
    source = source / "poses.json" if source.is_dir() else source
    placed, info = sixd_pat.read_poses(source), _info_file(source, photo_folder)
    intrinsics = sixd_pat.read_intrinsics(info)
    intake = Intake("6d-pat", folder, settings, report)
    photos = Finder.of_photos(intake, source, [info.parent], photo_folder)
    models = Finder.of_models(intake, source, [source.parent], model_folder)
    found = {}
    for name in dict.fromkeys(each.mesh for row in placed.values() for each in row):
        yield Progress(f"Reading {name}", 0)
        with intake.passing_over():
            found[name] = intake.model(models.find(name))
    names = list(intrinsics | placed)
    for index, name in enumerate(names):
        yield Progress("Importing photos", index / len(names))
        with intake.passing_over():
            if name not in intrinsics:
                raise MeshpinError(f"{info}: has no K for {name}")
            path = photos.find(name)
            photo, row = intake.photo(path), placed.get(name, []) if poses else []
            framing = intake.framing(photo)
            with naming(info, f"has no valid K for {name}"):
                given = framing.sized(intrinsics[name])
            camera, turn = framing.shown(given, ignores_exif=True)
            instances = [
                intake.instance(model, turn @ each.camera_from_model, camera)
                for each in row
                if (model := found.get(each.mesh))
            ]
            if len(instances) == len(row):  # else a second try, with the meshes found, could not add the rest
                intake.bring(path, photo, camera if cameras else None, instances, complete=bool(row))
    yield intake.finish()


def _info_file(source: Path, photo_folder: Path | None) -> Path:
    near = source.parent
    chosen = [Path(photo_folder) / sixd_pat.INFO_FILE] if photo_folder else []
    for paths in (chosen, [near / sixd_pat.INFO_FILE], list(near.glob(f"*/{sixd_pat.INFO_FILE}"))):
        if len(paths) == 1 and paths[0].is_file():
            return paths[0]
    raise MeshpinError(f"{source}: name the folder that holds its photos and {sixd_pat.INFO_FILE} (--photo-folder)")
